package netclock

import (
	"fmt"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/core/event"
)

// A Step is one call of the game's simulation.
type Step struct {
	Tick    Tick          // the last that it covers
	Delta   time.Duration // the simulation time that it covers, whatever the stretch
	Physics PhysicsFactor // Delta, in Updates
	// FirstTime is false for a tick that has run before, which only a jump back
	// can cause. Sounds and effects hang on it.
	FirstTime bool
	// Batch is the number of ticks that it covers: 1, unless Config.MaxBatch allows more.
	Batch int
	// CatchUp is set if it is batched, or if another follows in this Advance. Sending a snapshot can then wait.
	CatchUp bool
}

// A Jump is a break in the sequence of ticks. Nothing else skips or repeats one within a match.
type Jump struct {
	From  Tick // the last tick that ran
	To    Tick // the next to run
	Cause JumpCause
}

// A JumpCause says why the clock jumped.
type JumpCause int

const (
	// JumpStall follows a gap between frames longer than Config.StallThreshold.
	JumpStall JumpCause = iota + 1
	// JumpOverload follows a backlog longer than that: frames come, but too slowly.
	JumpOverload
	// JumpRecalibration follows news that the host's time is not where it seemed, or a handover
	// to a host with another tick rate. It may go back.
	JumpRecalibration
)

func (c JumpCause) String() string {
	switch c {
	case JumpStall:
		return "stall"
	case JumpOverload:
		return "overload"
	case JumpRecalibration:
		return "recalibration"
	}
	return fmt.Sprintf("JumpCause(%d)", int(c))
}

// A MatchStart says where this end enters a match.
type MatchStart struct {
	Match MatchID
	Tick  Tick // the first that it will run: the host's own for a client that joins late
}

// A Message is one of the game's own, sent through a [Conn].
type Message struct {
	From     PeerID
	Data     []byte // the handler may keep it
	Reliable bool
	Transfer bool // it came through a [Transferrer], and is Reliable too
}

// A Departure says which peer left, and why.
type Departure struct {
	Peer PeerID
	Err  error
}

// A Mismatch names a peer with another tick rate.
type Mismatch struct {
	Peer PeerID
	Rate Rate // the peer's
}

type handlers struct {
	beforeLoop, afterLoop, frame event.Signal
	initialSync, synced          event.Signal
	matchEnded, stop             event.Signal
	matchStarted                 event.List[MatchStart]
	beforeTick, tick, afterTick  event.List[Step]
	peerJoined, clientSynced     event.List[PeerID]
	peerLeft                     event.List[Departure]
	message                      event.List[Message]
	jump                         event.List[Jump]
	mismatch                     event.List[Mismatch]
	panicked                     event.List[time.Duration]
	disconnected                 event.List[error]
}

// OnBeforeLoop adds a handler that runs before the ticks of an Advance that has any.
func (c *Clock) OnBeforeLoop(handler func()) (remove func()) { return c.on.beforeLoop.Add(handler) }

// OnBeforeTick adds a handler that runs before each tick's OnTick handlers.
func (c *Clock) OnBeforeTick(handler func(Step)) (remove func()) { return c.on.beforeTick.Add(handler) }

// OnTick adds a handler that runs for every tick.
func (c *Clock) OnTick(handler func(Step)) (remove func()) { return c.on.tick.Add(handler) }

// OnAfterTick adds a handler that runs after each tick's OnTick handlers.
func (c *Clock) OnAfterTick(handler func(Step)) (remove func()) { return c.on.afterTick.Add(handler) }

// OnAfterLoop adds a handler that runs after the ticks of an Advance that had any.
func (c *Clock) OnAfterLoop(handler func()) (remove func()) { return c.on.afterLoop.Add(handler) }

// OnAdvance adds a handler that runs at the end of every Advance of a started clock, ticks or none.
func (c *Clock) OnAdvance(handler func()) (remove func()) { return c.on.frame.Add(handler) }

// OnJump adds a handler that runs before the first tick after a jump.
func (c *Clock) OnJump(handler func(Jump)) (remove func()) { return c.on.jump.Add(handler) }

// OnSynced adds a handler for when the clock comes to share the host's time: in
// a host's first Advance, before a client's first tick, and again when the host
// answers after a disconnect.
func (c *Clock) OnSynced(handler func()) (remove func()) { return c.on.synced.Add(handler) }

// OnDisconnected adds a handler for when a client loses its host, or fails to
// reach it. Ticks go on by the last estimate until the game calls Stop. On a link
// that reconnects, OnSynced follows, or a second call with ErrGaveUp.
func (c *Clock) OnDisconnected(handler func(error)) (remove func()) {
	return c.on.disconnected.Add(handler)
}

// OnClientSynced adds a handler for when a host hears that a client has synced: once for each join,
// whatever outages follow. A client that calls Stop and Start has forgotten the match, and joins anew.
func (c *Clock) OnClientSynced(handler func(PeerID)) (remove func()) {
	return c.on.clientSynced.Add(handler)
}

// OnMatchStarted adds a handler that runs before this end's first tick of each
// match, also of one that it joins late. Ticks count afresh. A jump follows only if the
// host itself is new, as after its restart.
func (c *Clock) OnMatchStarted(handler func(MatchStart)) (remove func()) {
	return c.on.matchStarted.Add(handler)
}

// OnMatchEnded adds a handler for when the host has ended the match, or begun another.
func (c *Clock) OnMatchEnded(handler func()) (remove func()) { return c.on.matchEnded.Add(handler) }

// OnStop adds a handler that runs inside Stop, once the clock has stopped. It is for add-ons that must forget the match too.
func (c *Clock) OnStop(handler func()) (remove func()) { return c.on.stop.Add(handler) }

// OnPeerJoined adds a handler for each peer that connects, or is already
// connected at Start. A client's only peer is the host.
func (c *Clock) OnPeerJoined(handler func(PeerID)) (remove func()) {
	return c.on.peerJoined.Add(handler)
}

// OnPeerLeft adds a handler for when a peer that had joined is gone. A client
// is better served by OnDisconnected, which also covers a join that fails.
func (c *Clock) OnPeerLeft(handler func(Departure)) (remove func()) {
	return c.on.peerLeft.Add(handler)
}

// OnMessage adds a handler for the game's messages. They come before the frame's ticks.
func (c *Clock) OnMessage(handler func(Message)) (remove func()) { return c.on.message.Add(handler) }

// OnTickRateMismatch adds a handler that runs under [MismatchSignal].
func (c *Clock) OnTickRateMismatch(handler func(Mismatch)) (remove func()) {
	return c.on.mismatch.Add(handler)
}
