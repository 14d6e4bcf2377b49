package predict

import (
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/core/late"
)

// A player is the host's side of one client's inputs.
type player[T any] struct {
	tick     netclock.Tick // the newest that the game has asked for
	input    Input[T]      // the answer
	newest   known[T]
	lateTaps late.Taps[netclock.Tick, known[T]]
	// firstTick is the first that the game asked for on this connection. An earlier tap may have run on the last.
	firstTick netclock.Tick
}

// From returns a player's input for a tick, on the host: in OnTick, for s.Tick. A batched
// step can ask for each of its ticks in turn. For netclock.HostID it is Own.
//
// An input with a tap that came late, by at most Options.MaxLateness, takes the place of the next one without a tap.
func (in *Inputs[T]) From(peer netclock.PeerID, tick netclock.Tick) Input[T] {
	if peer == netclock.HostID {
		return in.Own(tick)
	}
	if !in.clock.IsHost() {
		in.tally.warn(warnFromOnClient)
	}
	p := in.players[peer]
	if p != nil && p.tick == tick { // the answer stands, even if the input has come since
		return p.input
	}
	if tick > in.clock.Tick() || (p != nil && tick < p.tick) {
		return in.lookUp(peer, p, tick)
	}
	arrivals, heard := in.receiver.take(peer, in.window.match, tick)
	if !heard {
		return Input[T]{Missing: true, View: whole(tick)}
	}
	first := p == nil
	if first {
		p = &player[T]{newest: known[T]{tick: tick - 1}, firstTick: tick}
		in.players[peer] = p
	}
	for _, a := range arrivals {
		value, err := in.codec.decode(a.data)
		if err != nil {
			continue
		}
		k := known[T]{a.tick, value, a.back}
		if first || a.tick > p.newest.tick {
			p.newest = k
		}
		if p.firstTick <= a.tick && a.tick < tick && in.codec.hasTap(value) {
			p.lateTaps.Add(a.tick, k)
		}
	}
	p.tick, p.input = tick, in.choose(p, tick)
	return p.input
}

func (in *Inputs[T]) choose(p *player[T], tick netclock.Tick) Input[T] {
	inTime := p.newest.tick == tick
	if !p.lateTaps.IsEmpty() {
		if tap, ok := p.lateTaps.Take(tick, in.options.lateness(in.clock), inTime && in.codec.hasTap(p.newest.value)); ok {
			return in.arrived(tick, tap.Input)
		}
	}
	if inTime {
		return in.arrived(tick, p.newest)
	}
	return in.guess(tick, p.newest)
}

// lookUp answers for a tick that is past or still to come, and changes nothing.
func (in *Inputs[T]) lookUp(peer netclock.PeerID, p *player[T], tick netclock.Tick) Input[T] {
	for t := tick; t > tick-in.window.depth; t-- {
		e, ok := in.receiver.peek(peer, in.window.match, t)
		if !ok {
			continue
		}
		if value, err := in.codec.decode(e.data); err == nil && t == tick {
			return in.arrived(tick, known[T]{t, value, e.back})
		} else if err == nil {
			return in.guess(tick, known[T]{t, value, e.back})
		}
	}
	if p == nil {
		return Input[T]{Missing: true, View: whole(tick)}
	}
	return in.guess(tick, p.newest)
}

// Stats returns a player's diagnostics, on the host. The counts of inputs are the host's own. The rest is what
// that client said up to a second ago, so it is no proof against a cheat. It is zero for an unknown peer.
func (in *Inputs[T]) Stats(peer netclock.PeerID) Stats { return in.receiver.stats(peer) }
