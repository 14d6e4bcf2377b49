package netplay

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/plain"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// A client may send commandRate commands a second, in bursts of commandBurst.
	commandRate, commandBurst = 30, 64
	// maxWaitingCommands is how many of one client's commands may wait for a tick.
	maxWaitingCommands = 256
	// maxCommandBytes is the most that run in one tick. The others wait for the next.
	maxCommandBytes, commandOverhead = 64 << 10, 16
)

// Command sends the host a plain value of any type, such as a purchase or a chat line. It runs once, in one tick,
// where Step gets it from [Commands]; it is not predicted. It waits through a pause, a lobby or a reconnection.
//
// It fails with ErrType, or with netclock's ErrNotStarted, ErrTooLarge (past 4 KiB) or ErrQueueFull (past 30 a second, or 256 waiting).
func Command[C, W, I any](g *Game[W, I], command C) error {
	record, err := newRecord(Nobody, &command)
	if err != nil {
		return err
	}
	if g.server != nil {
		return g.server.ownCommands.add(record)
	}
	if g.client.conn == nil {
		return netclock.ErrNotStarted
	}
	return g.client.commands.send(g.client.conn, record, g.client.now())
}

// Commands gives Step this tick's commands of one type, with who sent each: a player, a spectator, or
// Nobody for a dedicated server. They come from the network, so check what they ask for.
func Commands[C, I any](t Turn[I]) iter.Seq2[PlayerID, C] {
	return func(yield func(PlayerID, C) bool) {
		for _, record := range t.commands {
			var command C
			isWanted := record.Type == plain.NameHash[C]() && plain.Decode(record.Data, &command) == nil
			if isWanted && !yield(PlayerID(record.Owner), command) {
				return
			}
		}
	}
}

func errTooManyCommands(kind error) error {
	return fmt.Errorf("%w: more than %d commands a second, or %d waiting", kind, commandRate, maxWaitingCommands)
}

// A commandQueue holds the commands of one sender that have not run. They are numbered from 1.
type commandQueue struct {
	waiting []wire.Record
	ran     uint64
}

func (q *commandQueue) last() uint64 { return q.ran + uint64(len(q.waiting)) }

func (q *commandQueue) add(command wire.Record) error {
	if len(q.waiting) == maxWaitingCommands {
		return errTooManyCommands(netclock.ErrQueueFull)
	}
	q.waiting = append(q.waiting, command)
	return nil
}

// dropUpTo forgets the commands up to a number.
func (q *commandQueue) dropUpTo(ran uint64) {
	ran = min(max(ran, q.ran), q.last())
	q.waiting = slices.Delete(q.waiting, 0, int(ran-q.ran))
	q.ran = ran
}

// A commandSender is a client's side.
type commandSender struct {
	commandQueue
	limit *rate.Limiter
	open  bool // the host has been sent all that wait
}

func newCommandSender() commandSender {
	return commandSender{limit: rate.NewLimiter(commandRate, commandBurst)}
}

func (s *commandSender) send(conn netclock.Conn, command wire.Record, now time.Time) error {
	if len(s.waiting) == maxWaitingCommands || !s.limit.AllowN(now, 1) {
		return errTooManyCommands(netclock.ErrQueueFull)
	}
	if s.open {
		// After any other error the link is gone, and resend follows its return.
		if err := sendCommand(conn, s.last()+1, command); errors.Is(err, netclock.ErrQueueFull) {
			return err
		}
	}
	return s.add(command)
}

// resend follows each hello, and so finds the link's queue empty.
func (s *commandSender) resend(conn netclock.Conn) {
	s.open = true
	for i, command := range s.waiting {
		_ = sendCommand(conn, s.ran+uint64(i)+1, command)
	}
}

func sendCommand(conn netclock.Conn, number uint64, command wire.Record) error {
	return conn.SendReliable(netclock.HostID, command.Append(binary.AppendUvarint(wire.Begin(nil, wire.Command), number)))
}

// A commandReceiver is the host's side of one client.
type commandReceiver struct {
	commandQueue
	limit *rate.Limiter
}

// newCommandReceiver allows for all that a link may have held up.
func newCommandReceiver() commandReceiver {
	return commandReceiver{limit: rate.NewLimiter(2*commandRate, maxWaitingCommands+commandBurst)}
}

// take queues a command, unless it is a repeat after a reconnection.
func (c *commandReceiver) take(r *wire.Reader, from PlayerID, now time.Time) error {
	number, command := r.Uvarint(), r.Record()
	if r.Err() != nil || number <= c.last() {
		return r.Err()
	}
	if len(c.waiting) == maxWaitingCommands || !c.limit.AllowN(now, 1) {
		return errTooManyCommands(netclock.ErrLimit)
	}
	if len(c.waiting) == 0 { // an earlier host may have run some
		c.ran = number - 1
	}
	command.Owner = uint32(from)
	return c.add(command)
}

// takeCommands takes one from each queue in turn, so that a tick which cannot hold all is shared fairly.
func takeCommands(queues []*commandQueue) (commands []wire.Record) {
	for size := 0; len(queues) > 0; {
		for _, q := range queues {
			size += commandOverhead + len(q.waiting[0].Data)
			if size > maxCommandBytes {
				return commands
			}
			commands = append(commands, q.waiting[0])
			q.dropUpTo(q.ran + 1)
		}
		queues = slices.DeleteFunc(queues, func(q *commandQueue) bool { return len(q.waiting) == 0 })
	}
	return commands
}
