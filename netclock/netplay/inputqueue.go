package netplay

import (
	"encoding/binary"
	"iter"
	"slices"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

// maxQueuedInputs bounds an inputQueue.
const maxQueuedInputs = 4096

// An inputQueue is one player's inputs for consecutive ticks that are not yet confirmed.
type inputQueue[I any] struct {
	last   netclock.Tick // stays when the inputs are dropped
	inputs []queuedInput[I]
}

type queuedInput[I any] struct {
	input[I]
	missing bool
}

func (q *inputQueue[I]) first() netclock.Tick { return q.last + 1 - netclock.Tick(len(q.inputs)) }

func (q *inputQueue[I]) at(tick netclock.Tick) (in queuedInput[I], found bool) {
	if tick < q.first() || tick > q.last {
		return in, false
	}
	return q.inputs[tick-q.first()], true
}

// add forgets the older inputs unless the tick follows them.
func (q *inputQueue[I]) add(tick netclock.Tick, in queuedInput[I]) {
	if tick != q.last+1 {
		q.inputs = q.inputs[:0]
	}
	q.dropThrough(tick - maxQueuedInputs)
	q.last, q.inputs = tick, append(q.inputs, in)
}

func (q *inputQueue[I]) dropThrough(tick netclock.Tick) {
	count := min(max(tick+1-q.first(), 0), netclock.Tick(len(q.inputs)))
	q.inputs = slices.Delete(q.inputs, 0, int(count))
}

func (in *queuedInput[I]) repeats(before *queuedInput[I]) bool {
	return in.encoded == before.encoded && in.missing == before.missing
}

// appendRun adds the inputs after a tick, or the newest of them that fit in room bytes.
func (q *inputQueue[I]) appendRun(b []byte, after netclock.Tick, room int) []byte {
	const head = 2*binary.MaxVarintLen64 + predict.MaxInputSize
	run := q.inputs[min(max(after+1-q.first(), 0), netclock.Tick(len(q.inputs))):]
	for i, size := len(run)-1, head; i > 0; i-- {
		size++
		if !run[i].repeats(&run[i-1]) {
			size += 1 + len(run[i].encoded)
		}
		if size > room {
			run = run[i:]
			break
		}
	}
	b = binary.AppendUvarint(b, uint64(q.last))
	b = binary.AppendUvarint(b, uint64(len(run)))
	for i := range run {
		if i > 0 && run[i].repeats(&run[i-1]) {
			b = append(b, 0)
			continue
		}
		code := 1 + 2*uint64(len(run[i].encoded))
		if run[i].missing {
			code++
		}
		b = append(binary.AppendUvarint(b, code), run[i].encoded...)
	}
	return b
}

// readRun gives those of appendRun's inputs that are after one tick and not after another.
func readRun[I any](r *wire.Reader, after, through netclock.Tick) iter.Seq2[netclock.Tick, queuedInput[I]] {
	return func(yield func(netclock.Tick, queuedInput[I]) bool) {
		last, count := r.Tick(), netclock.Tick(r.Count(len(r.Rest)))
		var in queuedInput[I]
		var data []byte
		for tick := last - count + 1; tick <= last; tick++ {
			if code := r.Count(2*predict.MaxInputSize + 2); code > 0 {
				data, in.missing = r.Take(uint64(code-1)/2), code%2 == 0
			}
			if tick <= after || tick > through {
				continue
			}
			if string(data) != in.encoded {
				in.input = input[I]{}
				r.Require(in.UnmarshalBinary(data) == nil)
			}
			if r.Err() != nil || !yield(tick, in) {
				return
			}
		}
	}
}
