// Package wire encodes the datagrams of the clock's channel. docs/protocol.md is its specification.
package wire

import (
	"encoding/binary"
	"errors"
	"math"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/core/timeline"
)

// Version is the protocol version, in every datagram and in a link's hello.
const Version = 2

// Kind says what a datagram holds.
type Kind uint8

// The kinds of datagram. A receiver ignores any other.
const (
	KindPing     Kind = 1 // a Status that asks for a pong
	KindStatus   Kind = 2
	KindPong     Kind = 3
	KindTimeline Kind = 4
)

// Errors of Decode.
var (
	ErrMalformed = errors.New("malformed datagram")
	ErrVersion   = errors.New("datagram of another protocol version")
)

// A Status is what a client says of itself.
type Status struct {
	Client  uint32 // random for each Start
	Seq     uint32
	Rate    int // as configured, before any adjustment
	Synced  bool
	RTT     time.Duration
	Host    uint32 // with Version: the newest timeline that the client holds
	Version uint32
	Hold    time.Duration // how long the host should keep the pong back: whole ms, up to 255
}

// A Pong answers a ping.
type Pong struct {
	Client, Seq uint32
	Time        time.Duration // host time at which the ping came
	Held        time.Duration // from then until the pong left: whole µs
}

// A Message is any datagram. Kind says which fields are set.
type Message struct {
	Kind     Kind
	Status   Status
	Pong     Pong
	Host     uint32             // random for each Start of a host; in pongs and timelines
	Timeline *timeline.Timeline // in a pong only until acknowledged
}

var order = binary.BigEndian

// Append adds the encoded message to b.
func (m *Message) Append(b []byte) []byte {
	b = append(b, Version, byte(m.Kind))
	switch m.Kind {
	case KindPing, KindStatus:
		s := m.Status
		b = order.AppendUint32(order.AppendUint32(b, s.Client), s.Seq)
		b = AppendFlag(order.AppendUint16(b, uint16(s.Rate)), s.Synced)
		b = order.AppendUint16(b, uint16(min(s.RTT.Milliseconds(), math.MaxUint16)))
		b = order.AppendUint32(order.AppendUint32(b, s.Host), s.Version)
		b = append(b, byte(s.Hold.Milliseconds()))
	case KindPong:
		b = order.AppendUint32(b, m.Host)
		b = order.AppendUint32(order.AppendUint32(b, m.Pong.Client), m.Pong.Seq)
		b = order.AppendUint32(AppendDuration(b, m.Pong.Time), uint32(min(m.Pong.Held.Microseconds(), math.MaxUint32)))
		b = AppendFlag(b, m.Timeline != nil)
		if m.Timeline != nil {
			b = appendTimeline(b, m.Timeline)
		}
	case KindTimeline:
		b = appendTimeline(order.AppendUint32(b, m.Host), m.Timeline)
	}
	return b
}

// The bits of a timeline's flags.
const (
	flagRunning = 1 << iota
	flagResumeScale
)

func appendTimeline(b []byte, t *timeline.Timeline) []byte {
	b = order.AppendUint64(order.AppendUint32(b, t.Version), t.Match)
	b = AppendDuration(order.AppendUint16(b, uint16(t.Rate)), t.Origin)
	var flags byte
	if t.Running {
		flags |= flagRunning
	}
	if t.ResumeScale != 0 {
		flags |= flagResumeScale
	}
	b = append(b, flags, byte(len(t.Segments)))
	for _, s := range t.Segments {
		b = AppendDuration(AppendDuration(b, s.Start), s.Sim)
		b = order.AppendUint64(b, math.Float64bits(s.Scale))
	}
	if t.ResumeScale != 0 {
		b = order.AppendUint64(b, math.Float64bits(t.ResumeScale))
	}
	return b
}

// Decode parses a datagram. An unknown kind and bytes after the last field are
// no errors, so that later releases can add both.
func Decode(b []byte) (Message, error) {
	r := NewReader(b)
	version, kind := r.Uint8(), Kind(r.Uint8())
	if !r.Short() && version != Version {
		return Message{}, ErrVersion
	}
	m, valid := Message{Kind: kind}, true
	switch kind {
	case KindPing, KindStatus:
		m.Status = Status{
			Client: r.Uint32(), Seq: r.Uint32(), Rate: int(r.Uint16()), Synced: r.Flag(),
			RTT: time.Duration(r.Uint16()) * time.Millisecond, Host: r.Uint32(), Version: r.Uint32(),
			Hold: time.Duration(r.Uint8()) * time.Millisecond,
		}
		valid = 1 <= m.Status.Rate && m.Status.Rate <= timeline.MaxRate
	case KindPong:
		m.Host = r.Uint32()
		m.Pong = Pong{Client: r.Uint32(), Seq: r.Uint32(), Time: r.Duration(), Held: time.Duration(r.Uint32()) * time.Microsecond}
		valid = timeline.ValidTime(m.Pong.Time)
		if r.Flag() {
			m.Timeline = readTimeline(&r)
		}
	case KindTimeline:
		m.Host = r.Uint32()
		m.Timeline = readTimeline(&r)
	}
	if r.Short() || !valid || (m.Timeline != nil && !m.Timeline.Valid()) {
		return Message{}, ErrMalformed
	}
	return m, nil
}

func readTimeline(r *Reader) *timeline.Timeline {
	t := &timeline.Timeline{Version: r.Uint32(), Match: r.Uint64(), Rate: int(r.Uint16()), Origin: r.Duration()}
	flags := r.Uint8()
	t.Running = flags&flagRunning != 0
	for n := r.Uint8(); n > 0 && !r.Short(); n-- {
		t.Segments = append(t.Segments, timeline.Segment{
			Start: r.Duration(), Sim: r.Duration(), Scale: math.Float64frombits(r.Uint64()),
		})
	}
	if flags&flagResumeScale != 0 {
		t.ResumeScale = math.Float64frombits(r.Uint64())
	}
	return t
}
