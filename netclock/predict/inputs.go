package predict

import (
	"bytes"
	"encoding"
	"fmt"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/core/late"
)

// An Input is what one player did in one tick.
type Input[T any] struct {
	Value T
	// Missing says that the input was late, lost or malformed. Value is then a guess: the newest input
	// that has arrived. If T has the method "Repeat() T", the guess is what that returns, and holds
	// no tap. Otherwise the game must clear whatever in it may happen only once.
	Missing bool
	// Age is how long before this tick the input behind Value was meant to run, in simulation time.
	// It is 0 for one that came in time, and grows for as long as a guess lasts.
	Age time.Duration
	// View is what the player saw of the interpolated timeline when they acted, for lag
	// compensation. It is never past the tick, nor more than Options.MaxRewind before it.
	View netclock.Position
}

// Inputs carries each player's input to the host, one for every tick.
// Every peer makes one, with the same T. It is also what the loop's lead adapts by.
// It belongs to the game's goroutine.
type Inputs[T encoding.BinaryAppender] struct {
	clock   *netclock.Clock
	options *Options
	window  *window
	view    *view
	tally   *tally
	read    func(consume bool) T
	codec   codec[T]

	own     ring[Input[T]]
	ownTick netclock.Tick // the newest that has an input or a guess; 0 after a restart
	last    known[T]
	sender  sender

	receiver receiver
	players  map[netclock.PeerID]*player[T]
}

// A known input is one that has been read, or has arrived.
type known[T any] struct {
	tick  netclock.Tick
	value T
	back  uint16 // as in encoded
}

// NewInputs returns the inputs of a loop. A clock can have only one: a second is a netclock.ErrLinkInUse.
//
// read gives this player's input now. It is called with consume set once for each new tick, and
// otherwise only to peek, as under Options.PeekInPartialTicks: the Take and the Peek of an ebitenhook.Button.
// It is nil on a dedicated server.
//
// Give T the method "Repeat() T" if it holds taps. It returns the part that goes on while no input comes,
// such as the held keys. A guess then never repeats a tap, and a tap that comes late still counts, once.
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
	clock := loop.clock
	in := &Inputs[T]{
		clock: clock, options: &loop.options, window: &loop.window, view: &loop.view, tally: &loop.tally,
		read: read, codec: newCodec[T, P](&loop.tally), players: map[netclock.PeerID]*player[T]{},
		sender:   newSender(clock, &loop.options, &loop.pacer, &loop.tally),
		receiver: receiver{clock: clock, clients: map[netclock.PeerID]*client{}},
	}
	in.restart(true)
	if _, err := clock.AttachPredict(in.receive); err != nil {
		return nil, err
	}
	loop.inputs = in
	clock.OnPeerLeft(func(d netclock.Departure) {
		delete(in.players, d.Peer)
		in.receiver.forget(d.Peer)
	})
	clock.OnStop(func() {
		in.restart(true)
		in.receiver.forgetAll()
		in.sender.unreported = 0
	})
	return in, nil
}

func (in *Inputs[T]) restart(newMatch bool) {
	in.own.clear()
	in.ownTick = 0
	if newMatch {
		in.last = known[T]{}
		clear(in.players)
	}
	in.sender.restart(in.window.match, !newMatch)
	in.makeRoom()
}

// makeRoom sizes the rings for the window's depth.
func (in *Inputs[T]) makeRoom() {
	size := in.window.depth + maxInputDelay + reportTicks
	if in.read == nil { // as on each of a server's many matches
		size = 1
	}
	in.own.grow(size)
	in.sender.sent.grow(size)
	in.receiver.reach.Store(int64(in.window.depth/2 + maxInputDelay + 2))
}

func (in *Inputs[T]) resend() { in.sender.resend() }

func (in *Inputs[T]) report() {
	in.makeRoom()
	in.receiver.report()
}

func (in *Inputs[T]) receive(from netclock.PeerID, data []byte) {
	kind, first, items := readHeader(data)
	switch fromHost := from == netclock.HostID; {
	case kind == kindReport && fromHost:
		in.sender.receive(data)
	case kind == kindInputs && !fromHost:
		in.receiver.receive(from, first, items)
	case kind == kindStats && !fromHost:
		in.receiver.receiveStats(from, items)
	}
}

type watcher = func(from netclock.PeerID, match netclock.MatchID, tick netclock.Tick, input []byte)

// SetWatcher lets a host see each input as it arrives, to pass it on before its tick. nil ends that. The input is encoded
// and not yet checked. watch runs on the link's goroutines, may get one several times, and must not keep it.
func (in *Inputs[T]) SetWatcher(watch func(from netclock.PeerID, match netclock.MatchID, tick netclock.Tick, input []byte)) {
	in.receiver.watcher.Store(&watch)
}

