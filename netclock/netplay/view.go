package netplay

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
)

// A View is what to draw. Its worlds share memory with the game's history: read them, and keep nothing.
type View[W any] struct {
	// Ready is false until a first state has come. Progress says how much of it has, from 0 to 1.
	// It also falls below 1 in a match, while a large change such as a new level is on its way.
	Ready    bool
	Progress float64
	// Lost says why the host is out of reach, or is nil. The worlds are then a guess from the last that is known.
	Lost error
	// ClosesIn counts down once a server that is shutting down has said when it will end the match. Until then it is 0.
	ClosesIn time.Duration
	// Me is this player or spectator, or Nobody until the host has answered.
	Me PlayerID
	// Ours are the players at this machine who have places: Me, and those of [Game.AddPlayer].
	Ours []PlayerID
	// Here is every player and spectator, in the order of their IDs, also in a lobby. A replay has neither list.
	Here []Presence
	// Waiting is the player whose inputs the picture is being held for, with Rollback and Lockstep:
	// Me if it is this end's own link, and Nobody while the picture moves.
	Waiting PlayerID
	// World is the present, which answers this player's keys at once. A spectator's is a moment old.
	World W
	// With TwoWorlds, draw what is this player's from Predicted, which is World. Draw the rest from Interpolated, which is
	// what the host has confirmed, a moment ago. In any other case, all three are the same.
	Predicted, Interpolated W
}

// View returns what to draw at the two positions of an ebitenhook.Frame. Call it once in each Draw, or let ebitenhook.Play do it.
func (g *Game[W, I]) View(predicted, interpolated netclock.Position) View[W] {
	here := g.present()
	if g.server != nil {
		world, tick := g.Confirmed()
		return View[W]{Ready: tick > 0, Progress: 1, Here: here.all, World: world, Predicted: world, Interpolated: world}
	}
	c, v := g.client, &g.view
	if c == nil {
		return View[W]{}
	}
	v.Me, v.Lost, v.Waiting = PlayerID(c.match.Me), g.lost(), PlayerID(c.follower.waiting())
	if v.Ours, v.Here, v.ClosesIn = here.ours, here.all, 0; !c.closesAt.IsZero() {
		v.ClosesIn = max(c.closesAt.Sub(c.readTime()), 1)
	}
	c.draw(v, predicted, interpolated, false) // between two matches, the last picture stays
	progress, isLoading := c.lane.Loading()
	if v.Progress = progress; v.Ready && !isLoading {
		v.Progress = 1
	}
	return *v
}

// PlainView is View with no easing and no carrying on through gaps, to see what those two hide. It changes nothing.
func (g *Game[W, I]) PlainView(predicted, interpolated netclock.Position) View[W] {
	v := g.view
	if g.client != nil {
		g.client.draw(&v, predicted, interpolated, true)
	}
	return v
}

// Confirmed returns the newest world that the host is known to have run, with its tick, or 0 if there is none. It must not be changed or kept.
// On a host it is the whole world, also under Rules.Hide and Cull.
func (g *Game[W, I]) Confirmed() (world W, tick netclock.Tick) {
	if s := g.confirmed(); s != nil {
		return *s.World, s.Tick
	}
	return world, 0
}

func (g *Game[W, I]) confirmed() *match.State[W, I] {
	switch {
	case g.server != nil:
		return &g.server.match.Sim.State
	case g.ownHost != nil && g.ownHost.host.hidesFromItself:
		return g.ownHost.whole()
	case g.client != nil:
		return g.client.follower.Confirmed()
	}
	return nil
}

// A Mismatch is a state that differs from the host's, though no input did. Its cause is a Step that does not repeat.
type Mismatch struct {
	Tick  netclock.Tick
	Field string // the first that differs, with this end's value and the host's
}

// OnMismatch adds a handler in place of the warning in the log. It runs inside the clock's Advance: with Snapshots
// at most once in five seconds, and in the other modes as the host's state replaces this end's.
func (g *Game[W, I]) OnMismatch(handler func(Mismatch)) (remove func()) {
	return g.handlers.onMismatch.Add(handler)
}
