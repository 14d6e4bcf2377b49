package main

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/ebitempo/ebitempo/netclock/netsim"
)

const (
	// stampSize is the start of each message, which says when it was sent.
	stampSize = 8

	bothWays, downOnly, upOnly = "both", "down", "up"
)

// An offer is a link, and what a game tries to send over it.
type offer struct {
	RoundTrip float64 `json:"round_trip_ms"`
	Jitter    float64 `json:"jitter_ms,omitempty"`
	Loss      float64 `json:"loss_percent"`
	Bandwidth float64 `json:"link_kb_per_s,omitempty"` // 0 for no limit
	Rate      float64 `json:"offered_kb_per_s"`
	Size      int     `json:"message_bytes"`
	Way       string  `json:"way"`
}

func (o offer) String() string {
	link := fmt.Sprintf("%g ms, %g%% loss", o.RoundTrip, o.Loss)
	if o.Bandwidth > 0 {
		link += fmt.Sprintf(", a link of %g KB/s", o.Bandwidth)
	}
	return fmt.Sprintf("%s, %g KB/s %s in %d bytes", link, o.Rate, o.Way, o.Size)
}

// cells are the first columns of its row.
func (o offer) cells() string {
	return fmt.Sprintf("%g\t%g\t%s\t%g\t%d\t%s", o.RoundTrip, o.Loss, orDash(o.Bandwidth), o.Rate, o.Size, o.Way)
}

func (o offer) oneWay() time.Duration { return fromMillis(o.RoundTrip / 2) }

func fromMillis(ms float64) time.Duration { return time.Duration(ms * float64(time.Millisecond)) }

func (o offer) profile() netsim.Profile {
	return netsim.Symmetric(netsim.Direction{
		Delay: o.oneWay(), Jitter: fromMillis(o.Jitter), Loss: o.Loss / 100, Bandwidth: int(8000 * o.Bandwidth),
	})
}

// A source makes one end's messages, a frame at a time.
type source struct {
	start    time.Time
	perFrame float64 // bytes
	owed     float64
	message  []byte
}

// source returns that of the end which sends this way.
func (o offer) source(way string, start time.Time) *source {
	s := &source{start: start, message: make([]byte, o.Size)}
	if o.Way == way || o.Way == bothWays {
		s.perFrame = 1000 * o.Rate * frameLength.Seconds()
	}
	return s
}

func (s *source) frame(send func([]byte)) {
	size := float64(len(s.message))
	for s.owed += s.perFrame; s.owed >= size; s.owed -= size {
		send(stamped(s.message, s.start))
	}
}

func stamped(message []byte, start time.Time) []byte {
	binary.BigEndian.PutUint64(message, uint64(time.Since(start)))
	return message
}

// A delivery is the messages that arrived one way, after the warm-up.
type delivery struct {
	bytes float64
	late  []float64 // ms beyond the one-way delay
}

// take notes a message that has just arrived.
func (d *delivery) take(message []byte, elapsed, oneWay time.Duration) {
	if elapsed < warmUp {
		return
	}
	sent := time.Duration(binary.BigEndian.Uint64(message))
	d.bytes += float64(len(message))
	d.late = append(d.late, 1e3*(elapsed-sent-oneWay).Seconds())
}

func (d *delivery) add(other delivery) {
	d.bytes += other.bytes
	d.late = append(d.late, other.late...)
}
