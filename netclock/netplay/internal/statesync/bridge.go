package statesync

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/seats"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// bridgeLife is longer than any player of the last host's is waited for.
const bridgeLife = 10 * time.Second

// A bridge has a player's inputs across a change of host: the last that ran, and then those of their hello.
type bridge[I any] struct {
	turn.Source[I]
	hasHello  bool
	isCrossed bool // an input has come in the usual way
}

// action is given what has come in the usual way. An input that has come both ways runs once.
func (b *bridge[I]) action(tick netclock.Tick, sent turn.Action[I], limits turn.Limits) turn.Action[I] {
	own, isNew := b.Confirm(tick, limits), !sent.Missing && tick-sent.LateBy > b.Last
	switch b.isCrossed = b.isCrossed || isNew; {
	case own.LateBy > 0 || tick <= b.Last || !b.isCrossed:
		return own
	case !isNew && !sent.Missing:
		return turn.Action[I]{Input: sent.Repeat(), Missing: true}
	}
	return sent
}

// Resume follows the match's Inherit.
func (h *Host[W, I]) Resume(_ *match.Account, recent []*match.Image, _ match.Now) {
	sim := h.match.Sim
	if h.recent = recent; h.censor == nil {
		if im, err := sim.Image(); err == nil { // or else the first snapshot has the error
			h.recent = append(h.recent, im)
		}
	}
	h.firstTick, h.bridges, h.bridgesEnd = max(sim.Tick, 1), map[wire.Seat]*bridge[I]{}, sim.Tick+sim.Rate.Ticks(bridgeLife)
	for _, p := range sim.Players {
		h.bridges[p.ID] = &bridge[I]{Source: turn.SourceAfter(sim.Tick, p.Input)}
	}
}

// sharedBase is the number of the state that a client brings from the last host. Where the new host has that too, it need not send a whole one.
const sharedBase = 1

func (h *Host[W, I]) share(v *viewer, hello *seats.Hello) {
	if hello.Known == (wire.Moment{}) || v.last != 0 {
		return
	}
	v.last = sharedBase
	for _, im := range h.recent {
		if h.match.Sim.At(im.Tick) == hello.Known && im.Sum() == hello.KnownSum && im.Tick <= h.match.Sim.Tick {
			v.base = base{sharedBase, hello.Known.Match, im}
		}
	}
}

// Recent returns the true states that it has, ending with the one that Known names.
func (c *Client[W, I]) Recent() (images []*match.Image) {
	if c.Known() == (wire.Moment{}) {
		return nil
	}
	for _, b := range c.follower.receiver.bases {
		images = append(images, b.Image)
	}
	return append(images, c.known.image)
}

// Account returns the whole state.
func (h *Host[W, I]) Account(netclock.PeerID, match.Now) (match.Account, error) {
	return h.match.Sim.Account(h.match.Sim.Rules, h.match.Sim.Match)
}

// Account returns the newest true state, if that is whole and after a moment.
func (c *Client[W, I]) Account(after wire.Moment) (match.Account, error) {
	if !c.Known().After(after) {
		return match.Account{}, nil
	}
	return c.known.Account(c.rules, c.knownMatch)
}

// StateAt returns one that the host has sent lately, encoded, or nil.
func (c *Client[W, I]) StateAt(at wire.Moment) []byte {
	for _, b := range c.follower.receiver.bases {
		var s match.State[W, I]
		if b.moment() == at && s.Restore(c.rules, b.Image, nil) == nil {
			for i := range s.Players { // as a Frame has them
				s.Players[i].GuessNext()
			}
			encoded, _ := s.Encode(c.rules, 0) // nil if it fails
			return encoded
		}
	}
	return nil
}

// Known returns the moment that Account reaches.
func (c *Client[W, I]) Known() wire.Moment {
	if c.known == nil || c.rules.Trim != nil {
		return wire.Moment{}
	}
	return wire.Moment{Match: c.knownMatch, Tick: c.known.Tick}
}

// OwnInputs returns this player's newest.
func (c *Client[W, I]) OwnInputs() (q turn.Queue[I]) {
	last := c.match.Inputs.Last.Tick
	for tick := max(last-c.predictor.runner.Rate.Ticks(bridgeLife/2), 0) + 1; tick <= last; tick++ {
		if a := c.timelines.Own(tick); !a.Missing || !q.IsEmpty() {
			q.Add(tick, turn.Action[I]{Input: a.Input, Missing: a.Missing})
		}
	}
	return q
}
