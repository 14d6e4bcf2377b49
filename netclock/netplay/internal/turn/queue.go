package turn

import (
	"encoding/binary"
	"iter"
	"slices"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// MaxQueued bounds a Queue.
const MaxQueued = 4096

// A Queue is one player's actions for consecutive ticks that are not yet confirmed.
type Queue[I any] struct {
	Last    netclock.Tick // stays when the actions are dropped
	actions []Action[I]
}

func (q *Queue[I]) first() netclock.Tick { return q.Last + 1 - netclock.Tick(len(q.actions)) }

// IsEmpty reports whether it holds no action.
func (q *Queue[I]) IsEmpty() bool { return len(q.actions) == 0 }

// At returns a tick's action, if it has that.
func (q *Queue[I]) At(tick netclock.Tick) (a Action[I], found bool) {
	if tick < q.first() || tick > q.Last {
		return a, false
	}
	return q.actions[tick-q.first()], true
}

// Add forgets the older actions unless the tick follows them.
func (q *Queue[I]) Add(tick netclock.Tick, a Action[I]) {
	if tick != q.Last+1 {
		q.actions = q.actions[:0]
	}
	q.DropThrough(tick - MaxQueued)
	q.Last, q.actions = tick, append(q.actions, a)
}

// GoesOnFrom reports whether all of its actions are what is expected after another.
func (q *Queue[I]) GoesOnFrom(last *Action[I]) bool {
	for i := range q.actions {
		if a := &q.actions[i]; a.Data != last.Repeat().Data || a.Missing != last.Missing {
			return false
		}
		last = &q.actions[i]
	}
	return true
}

// DropThrough forgets the actions up to a tick.
func (q *Queue[I]) DropThrough(tick netclock.Tick) {
	count := min(max(tick+1-q.first(), 0), netclock.Tick(len(q.actions)))
	q.actions = slices.Delete(q.actions, 0, int(count))
}

// AppendRun adds the actions after a tick, or the newest of them that fit in room bytes. The reader must know the tick near.
func (q *Queue[I]) AppendRun(b []byte, after, near netclock.Tick, room int) []byte {
	const head = 2*binary.MaxVarintLen64 + 2
	run := q.actions[min(max(after+1-q.first(), 0), netclock.Tick(len(q.actions))):]
	for i, size := len(run)-1, head; i > 0; i-- {
		size++
		if !run[i].Equal(&run[i-1]) {
			size += 1 + len(run[i].Data)
		}
		if size+len(run[i-1].Data) > room { // the first is always written out
			run = run[i:]
			break
		}
	}
	b = wire.AppendTickNear(b, q.Last, near)
	b = binary.AppendUvarint(b, uint64(len(run)))
	for i := range run {
		if i > 0 && run[i].Equal(&run[i-1]) {
			b = append(b, 0)
			continue
		}
		code := 1 + 2*uint64(len(run[i].Data))
		if run[i].Missing {
			code++
		}
		b = append(binary.AppendUvarint(b, code), run[i].Data...)
	}
	return b
}

// ReadRun gives those of AppendRun's actions that are after one tick and not after another.
func ReadRun[I any](r *wire.Reader, near, after, through netclock.Tick) iter.Seq2[netclock.Tick, Action[I]] {
	return func(yield func(netclock.Tick, Action[I]) bool) {
		last, count := r.TickNear(near), netclock.Tick(r.Count(len(r.Rest)))
		var a Action[I]
		var data []byte
		for tick := last - count + 1; tick <= last; tick++ {
			if code := r.Count(2*MaxPartySize + 2); code > 0 {
				data, a.Missing = r.Take(uint64(code-1)/2), code%2 == 0
			}
			if tick <= after || tick > through {
				continue
			}
			if string(data) != a.Data {
				a.Input = Input[I]{}
				r.Decoded(a.UnmarshalBinary(data))
			}
			if r.Err() != nil || !yield(tick, a) {
				return
			}
		}
	}
}
