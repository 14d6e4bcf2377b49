package effect

import (
	"encoding/binary"
	"slices"
	"sort"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// Life is how long a host keeps an effect for a client that has not heard it, and maxLogBytes how much memory for all.
	Life, maxLogBytes = 10 * time.Minute, 64 << 20
	// memoryOverhead is about what a logged effect takes besides its data.
	memoryOverhead = 96
	// No message is begun while window bytes are unacknowledged, so that the link's queue stays free for the game.
	window = 1 << 20
)

// A Log is a host's effects that some client may yet need, or those that a client keeps for a new host.
type Log struct {
	ticks []loggedTick
	bytes int
}

type loggedTick struct {
	wire.Moment
	at      time.Time
	effects []Emitted
}

func (t *loggedTick) size() (bytes int) {
	for i := range t.effects {
		bytes += t.effects[i].size()
	}
	return bytes
}

func (e *Emitted) size() int { return memoryOverhead + len(e.Data) + 4*len(e.To) }

// Add keeps the effects of the newest tick.
func (l *Log) Add(moment wire.Moment, effects []Emitted, now time.Time) {
	if len(effects) > 0 {
		l.ticks = append(l.ticks, loggedTick{moment, now, effects})
		l.bytes += l.ticks[len(l.ticks)-1].size()
	}
}

// Trim forgets what every client has heard, and what is past the limits. It returns how many effects the limit on bytes has cost.
func (l *Log) Trim(heardByAll wire.Moment, now time.Time) (dropped int) {
	for ; len(l.ticks) > 0; l.ticks = l.ticks[1:] {
		oldest := &l.ticks[0]
		if oldest.After(heardByAll) && now.Sub(oldest.at) <= Life {
			if l.bytes <= maxLogBytes {
				break
			}
			dropped += len(oldest.effects)
		}
		l.bytes -= oldest.size()
		*oldest = loggedTick{}
	}
	return dropped
}

// A Feed is the way of the logged effects to one client.
type Feed struct {
	Heard wire.Moment // the client has every effect up to here
	// Messages counts those that have been sent on this connection.
	Messages uint64

	sent          wire.Moment
	inFlight      []flight
	inFlightBytes int
	mustAnnounce  bool
}

type flight struct {
	through wire.Moment
	bytes   int
}

// Restart goes on after a moment, on a new connection.
func (f *Feed) Restart(heard wire.Moment) { *f = Feed{Heard: heard, sent: heard} }

// Acknowledge takes the client's word of how far it has heard.
func (f *Feed) Acknowledge(heard wire.Moment) {
	f.Heard = wire.Latest(f.Heard, heard)
	f.inFlight = slices.DeleteFunc(f.inFlight, func(m flight) bool {
		hasLanded := !m.through.After(heard)
		if hasLanded {
			f.inFlightBytes -= m.bytes
		}
		return hasLanded
	})
}

// Announce has the client told when it has been sent all, even if there was nothing.
func (f *Feed) Announce() { f.mustAnnounce = true }

// Next returns the next message for a seat, or nil. isAll says that it then has been sent every effect up to a moment.
func (l *Log) Next(f *Feed, seat wire.Seat, through wire.Moment) (message []byte, isAll bool) {
	after := wire.Latest(f.sent, f.Heard)
	if !through.After(after) && !f.mustAnnounce {
		return nil, true
	}
	if f.inFlightBytes >= window {
		return nil, false
	}
	var body []byte
	f.sent, isAll = through, true
	for i := l.firstAfter(after); i < len(l.ticks) && !l.ticks[i].After(through); i++ {
		if len(body) > netclock.MaxReliableSize-MaxTickBytes-MaxPerTick*overhead-1024 { // the next tick might not fit
			f.sent, isAll = l.ticks[i-1].Moment, false
			break
		}
		body = l.ticks[i].append(body, seat)
	}
	if body == nil && !f.mustAnnounce {
		return nil, isAll
	}
	message = append(f.sent.Append(wire.Begin(wire.Effects)), body...)
	f.mustAnnounce = f.mustAnnounce && !isAll
	f.Messages++
	f.inFlight, f.inFlightBytes = append(f.inFlight, flight{f.sent, len(message)}), f.inFlightBytes+len(message)
	return message, isAll
}

// Few returns the effects that a seat may lack, up to the newest, if they fit in room bytes. They count as sent only once it has heard them.
func (l *Log) Few(f *Feed, seat wire.Seat, newest wire.Moment, room int) (few []byte, fits bool) {
	after := wire.Latest(f.sent, f.Heard)
	for i := l.firstAfter(after); i < len(l.ticks) && len(few) <= room; i++ {
		few = l.ticks[i].append(few, seat)
	}
	if few == nil {
		f.sent = wire.Latest(f.sent, newest)
	}
	return few, len(few) <= room
}

func (l *Log) firstAfter(moment wire.Moment) int {
	return sort.Search(len(l.ticks), func(i int) bool { return l.ticks[i].After(moment) })
}

// append adds the effects that a seat may know of, if there are any.
func (t *loggedTick) append(b []byte, seat wire.Seat) []byte {
	count := 0
	for i := range t.effects {
		if t.effects[i].IsFor(seat) {
			count++
		}
	}
	if count == 0 {
		return b
	}
	b = binary.AppendUvarint(t.Append(b), uint64(count))
	for i := range t.effects {
		if e := &t.effects[i]; e.IsFor(seat) {
			b = e.appendWhole(b)
		}
	}
	return b
}

func (e *Emitted) appendWhole(b []byte) []byte {
	if b = wire.AppendFlags(e.Append(b), e.Predictable, e.IsPrivate, e.IsSealed); e.Predictable {
		b = binary.BigEndian.AppendUint64(b, e.Likeness)
	}
	return b
}

func readEffect(r *wire.Reader, moment wire.Moment) Effect {
	e := Effect{Record: r.Record(wire.MaxEffectSize), Moment: moment}
	if r.Flags(&e.Predictable, &e.IsPrivate, &e.IsSealed); e.Predictable {
		e.Likeness = r.Fixed(8)
	}
	return e
}

// Read returns the effects of one of Next's messages, and the moment up to which they are all.
func Read(r *wire.Reader) (effects []Effect, through wire.Moment) {
	through = r.Moment()
	return ReadFew(r, through), through
}

// ReadFew reads what Few has returned.
func ReadFew(r *wire.Reader, through wire.Moment) (effects []Effect) {
	for len(r.Rest) > 0 {
		moment := r.Moment()
		r.Require(!moment.After(through))
		for range r.Count(min(MaxPerTick, len(r.Rest))) {
			effects = append(effects, readEffect(r, moment))
		}
	}
	return effects
}
