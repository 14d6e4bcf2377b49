package netplay

import (
	"slices"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/snapshot"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

// A broadcaster is the sharer that sends snapshots and effects.
type broadcaster[W, I any] struct {
	*authority[W, I]
	inputs    *predict.Inputs[input[I]]
	viewers   map[PlayerID]*viewer
	encoder   snapshot.Encoder
	effects   effectLog
	surprises surprises
	seated    []Player[I]
	firstTick netclock.Tick
	sent      netclock.Tick // the last that was due to be sent
}

// A viewer is a client that gets snapshots.
type viewer struct {
	snapshots  snapshot.Sender
	lastGuess  netclock.Tick // in which its own input was late
	lastTap    netclock.Tick // the tick for which its newest tap was read, among the taps that have run
	lastEffect wire.Moment   // that it has been sent
}

// surprises remembers when something last happened that a client could not have predicted. Its own input is never that.
type surprises struct {
	last    netclock.Tick
	by      PlayerID
	earlier netclock.Tick // the last by anyone else
}

func (s *surprises) add(tick netclock.Tick, by PlayerID) {
	if by != s.by {
		s.earlier = s.last
	}
	s.last, s.by = tick, by
}

func (s *surprises) lastFor(player PlayerID) netclock.Tick {
	if player == s.by {
		return s.earlier
	}
	return s.last
}

func newBroadcaster[W, I any](a *authority[W, I], inputs *predict.Inputs[input[I]]) *broadcaster[W, I] {
	return &broadcaster[W, I]{authority: a, inputs: inputs, viewers: map[PlayerID]*viewer{}}
}

func (b *broadcaster[W, I]) welcome(m *member, resumed bool) {
	if b.viewers[m.player] == nil {
		b.viewers[m.player] = &viewer{}
	}
	b.viewers[m.player].snapshots.Restart()
	b.viewers[m.player].lastTap = b.simulation.tick
	if !resumed {
		m.firstHeard = b.moment()
		return
	}
	for _, tick := range b.effects.ticks {
		if tick.After(m.hello.heard) && tick.After(m.firstHeard) {
			b.sendEffects(m, tick)
		}
	}
}

func (b *broadcaster[W, I]) drop(m *member) { delete(b.viewers, m.player) }

func (b *broadcaster[W, I]) receive(m *member, kind wire.Kind, r *wire.Reader) error {
	if kind != wire.SnapshotAck {
		return nil
	}
	return b.viewers[m.player].snapshots.TakeAck(r, b.now())
}

func (b *broadcaster[W, I]) moment() wire.Moment {
	return wire.Moment{Match: b.simulation.runner.match, Tick: b.simulation.tick}
}

func (b *broadcaster[W, I]) startMatch() error {
	b.firstTick, b.sent = b.simulation.tick+1, 0
	b.surprises = surprises{last: b.firstTick}
	for _, v := range b.viewers {
		v.lastGuess, v.lastTap = 0, b.simulation.tick
	}
	return nil
}

func (b *broadcaster[W, I]) endMatch() error { return nil }

func (b *broadcaster[W, I]) tick(tick netclock.Tick) error {
	sim := b.simulation
	commands := b.takeCommands()
	b.seated = seat(b.seated[:0], b.members, b.options)
	t := nextTurn(tick, sim.players, b.seated)
	t.commands = commands
	for i := range t.Players {
		if err := b.readInput(&t.Players[i], tick); err != nil {
			return err
		}
	}
	isSurprise := tick != sim.tick+1 || len(t.commands) > 0 || !samePlayers(sim.players, t.Players)
	if err := sim.run(t); err != nil {
		return err
	}
	if isSurprise || sim.runner.context.lookedBack || b.rules.Hide != nil {
		b.surprises.add(tick, Nobody)
	}
	if effects := sim.runner.context.effects; len(effects) > 0 {
		logged := b.effects.add(b.moment(), effects)
		for _, m := range b.members {
			b.sendEffects(m, logged)
		}
	}
	return nil
}

// readInput replaces what was expected of a player.
func (b *broadcaster[W, I]) readInput(p *Player[I], tick netclock.Tick) error {
	expected, wasMissing := p.encoded, p.Missing
	switch {
	case p.Bot:
		in, err := newInput(b.rules.Bot(&b.simulation.world, p.ID))
		if err != nil {
			return err
		}
		b.rules.give(p, in, false)
	case p.Away:
		p.setInput(input[I]{}, true)
	default:
		in := b.inputs.From(b.members.find(p.ID).peer, tick)
		b.rules.giveTimed(p, in, tick, b.clock.Rate())
		v := b.viewers[p.ID]
		if p.Missing || p.lateBy > 0 {
			v.lastGuess = tick
		}
		if !in.Missing && in.Value.hasTap() {
			v.lastTap = max(v.lastTap, tick-p.lateBy)
		}
	}
	if p.encoded != expected || p.Missing != wasMissing || p.lateBy > 0 {
		b.surprises.add(tick, p.ID)
	}
	return nil
}

func (b *broadcaster[W, I]) sendEffects(m *member, tick loggedTick) {
	if !m.welcomed {
		return
	}
	if message, isAny := tick.encode(m.player); isAny {
		b.viewers[m.player].lastEffect = tick.Moment
		b.send(m, message)
	}
}

// isDue also holds for the last tick before a pause or an end, whatever the rate.
func (b *broadcaster[W, I]) isDue() bool {
	tick, perSecond := b.simulation.tick, netclock.Tick(b.options.SnapshotRate)
	if b.simulation.runner.match == 0 || tick < b.firstTick {
		return false
	}
	every := (netclock.Tick(b.clock.Rate()) + perSecond - 1) / perSecond
	return b.sent == 0 || tick == b.sent || tick-b.sent >= every || b.clock.Scale() == 0
}

func (b *broadcaster[W, I]) frame() error {
	if !b.isDue() {
		return nil
	}
	moment, now := b.moment(), b.now()
	b.sent = moment.Tick
	for _, m := range b.members {
		v := b.viewers[m.player]
		if v == nil || !v.snapshots.Wants(moment, b.link, m.peer, now) {
			continue
		}
		visible, err := b.visibleTo(m.player)
		if err != nil {
			return err
		}
		stamp := snapshot.Stamp{Moment: moment, LastSurprise: max(b.surprises.lastFor(m.player), v.lastGuess)}
		stamp.Settled = v.settled(moment.Tick, b.clock.Rate())
		if v.lastEffect.Match == moment.Match {
			stamp.LastEffect = v.lastEffect.Tick
		}
		v.snapshots.Send(&b.encoder, b.link, m.peer, stamp, visible, now)
	}
	return nil
}

func (b *broadcaster[W, I]) visibleTo(player PlayerID) (*snapshot.State, error) {
	sim := b.simulation
	if b.rules.Hide == nil {
		return sim.snapshot()
	}
	visible := state[W, I]{players: slices.Clone(sim.players)}
	for i := range visible.players {
		visible.players[i].setInput(input[I]{}, visible.players[i].Missing)
	}
	if err := sim.runner.copier.Copy(&visible.world, &sim.world); err != nil {
		return nil, err
	}
	b.rules.Hide(&visible.world, player)
	return visible.encode(0, b.options.MaxStateSize)
}
