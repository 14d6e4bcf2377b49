package inputsync

import (
	"encoding/binary"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// maxTurnSize is above any that a host makes.
	maxTurnSize = 128 << 10
	// Host and clients keep the turns of logLength, up to logBytes, for one who must run them again.
	logLength, logBytes = time.Minute, 8 << 20
)

// expected is the turn in which nothing happens. It travels as no bytes.
var expected = []byte{0}

// A turnLog is the confirmed turns of consecutive ticks, encoded.
type turnLog struct {
	before netclock.Tick // its first
	turns  [][]byte
	bytes  int
}

// newLog returns an empty log that goes on after a tick.
func newLog(after netclock.Tick) turnLog { return turnLog{before: after} }

// Last returns the tick of its newest turn.
func (l *turnLog) Last() netclock.Tick { return l.before + netclock.Tick(len(l.turns)) }

// Continues reports whether it has every turn after a tick.
func (l *turnLog) Continues(tick netclock.Tick) bool { return l.before <= tick && tick <= l.Last() }

// Size returns the bytes that it holds.
func (l *turnLog) Size() int { return l.bytes }

// At returns a tick's turn, or nil.
func (l *turnLog) At(tick netclock.Tick) []byte {
	if tick <= l.before || tick > l.Last() {
		return nil
	}
	return l.turns[tick-l.before-1]
}

func cost(turn []byte) int { return len(turn) + 32 }

// Add keeps the next turn.
func (l *turnLog) Add(turn []byte) {
	l.turns = append(l.turns, turn)
	l.bytes += cost(turn)
}

// Trim forgets the oldest turns beyond a number of them or of bytes, but none after a tick.
func (l *turnLog) Trim(turns netclock.Tick, bytes int, through netclock.Tick) {
	for l.before < min(through, l.Last()) && (l.Last()-l.before > turns || l.bytes > bytes) {
		l.bytes -= cost(l.turns[0])
		l.turns[0] = nil
		l.turns = l.turns[1:]
		l.before++
	}
}

// Fitting returns the last tick up to which the turns after another fit in room bytes.
func (l *turnLog) Fitting(after netclock.Tick, room int) netclock.Tick {
	for ; after < l.Last(); after++ {
		room -= len(l.At(after+1)) + 2
		if room < 0 {
			break
		}
	}
	return after
}

// Append adds the turns after one tick, up to another. The reader must know the tick near.
func (l *turnLog) Append(b []byte, after, last, near netclock.Tick) []byte {
	if last == near {
		b = binary.AppendUvarint(b, 2*uint64(last-after))
	} else {
		b = wire.AppendTickNear(binary.AppendUvarint(b, 2*uint64(last-after)+1), last, near)
	}
	for tick := after + 1; tick <= last; tick++ {
		if turn := l.At(tick); string(turn) == string(expected) {
			b = append(b, 0)
		} else {
			b = wire.AppendBytes(b, turn)
		}
	}
	return b
}

// readHead returns the tick before the first of Append's turns, and their count.
func readHead(r *wire.Reader, near netclock.Tick) (after netclock.Tick, count int) {
	code := r.Count(2 * len(r.Rest))
	if code%2 == 1 {
		near = r.TickNear(near)
	}
	return near - netclock.Tick(code/2), code / 2
}

// turnsFollow returns the tick before the turns of a reliable message.
func turnsFollow(r wire.Reader) netclock.Tick {
	after, _ := readHead(&r, 0)
	return after
}

// Read keeps those of Append's turns that come next, without copying them. It reports whether there were any at all.
func (l *turnLog) Read(r *wire.Reader, near netclock.Tick) (isAny bool) {
	tick, count := readHead(r, near)
	for range count {
		tick++
		turn := r.Bytes(maxTurnSize)
		if len(turn) == 0 {
			turn = expected
		}
		if r.Err() == nil && tick == l.Last()+1 {
			l.Add(turn)
		}
	}
	return count > 0
}
