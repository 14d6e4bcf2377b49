package match

import (
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/effect"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/seats"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// A client says how far it has heard after ackGap, or sooner after ackBytes of effects.
const ackGap, ackBytes = 5 * time.Second, 128 << 10

// A client tells of its guests once in partyGap at most.
const partyGap = 100 * time.Millisecond

// Stats are the counts of netplay.Stats that the parts keep.
type Stats struct {
	Frames, StarvedFrames, ReplayedTicks, Rollbacks int64
	States, StateBytes, DroppedEffects              int64
	InputDelay, Behind                              int
}

// A Client is the match as a player or a spectator has it, in any mode, from Start to Stop.
type Client struct {
	Hello      seats.Hello // Its Heard is kept up to date.
	Me         wire.Seat   // Nobody until the host's first welcome
	IsWelcomed bool        // on this connection
	// GoesOn says that a new host has all that the last one had, so that turns need not wait for its welcome. It is for inputs alone.
	GoesOn bool
	// Inputs is how far this player's have been read.
	Inputs seats.Inputs
	// EffectMessages counts those that have come since the welcome.
	EffectMessages uint64
	// UpToDateAt is when this end last knew that it had missed nothing.
	UpToDateAt time.Time
	Stats      Stats
	Glossary   Glossary // the host's
	Roster     seats.Roster
	// PredictsAll says that this end predicts every player's effects, and not only its own.
	PredictsAll bool
	// RunsAll says that every peer runs every turn, so that no effect is a secret among them.
	RunsAll bool
	// Kept are the effects that it has heard, where the host can change: the recent ones, and all after Needless.
	Kept     effect.Log
	Needless wire.Moment

	// The driver takes these.
	Said       []wire.Record
	Out        wire.Outbox
	Mismatches []Mismatch
	Due        []DueEffect

	hasGreeted   bool // on this connection
	isMoving     bool // to another host of the same match, whose welcome says which commands it lacks
	commands     seats.Outgoing
	ledger       effect.Ledger
	key          effect.Key
	opener       effect.Opener
	willed       []wire.Seat // the seats of the host's will
	audience     []wire.Seat // nil if it must be listed again
	roundTrip    seats.RoundTripTeller
	partyRequest uint64 // the last on this connection
	refusals     [turn.MaxGuests]seats.Refusal
	partyAt      time.Time

	acked        wire.Moment
	ackedAt      time.Time
	unackedBytes int
}

// A DueEffect is one as the game's handlers get it.
type DueEffect struct {
	wire.Record
	Late time.Duration
}

// NewClient returns one that has yet to connect.
func NewClient(hello seats.Hello, key effect.Key, commands seats.Outgoing, now time.Time) *Client {
	hello.SealingKey = key.Public()
	return &Client{Hello: hello, key: key, UpToDateAt: now, commands: commands, Needless: wire.Forever}
}

func (c *Client) predicts(e *effect.Effect) bool {
	return !c.Hello.Watches && (c.PredictsAll || e.Owner.Machine() == c.Me)
}

// MayMoveTo reports whether a host's run could be a successor's.
func (c *Client) MayMoveTo(run uint64) bool {
	return len(c.Hello.Lineage) > 0 && run != c.Hello.HostRun
}

// Greet opens a connection. The passage is zero unless MayMoveTo holds.
func (c *Client) Greet(proof seats.Proof, passage seats.Passage) {
	c.hasGreeted, c.IsWelcomed, c.partyRequest, c.roundTrip = true, false, 0, seats.RoundTripTeller{}
	passage.Shift, passage.HasShift = c.Hello.Shift, c.Hello.HasShift
	c.Hello.Proof, c.Hello.LastCommand, c.Hello.Passage = proof, c.commands.Awaited(), passage
	c.Out.Add(netclock.HostID, wire.Reliable, c.Hello.Encode())
	if c.isMoving = c.MayMoveTo(proof.HostRun); !c.isMoving {
		c.commands.Resend(&c.Out)
	}
}

// HasGreeted reports whether it has, on this connection.
func (c *Client) HasGreeted() bool { return c.hasGreeted }

// Tell keeps the host up to date with this end's guests and its round trip.
func (c *Client) Tell(party turn.Party, roundTrip time.Duration, now time.Time) {
	if party != c.Hello.Party && (!c.hasGreeted || now.Sub(c.partyAt) >= partyGap) {
		if c.Hello.Party, c.partyAt = party, now; c.hasGreeted {
			c.partyRequest++
			c.Out.Add(netclock.HostID, wire.Reliable, seats.RequestParty(c.partyRequest, party))
		}
	}
	if !c.IsWelcomed {
		return
	}
	if message := c.roundTrip.Next(roundTrip, now); message != nil {
		c.Out.Add(netclock.HostID, wire.Reliable, message)
	}
}

// TakeRefusals returns which guests the host has no place for. The next Tell must be without them, so that one who is added again is asked for again.
func (c *Client) TakeRefusals() (refusals [turn.MaxGuests]seats.Refusal) {
	if refusals, c.refusals = c.refusals, refusals; refusals != c.refusals {
		c.partyAt = time.Time{}
	}
	return refusals
}

// Say sends something to all.
func (c *Client) Say(record wire.Record, now time.Time) error {
	if !c.IsWelcomed {
		return netclock.ErrNoPeer
	}
	message, err := c.commands.Say(record, now)
	if err == nil {
		c.Out.Add(netclock.HostID, wire.Reliable, message)
	}
	return err
}

// Lose ends a connection.
func (c *Client) Lose() { c.hasGreeted, c.IsWelcomed, c.GoesOn = false, false, false }

// Welcome takes the host's answer. It returns the last moment that still holds of what this end knew:
// wire.Forever from the same host, and zero from one that has nothing to do with the last.
func (c *Client) Welcome(w seats.Welcome, now time.Time) (holds wire.Moment) {
	holds, isRelated := c.Hello.Lineage.Common(w.Lineage)
	switch {
	case w.HostRun == c.Hello.HostRun:
		holds = wire.Forever
	case isRelated && c.GoesOn && !c.Hello.Known.After(holds): // any later turns are this host's
		holds = wire.Forever
		c.commands.Rewind(w.HasCommands)
	case isRelated:
		if undone := c.Kept.Cut(holds, c.Me, c.opener); holds.Match != 0 { // or else the host has taken over between two matches, with no state
			c.ledger.Undo(undone, now)
		}
		c.Hello.Heard, c.acked = wire.Earliest(c.Hello.Heard, holds), wire.Moment{}
		c.commands.Rewind(w.HasCommands)
	default:
		c.ledger, c.Kept, c.Hello.Heard, c.acked, c.Hello.HasShift = effect.Ledger{}, effect.Log{}, wire.Moment{}, wire.Moment{}, false
		c.commands.ForgetDone()
	}
	if c.Hello.LastTurn.After(holds) {
		c.Hello.LastTurn = wire.Moment{}
	}
	if c.isMoving {
		c.commands.Resend(&c.Out)
	}
	c.Me, c.IsWelcomed, c.Hello.HostRun, c.EffectMessages, c.Glossary = w.Seat, true, w.HostRun, 0, Glossary{}
	c.Hello.Lineage, c.commands.KeepsDone, c.isMoving = w.Lineage, len(w.Lineage) > 0, false
	c.opener, c.audience = effect.NewOpener(c.key, w.Lineage.Keys()), nil
	return holds
}

// Command sends one, now or once there is a connection.
func (c *Client) Command(record wire.Record, now time.Time) error {
	message, err := c.commands.Add(record, c.Inputs, now)
	if err == nil && c.hasGreeted && !c.isMoving {
		c.Out.Add(netclock.HostID, wire.Reliable, message)
	}
	return err
}

// NoteInput is told of each of this player's inputs, as it is read.
func (c *Client) NoteInput(at wire.Moment, hasTap bool) {
	if at.Match != c.Inputs.Last.Match || at.Tick < c.Inputs.LastTap {
		c.Inputs.LastTap = 0
	}
	c.Inputs.Last = at
	if hasTap {
		c.Inputs.LastTap = at.Tick
	}
}

// Receive takes a message that means the same in every mode, and reports whether it was one.
func (c *Client) Receive(kind wire.Kind, r *wire.Reader) (isTaken bool) {
	switch kind {
	case wire.CommandsRan:
		c.commands.Acknowledge(r.Uvarint())
		c.Hello.Shift, c.Hello.HasShift = r.Varint(), true
	case wire.Roster:
		c.Roster, c.audience = c.Roster.Changed(r), nil
	case wire.Say:
		c.Said = append(c.Said, r.Record(wire.MaxCommandSize))
	case wire.Party:
		if answer := seats.ReadAnswer(r); answer.Request == c.partyRequest {
			c.refusals = answer.Refusals
		}
	case wire.Terms:
		c.Glossary.Read(r)
	case wire.Effects:
		c.unackedBytes += len(r.Rest)
		c.EffectMessages++
		if effects, through := effect.Read(r); r.Err() == nil {
			c.Hear(effects, through)
		}
	default:
		return false
	}
	return true
}

// Hear takes all the true effects up to a moment, from the host. It leaves out those that it has had.
func (c *Client) Hear(effects []effect.Effect, through wire.Moment) {
	for _, e := range effects {
		if !e.After(c.Hello.Heard) {
			continue
		}
		if len(c.Hello.Lineage) > 0 {
			c.Kept.Keep(&e, c.Me, c.UpToDateAt)
		}
		if e, isOurs := c.opener.Open(e); isOurs {
			c.confirm(e)
		}
	}
	c.Hello.Heard = wire.Latest(c.Hello.Heard, through)
}

// HearOwn is Hear for a confirmed tick of this end's own Step. It keeps the others' private effects too.
func (c *Client) HearOwn(emitted []effect.Emitted, at wire.Moment) {
	if !at.After(c.Hello.Heard) {
		return
	}
	if c.Hello.Heard = at; len(c.Hello.Lineage) > 0 {
		c.Kept.Add(at, emitted, c.UpToDateAt)
	}
	for i := range emitted {
		if emitted[i].IsFor(c.Me) {
			c.confirm(emitted[i].At(at))
		}
	}
}

func (c *Client) confirm(e effect.Effect) {
	e.Predictable, e.Since = e.Predictable && c.predicts(&e), c.UpToDateAt
	c.ledger.Confirm(e)
}

// Audience returns, in order, all who may come to get an effect of this end's own Step. The result is never changed.
func (c *Client) Audience() []wire.Seat {
	if c.audience == nil {
		c.audience = []wire.Seat{c.Me}
		if len(c.Hello.Lineage) > 0 {
			for _, entry := range c.Roster {
				if !entry.Bot {
					c.audience = append(c.audience, entry.ID)
				}
			}
			c.audience = slices.Compact(slices.Sorted(slices.Values(append(c.audience, c.willed...))))
		}
	}
	return c.audience
}

// Expect adds the seats of a host's will to the audience, since some have no place and may still come back.
func (c *Client) Expect(willed []wire.Seat) { c.willed, c.audience = willed, nil }

// AppendMine adds those of a predicted tick's effects that this end may get.
func (c *Client) AppendMine(mine []effect.Effect, emitted []effect.Emitted, at wire.Moment) []effect.Effect {
	for i := range emitted {
		if e := &emitted[i]; e.IsFor(c.Me) && e.Predictable {
			mine = append(mine, e.At(at))
			mine[len(mine)-1].Since = c.UpToDateAt
		}
	}
	return mine
}

// Reconcile takes the effects of the newest prediction, which starts from a confirmed state.
func (c *Client) Reconcile(from wire.Moment, predicted []effect.Effect, limits turn.Limits) {
	// A late tap moves an effect by up to its limit, and the wait for that tap moves a prediction as far.
	c.ledger.Reconcile(effect.Prediction{From: from, Effects: predicted, Heard: c.Hello.Heard, Slack: 2 * limits.Tap})
}

// Release adds the effects up to a moment to those that are due. Their lateness counts up to the tick that is being drawn.
// One of an earlier match is taken to be as old as the outage that has held it up.
func (c *Client) Release(through wire.Moment, drawn netclock.Tick, rate netclock.Rate, now time.Time) {
	for _, e := range c.ledger.Release(through, now) {
		late := now.Sub(e.Since)
		if e.Match == through.Match {
			late = rate.Duration(max(drawn-e.Tick, 0))
		}
		c.Due = append(c.Due, DueEffect{e.Record, late})
	}
}

// Acknowledge lets the host forget the effects that this end has.
func (c *Client) Acknowledge(now time.Time) {
	if c.commands.IsRewound() {
		c.ledger.Defer(now)
	}
	c.Kept.TrimKept(c.Needless, c.UpToDateAt)
	if c.IsWelcomed && (c.acked != c.Hello.Heard || c.unackedBytes > 0) && (now.Sub(c.ackedAt) >= ackGap || c.unackedBytes >= ackBytes) {
		c.acked, c.ackedAt, c.unackedBytes = c.Hello.Heard, now, 0
		c.Out.Add(netclock.HostID, wire.Reliable, c.acked.Append(wire.Begin(wire.Heard)))
	}
}
