package netplay

import (
	"bytes"
	"fmt"
	"io"
	"time"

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
// Its players are known by their names: whoever has one gets its PlayerID, so View.Me may change. They are Away until then.
// A command that has yet to run does so in the new match.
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
	saved, h := &savedGame[W, I]{State: *r.playback.State(), savedIn: r.playback.Match()}, g.anyHost()
	h.postedLoads.Add(1) // here, so that it is ahead of the game's next command
	if err = g.onHost(func(h *host[W, I]) { h.load(saved) }); err != nil {
		h.postedLoads.Add(-1)
	}
	return err
}

// A savedGame waits for the match that goes on from it.
type savedGame[W, I any] struct {
	match.State[W, I]
	savedIn, goesOnAs netclock.MatchID
}

func (h *host[W, I]) load(saved *savedGame[W, I]) {
	defer h.postedLoads.Add(-1)
	err := h.clock.Host().StartMatch(saved.Tick)
	if err != nil { // no clock can count so far, so the ticks begin again
		saved.Tick = 0
		err = h.clock.Host().StartMatch(0)
	}
	if err == nil {
		h.loaded, saved.goesOnAs = saved, h.clock.Match()
	}
}

// isLoading holds while commands are meant for a match that has yet to start.
func (h *host[W, I]) isLoading() bool { return h.loaded != nil || h.postedLoads.Load() > 0 }

// takeLoaded returns the state that a match goes on from, if any, and gives its players their IDs.
func (h *host[W, I]) takeLoaded(id netclock.MatchID, now time.Time) *match.State[W, I] {
	saved := h.loaded
	if saved == nil || id < saved.goesOnAs {
		return nil
	}
	if h.loaded = nil; id != saved.goesOnAs {
		return nil
	}
	h.match.Seats.Recognise(turn.People(saved.Players), saved.savedIn, h.match.Sim.Moment(), now, func(s *seats.Seat) {
		h.match.Out.Add(s.Peer, wire.Reliable, wire.Begin(wire.Reseated))
		h.unseat(s, netclock.ErrTimeout)
	})
	h.nominatedAt = time.Time{} // the heirs must know at once
	return &saved.State
}
