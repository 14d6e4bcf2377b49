package seats

import (
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// A client may send commandRate commands a second, in bursts of commandBurst.
	commandRate, commandBurst = 30, 64
	// One sender's commands that wait are at most maxWaiting, which is over two minutes' worth, and maxWaitingBytes.
	maxWaiting, maxWaitingBytes = 4096, 2 << 20
	// A tick runs at most commandBurst of one sender's, and of all senders' maxPerTick and maxTickBytes. The others wait for the next.
	maxPerTick, maxTickBytes, commandOverhead = 1024, 64 << 10, 16
	// Where commands go on to every peer, one client's run at relayedRate bytes a second, so that it cannot fill another's link.
	relayedRate = 16 << 10
	// Where the host can change, a client keeps its last maxDone that have run, up to maxDoneBytes, since their ticks may be lost with the host.
	maxDone, maxDoneBytes = 1024, 256 << 10
)

// Inputs says how far a player's inputs have been read.
type Inputs struct {
	Last    wire.Moment
	LastTap netclock.Tick // of the newest with a tap, in that match, or 0
}

type command struct {
	wire.Record
	after Inputs // those that were read before it
}

func errTooManyCommands(kind error) error {
	return fmt.Errorf("%w: more than %d commands a second, or %d or %d MiB waiting", kind, commandRate, maxWaiting, maxWaitingBytes>>20)
}

// A queue holds the commands of one sender that have not run. They are numbered from 1.
type queue struct {
	waiting []command
	bytes   int
	ran     uint64
}

func (q *queue) last() uint64 { return q.ran + uint64(len(q.waiting)) }

func (q *queue) hasRoom(c wire.Record) bool {
	return len(q.waiting) < maxWaiting && q.bytes+len(c.Data) <= maxWaitingBytes
}

func (q *queue) add(c command) { q.waiting, q.bytes = append(q.waiting, c), q.bytes+len(c.Data) }

// dropThrough forgets the commands up to a number.
func (q *queue) dropThrough(ran uint64) {
	for ; q.ran < ran && len(q.waiting) > 0; q.ran++ {
		q.bytes -= len(q.waiting[0].Data)
		q.waiting[0] = command{}
		q.waiting = q.waiting[1:]
	}
}

// Outgoing is a client's commands, until the host says that they have run.
type Outgoing struct {
	queue
	limit, said *rate.Limiter
	// KeepsDone is for where the host can change.
	KeepsDone bool
	done      queue
	mostRan   uint64
}

// NewOutgoing returns an empty one.
func NewOutgoing() Outgoing {
	return Outgoing{limit: rate.NewLimiter(commandRate, commandBurst), said: rate.NewLimiter(relayedRate, saidBurst)}
}

// Awaited returns the number of the last command that waits, or 0.
func (o *Outgoing) Awaited() uint64 {
	if len(o.waiting) == 0 {
		return 0
	}
	return o.last()
}

// Add keeps a command, and returns its message.
func (o *Outgoing) Add(record wire.Record, after Inputs, now time.Time) (message []byte, err error) {
	if !o.hasRoom(record) || !o.limit.AllowN(now, 1) {
		return nil, errTooManyCommands(netclock.ErrQueueFull)
	}
	o.add(command{record, after})
	return o.encode(len(o.waiting) - 1), nil
}

// Resend sends all that wait.
func (o *Outgoing) Resend(out *wire.Outbox) {
	for i := range o.waiting {
		out.Add(netclock.HostID, wire.Reliable, o.encode(i))
	}
}

// Acknowledge takes the host's word of which have run.
func (o *Outgoing) Acknowledge(ran uint64) {
	for i := uint64(0); o.KeepsDone && o.ran+i < min(ran, o.last()); i++ {
		o.done.add(o.waiting[i])
	}
	for len(o.done.waiting) > maxDone || o.done.bytes > maxDoneBytes {
		o.done.dropThrough(o.done.ran + 1)
	}
	o.dropThrough(ran)
	o.mostRan = max(o.mostRan, o.ran)
}

// IsRewound reports whether a command that has run waits to run again.
func (o *Outgoing) IsRewound() bool { return o.ran < o.mostRan }