// Own returns this player's input for a tick: in a step, for s.Tick. A tick that has been
// read always gets the input that was sent for it; a later one gets a peek.
func (in *Inputs[T]) Own(tick netclock.Tick) Input[T] {
	if in.clock.IsHost() {
		in.readOnHost(tick)
	}
	if stored := in.own.get(tick); stored != nil {
		return *stored
	}
	if tick > in.ownTick && in.read != nil {
		return Input[T]{Value: in.read(false), View: in.view.Position}
	}
	return in.guess(tick, in.last)
}

// Newest returns the last tick that has an input of this player's, or 0. Inside read, the tick being read for is the next.
func (in *Inputs[T]) Newest() netclock.Tick { return in.ownTick }

// readOnHost reads an input in each tick that the game asks for, to run after the input delay.
func (in *Inputs[T]) readOnHost(tick netclock.Tick) {
	last := tick + netclock.Tick(in.options.InputDelay)
	if in.read == nil || tick > in.clock.Tick() || tick <= in.clock.Tick()-netclock.Tick(in.clock.Config().MaxBatch) {
		return
	}
	in.guessOwnUpTo(last - 1)
	if last > in.ownTick {
		in.last = known[T]{tick: last, value: in.read(true)}
		in.last.back = in.backFrom(last)
		in.store(in.last)
	}
}

// guessOwnUpTo fills in the ticks that no input was read for, as the host will.
func (in *Inputs[T]) guessOwnUpTo(last netclock.Tick) {
	for tick := max(in.ownTick+1, last-in.window.depth); tick <= last; tick++ {
		*in.own.put(tick) = in.guess(tick, in.last)
		in.ownTick = tick
	}
}

func (in *Inputs[T]) store(k known[T]) {
	*in.own.put(k.tick) = in.arrived(k.tick, k)
	in.ownTick = k.tick
}

// backFrom returns how long before a tick the player's view is.
func (in *Inputs[T]) backFrom(tick netclock.Tick) uint16 {
	return uint16(min(max((float64(tick)-in.view.Float())/viewUnit+0.5, 0), 1<<16-1))
}

// arrived returns a known input, as it runs in a tick.
func (in *Inputs[T]) arrived(tick netclock.Tick, k known[T]) Input[T] {
	rate := in.clock.Rate()
	seen := rate.Duration(k.tick) - rate.Duration(netclock.Tick(k.back))/(1/viewUnit)
	oldest := rate.Duration(tick) - in.window.scaled(in.options.MaxRewind)
	return Input[T]{Value: k.value, Age: rate.DurationBetween(k.tick, tick), View: rate.Position(max(seen, oldest))}
}

// guess returns what stands in for a missing input.
func (in *Inputs[T]) guess(tick netclock.Tick, last known[T]) Input[T] {
	guess := Input[T]{Missing: true, Age: max(in.clock.Rate().DurationBetween(last.tick, tick), 0), View: whole(tick)}
	if guess.Age <= late.Scaled(in.options.LetGoAfter, in.clock.Scale()) {
		guess.Value = in.codec.repeat(last.value)
	}
	return guess
}

func (in *Inputs[T]) send(now time.Duration, newest netclock.Tick) {
	in.makeRoom()
	if in.read != nil && newest > in.ownTick {
		// After a hitch, some ticks are beyond reach. A press must not be spent on one of those.
		rate := in.clock.Rate()
		reachable := min(rate.Ticks(in.clock.TimeIn(in.sender.pacer.reach()))+1, newest)
		if in.ownTick == 0 {
			reachable = max(newest, rate.Ticks(in.clock.Time())+1)
		}
		in.guessOwnUpTo(min(reachable-1, newest))
		for tick := in.ownTick + 1; tick <= newest; tick++ {
			in.readAndQueue(tick)
		}
	}
	in.sender.flush(now)
}

func (in *Inputs[T]) readAndQueue(tick netclock.Tick) {
	value := in.read(true) // first, since a Button's press sets the view
	e := in.sender.queue(tick)
	e.back = in.backFrom(tick)
	var err error
	e.data, err = value.AppendBinary(e.data[:0])
	if err == nil { // the prediction gets what the host will, should the encoding round
		value, err = in.codec.decode(e.data)
	}
	if err != nil || len(e.data) > MaxInputSize {
		panic(fmt.Sprintf("predict: an input must encode to at most %d bytes and decode again; got %d bytes, error %v", MaxInputSize, len(e.data), err))
	}
	if in.codec.hasTap(value) {
		in.sender.insist()
	}
	in.last = known[T]{tick, value, e.back}
	in.store(in.last)
}

func (in *Inputs[T]) alike(a, b netclock.Tick) bool {
	x, y := in.sender.sent.get(a), in.sender.sent.get(b)
	return x != nil && y != nil && bytes.Equal(x.data, y.data)
}
