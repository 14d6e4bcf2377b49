package netplay

import (
	"bytes"
	"fmt"
	"io"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/replay"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/seats"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// Save writes the world that Confirmed returns, with its tick and its players, for [Game.Load]. The file is a replay with no length.
//
// It fails with netclock's ErrNoMatch if there is no world yet, with its ErrNotHost on a client under Rules.Hide, or with the file's error.
func (g *Game[W, I]) Save(file io.Writer) error {
	if g.rules.Hide != nil && g.anyHost() == nil {
		return fmt.Errorf("%w: under Rules.Hide, only the host has the whole world", netclock.ErrNotHost)
	}
	return guard(func() error {
		s := g.confirmed()
		if s == nil || s.Tick == 0 {
			return netclock.ErrNoMatch
		}
		encoded, err := s.Encode(g.rules.forParts(&g.options), 0)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, bytes.NewReader(replay.Still(g.rules.header(), match.Checkpoint{Constants: constantsOf(g.clock, g.clock.Match()), Tick: s.Tick, State: encoded})))
		return err
	})
}

// Load starts a new match on a host, from the end of a saved game or of any replay, in place of Rules.Start.
// Its players are known by their names: whoever has one gets its PlayerID, so View.Me may change. They are Away until then, and have Left after Options.KeepPlace.
//
// It fails as [OpenReplay] and [Game.Control] do, and the match that is on then goes on.
func (g *Game[W, I]) Load(file io.ReaderAt) error {
	if g.anyHost() == nil {
		return netclock.ErrNotHost
	}
	r, err := OpenReplay(g.rules.Rules, file, &g.options)
	if err != nil {
		return err
	}
	if err := r.Seek(r.Length()); err != nil {
		return err
	}
	last, savedIn := r.playback.State(), r.playback.Match()
	return g.onHost(func(h *host[W, I]) {
		if h.clock.Host().StartMatch(last.Tick) != nil { // no clock can count so far, so the ticks begin again
			last.Tick = 0
			_ = h.clock.Host().StartMatch(0)
		}
		h.loaded, h.loadedFrom = last, savedIn
	})
}

// recognise gives the players of a saved game their IDs.
func (h *host[W, I]) recognise(saved []turn.Player[I]) {
	people := make([]turn.Person, len(saved))
	for i, p := range saved {
		people[i] = p.Person
	}
	h.match.Seats.Recognise(people, h.loadedFrom, h.match.Sim.Moment(), func(s *seats.Seat) {
		h.match.Out.Add(s.Peer, wire.Reliable, wire.Begin(wire.Reseated))
		h.mode.Drop(s)
		h.match.Seats.Leave(s, netclock.ErrTimeout, h.readTime())
	})
}
