package match

import (
	"errors"

	"github.com/ebitempo/ebitempo/demo/internal/arena"
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

// A Client is one player's view of the match. It belongs to the goroutine that advances its clock.
type Client struct {
	// Newest is the newest snapshot. Its tick is 0 before the first.
	Newest arena.World
	Roster Roster
	// Seat is the player's own, or -1.
	Seat int
	// Ship is the player's own, as last predicted.
	Ship arena.Ship
	// Fired says that it fired in the last step.
	Fired bool
	// Err says why the host was lost, or never reached.
	Err error

	clock     *netclock.Clock
	conn      netclock.Conn
	inputs    *predict.Inputs[arena.Input]
	ships     *predict.History[arena.Ship]
	snapshots *predict.Snapshots[arena.World]
}

// NewClient returns a client that is not yet connected. read is as for predict.NewInputs.
func NewClient(clock *netclock.Clock, loop *predict.Loop, name string, read func(consume bool) arena.Input) (*Client, error) {
	inputs, err := predict.NewInputs(loop, read)
	if err != nil {
		return nil, err
	}
	c := &Client{Seat: -1, clock: clock, inputs: inputs}
	c.ships, c.snapshots = predict.NewHistory(loop, arena.Ship{}), predict.NewSnapshots[arena.World](loop)
	c.ships.Compare(arena.Ship.Distance)
	c.snapshots.Smooth(predict.Motion[arena.World]{Blend: arena.World.Blend, Distance: arena.World.Distance, Teleport: arena.Teleport})
	clock.OnPeerJoined(func(netclock.PeerID) {
		_ = c.conn.SendReliable(netclock.HostID, []byte(CleanName(name))) // OnDisconnected reports a lost host
	})
	clock.OnSynced(func() { c.Err = nil })
	clock.OnDisconnected(func(err error) {
		if c.Err == nil || errors.Is(c.Err, netclock.ErrTimeout) { // any other reason is the whole story
			c.Err = err
		}
	})
	clock.OnMessage(c.receive)
	loop.OnRestart(func() { c.Newest.Tick = 0 }) // after a jump back, lower ticks are the newer ones
	loop.OnStep(c.step)
	return c, nil
}

// Join starts afresh on conn, which stays the caller's to close.
func (c *Client) Join(conn netclock.Conn) error {
	c.clock.Stop()
	c.conn, c.Newest, c.Seat, c.Err = conn, arena.World{}, -1, nil
	return c.clock.Start(conn)
}

func (c *Client) receive(m netclock.Message) {
	if m.Reliable {
		c.Roster = decodeRoster(m.Data)
		return
	}
	w, ok := decodeWorld(m.Data)
	if !ok || !c.snapshots.Add(w.Tick, w) || w.Tick <= c.Newest.Tick {
		return
	}
	if c.Newest, c.Seat = w, w.SeatOf(c.conn.ID()); c.Seat >= 0 {
		c.ships.Restore(w.Tick, w.Seats[c.Seat].Ship)
	}
}

func (c *Client) step(s predict.Timing) {
	in := c.inputs.Own(s.Tick).Value
	// A shot is fired by a whole tick, so that it shows once and where the host will have it.
	in.Fire = in.Fire && !s.Partial
	before := c.ships.At(s.From)
	c.Ship = before.Move(in, arena.Step{End: Seconds(s.Position, c.clock.Rate()), Delta: s.Delta, Physics: s.Physics})
	if c.Fired = c.Ship.Shots != before.Shots; !s.Partial {
		c.ships.Set(s.Tick, c.Ship)
	}
}

// WorldAt returns the world to draw at a position of the interpolated timeline.
func (c *Client) WorldAt(p netclock.Position) arena.World { return c.snapshots.At(p) }

// PlainWorldAt is WorldAt with no carrying on through gaps.
func (c *Client) PlainWorldAt(p netclock.Position) arena.World {
	from, to, share, _ := c.snapshots.Between(p)
	return from.Blend(to, share)
}

// Autopilot returns what a bot would do in the player's place.
func (c *Client) Autopilot() arena.Input {
	return c.Newest.Autopilot(max(c.Seat, 0), c.Ship, c.clock.Time().Seconds())
}
