package predict

import (
	"bytes"
	"encoding"
	"fmt"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

// An Input is what one player did in one tick.
type Input[T any] struct {
	Value T
	// Missing says that the input was late, lost or malformed. Value then repeats the player's
	// last one, which suits a held direction: clear whatever in it must happen only once.
	Missing bool
	// View is where the player's interpolated timeline stood when they acted, for lag
	// compensation. It is never past the tick, nor more than Options.MaxRewind before it.
	View netclock.Position
}

// Inputs carries each player's input to the host, one for every tick.
// Every peer makes one, with the same T. It is also what the loop's lead adapts by.
// It belongs to the game's goroutine.
type Inputs[T encoding.BinaryAppender] struct {
	clock        *netclock.Clock
	options      Options
	interpolated netclock.Position // as of the last frame
	read         func(consume bool) T
	decode       func(*T, []byte) error

	sender   sender
	own      ring[Input[T]]
	last     T // of own
	ownTick  netclock.Tick
	receiver receiver
	players  map[netclock.PeerID]*player[T]
}

// A player is the host's side of one client's inputs.
type player[T any] struct {
	tick    netclock.Tick
	input   Input[T]
	decoded T
}

// NewInputs returns the inputs of a loop. A clock can have only one: a second is a netclock.ErrLinkInUse.
//
// read gives this player's input now. It is called with consume set once for each new tick, and
// otherwise only to peek for a partial step: the Take and the Peek of an ebitenhook.Button. It is nil
// on a dedicated server.
//
// T's UnmarshalBinary is where the host rejects a cheat's values. What read returns must encode to at
// most MaxInputSize bytes and decode again, or Advance panics. A zero T that is larger is a netclock.ErrTooLarge.
func NewInputs[T encoding.BinaryAppender, P interface {
	*T
	encoding.BinaryUnmarshaler
}](loop *Loop, read func(consume bool) T) (*Inputs[T], error) {
	var zero T
	if data, _ := zero.AppendBinary(nil); len(data) > MaxInputSize { // it need not be a valid input
		return nil, fmt.Errorf("%w: an input of %d bytes, limit %d", netclock.ErrTooLarge, len(data), MaxInputSize)
	}
	clock, options := loop.clock, loop.Options()
	in := &Inputs[T]{clock: clock, options: options, read: read, players: map[netclock.PeerID]*player[T]{}}
	in.decode = func(value *T, data []byte) error { return P(value).UnmarshalBinary(data) }
	in.receiver.clock = clock
	in.sender.clock, in.sender.options = clock, options
	if _, err := clock.AttachPredict(in.receive); err != nil {
		return nil, err
	}
	in.sender.pacer = loop.attachInputs(in)
	in.restart()
	clock.OnPeerLeft(func(d netclock.Departure) {
		delete(in.players, d.Peer)
		in.receiver.forget(d.Peer)
	})
	return in, nil
}

func (in *Inputs[T]) restart() {
	depth := in.options.depth(in.clock.Rate())
	size := depth + netclock.Tick(in.options.InputDelay) + reportTicks
	in.own.reset(size)
	in.sender.restart(size)
	in.receiver.restart(depth)
	in.ownTick = 0
	clear(in.players)
}

func (in *Inputs[T]) resend() { in.sender.resend() }

func (in *Inputs[T]) receive(from netclock.PeerID, data []byte) {
	switch kind, first, items := readHeader(data); kind {
	case kindInputs:
		in.receiver.receive(from, first, items)
	case kindReport:
		in.sender.receive(data)
	}
}

// Own returns this player's input for a tick: in a step, for s.Tick. A tick that was
// predicted in full always gets the input that was sent for it; a later one gets a peek.
func (in *Inputs[T]) Own(tick netclock.Tick) Input[T] {
	if in.clock.IsHost() {
		in.readOnHost(tick)
	}
	if stored := in.own.get(tick); stored != nil {
		return *stored
	}
	if tick > in.ownTick && in.read != nil {
		return Input[T]{Value: in.read(false), View: in.interpolated}
	}
	return Input[T]{Value: in.last, Missing: true, View: whole(tick)}
}

// readOnHost reads for the running tick. The host's player sees the world a tick late, as Draw does.
func (in *Inputs[T]) readOnHost(tick netclock.Tick) {
	if in.read != nil && tick == in.clock.Tick() && tick > in.ownTick {
		in.ownTick, in.last = tick, in.read(true)
		*in.own.put(tick) = Input[T]{Value: in.last, View: whole(tick - 1)}
	}
}

// From returns a player's input for a tick, on the host: in OnTick, for s.Tick. A batched
// step can ask for each of its ticks in turn. For netclock.HostID it is Own.
func (in *Inputs[T]) From(peer netclock.PeerID, tick netclock.Tick) Input[T] {
	if peer == netclock.HostID {
		return in.Own(tick)
	}
	e, arrived, known := in.receiver.take(peer, tick)
	if !known {
		return Input[T]{Missing: true, View: whole(tick)}
	}
	p := in.players[peer]
	if p == nil {
		p = &player[T]{}
		in.players[peer] = p
	} else if p.tick == tick { // the answer stands, even if the input has come since
		return p.input
	}
	var zero T
	p.tick, p.decoded = tick, zero
	p.input.Missing, p.input.View = true, whole(tick)
	if arrived && in.decode(&p.decoded, e.data) == nil {
		p.input = Input[T]{Value: p.decoded, View: in.view(tick, e.back)}
	}
	return p.input
}

func (in *Inputs[T]) view(tick netclock.Tick, back uint16) netclock.Position {
	rate := in.clock.Rate()
	return rate.Position(rate.Duration(tick) - min(rate.Duration(netclock.Tick(back))/(1/viewUnit), in.options.MaxRewind))
}

func (in *Inputs[T]) exchange(now time.Time, timing Timing) {
	in.interpolated = timing.Interpolated
	if in.clock.IsHost() {
		in.receiver.report()
		return
	}
	if in.read == nil {
		return
	}
	newest := lastFull(timing.Position) + netclock.Tick(in.options.InputDelay)
	first := max(in.ownTick, newest-in.options.depth(in.clock.Rate())) + 1
	if in.ownTick == 0 {
		first = newest
	}
	// After a hitch, some ticks are beyond reach. A press must not be spent on one of those.
	reachable := first
	if newest > first {
		reachable = min(in.clock.Rate().Ticks(in.clock.TimeIn(in.sender.usualTransit()))+1, newest)
	}
	for tick := first; tick <= newest; tick++ {
		in.ownTick = tick
		if tick < reachable {
			*in.own.put(tick) = Input[T]{Value: in.last, Missing: true, View: whole(tick)}
		} else {
			in.readAndQueue(tick)
		}
	}
	in.sender.flush(now)
}

func (in *Inputs[T]) readAndQueue(tick netclock.Tick) {
	e := in.sender.queue(tick)
	e.back = uint16(min(max((float64(tick)-in.interpolated.Float())/viewUnit+0.5, 0), 1<<16-1))
	var err error
	e.data, err = in.read(true).AppendBinary(e.data[:0])
	// The prediction gets what the host will, should the encoding round.
	var zero T
	in.last = zero
	if err == nil {
		err = in.decode(&in.last, e.data)
	}
	if err != nil || len(e.data) > MaxInputSize {
		panic(fmt.Sprintf("predict: an input must encode to at most %d bytes and decode again; got %d bytes, error %v", MaxInputSize, len(e.data), err))
	}
	*in.own.put(tick) = Input[T]{Value: in.last, View: in.view(tick, e.back)}
}

func (in *Inputs[T]) alike(a, b netclock.Tick) bool {
	x, y := in.sender.sent.get(a), in.sender.sent.get(b)
	return x != nil && y != nil && bytes.Equal(x.data, y.data)
}
