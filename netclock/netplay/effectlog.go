package netplay

import (
	"slices"

	"github.com/ebitempo/ebitempo/netclock/netplay/internal/effect"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// The host keeps this many effects, and bytes of them, for a client that reconnects.
const maxLoggedEffects, maxLoggedBytes = effect.MaxWaiting, 1 << 20

// An effectLog is the host's newest effects.
type effectLog struct {
	ticks        []loggedTick
	count, bytes int
}

type loggedTick struct {
	wire.Moment
	effects []emitted
}

func (l *effectLog) add(moment wire.Moment, effects []emitted) loggedTick {
	tick := loggedTick{moment, slices.Clone(effects)}
	l.ticks = append(l.ticks, tick)
	l.tally(tick, 1)
	for l.count > maxLoggedEffects || l.bytes > maxLoggedBytes {
		l.tally(l.ticks[0], -1)
		l.ticks = l.ticks[1:]
	}
	return tick
}

func (l *effectLog) tally(tick loggedTick, sign int) {
	for _, e := range tick.effects {
		l.count += sign
		l.bytes += sign * len(e.Data)
	}
}

// encode returns the message with the effects that a client may know of, if there are any.
func (t loggedTick) encode(to PlayerID) (message []byte, isAny bool) {
	message = t.Append(wire.Begin(nil, wire.Effects))
	for _, e := range t.effects {
		if e.isFor(to) {
			message = e.Append(message)
			isAny = true
		}
	}
	return message, isAny
}

func readEffects(r *wire.Reader) (moment wire.Moment, records []wire.Record) {
	moment = r.Moment()
	for len(r.Rest) > 0 {
		records = append(records, r.Record())
		r.Require(len(records) <= maxEffects)
	}
	return moment, records
}