// Rewind has the commands after a number wait again, as far as it has kept them.
func (o *Outgoing) Rewind(ran uint64) {
	for ; o.ran > ran && len(o.done.waiting) > 0; o.ran-- {
		last := len(o.done.waiting) - 1
		c := o.done.waiting[last]
		o.done.waiting, o.done.bytes = o.done.waiting[:last], o.done.bytes-len(c.Data)
		o.waiting, o.bytes = slices.Insert(o.waiting, 0, c), o.bytes+len(c.Data)
	}
}

// ForgetDone is for a host that has nothing to do with the last.
func (o *Outgoing) ForgetDone() { o.done = queue{} }

func (o *Outgoing) encode(index int) []byte {
	c := &o.waiting[index]
	b := binary.AppendUvarint(wire.Begin(wire.Command), o.ran+uint64(index)+1)
	return c.Append(binary.AppendUvarint(c.after.Last.Append(b), uint64(c.after.LastTap)))
}

// incoming is the host's side of one seat's commands.
type incoming struct {
	queue
	base  uint64 // the commands of earlier sessions, after which those of this one count from 1
	limit *rate.Limiter
	pace  *rate.Limiter // of their bytes; nil unless they are relayed
}

// newIncoming allows for all that a link may have held up.
func newIncoming(areRelayed bool) incoming {
	in := incoming{limit: rate.NewLimiter(2*commandRate, maxWaiting+commandBurst)}
	if areRelayed {
		in.pace = rate.NewLimiter(relayedRate, maxTickBytes)
	}
	return in
}

// renumber is for a new session. What has come from the last still runs.
func (in *incoming) renumber() { in.base = in.last() }

// resume is for a new host, with the number in its session of the last command that has run. Below 0, an earlier session's were still to run.
func (in *incoming) resume(ran int64) { in.ran, in.base = uint64(max(ran, 0)), uint64(max(-ran, 0)) }

// take queues a command, unless it is a repeat after a reconnection. No input has been read for a tick past horizon.
func (in *incoming) take(r *wire.Reader, from wire.Seat, horizon netclock.Tick, now time.Time) error {
	number := in.base + uint64(r.Tick())
	c := command{after: Inputs{r.Moment(), min(r.Tick(), horizon)}}
	c.Record = r.Record(wire.MaxCommandSize)
	if r.Err() != nil || number <= in.last() {
		return r.Err()
	}
	if !in.hasRoom(c.Record) || !in.limit.AllowN(now, 1) {
		return errTooManyCommands(netclock.ErrLimit)
	}
	if len(in.waiting) == 0 { // an earlier host may have run some
		in.ran = number - 1
	}
	c.Owner, c.after.Last.Tick = from, min(c.after.Last.Tick, horizon)
	in.add(c)
	return nil
}

// A turnTaker is a queue, and how many of its commands may run in this tick.
type turnTaker struct {
	*queue
	ready int
	pace  *rate.Limiter // may be nil
}

// readyAt counts the commands that come after their inputs in a tick. Every tap up to settled has run, or never will.
func (q *queue) readyAt(tick wire.Moment, settled netclock.Tick) (ready int) {
	for _, c := range q.waiting[:min(len(q.waiting), commandBurst)] {
		if c.after.Last.Match == tick.Match && (c.after.Last.Tick >= tick.Tick || c.after.LastTap > settled) {
			break
		}
		ready++
	}
	return ready
}

// takeInTurns takes one from each queue in turn, so that a tick which cannot hold all is shared fairly.
func takeInTurns(queues []turnTaker, now time.Time) (commands []wire.Record) {
	for size := 0; len(queues) > 0; {
		queues = slices.DeleteFunc(queues, func(q turnTaker) bool { return q.ready == 0 })
		for i := range queues {
			q := &queues[i]
			cost := commandOverhead + len(q.waiting[0].Data)
			if size+cost > maxTickBytes || len(commands) == maxPerTick {
				return commands
			}
			if q.pace != nil && !q.pace.AllowN(now, cost) {
				q.ready = 0
				continue
			}
			size += cost
			commands = append(commands, q.waiting[0].Record)
			q.dropThrough(q.ran + 1)
			q.ready--
		}
	}
	return commands
}
