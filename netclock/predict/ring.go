package predict

import "github.com/ebitempo/ebitempo/netclock"

// A ring keeps one value for each tick of a moving window.
type ring[T any] struct{ slots []slot[T] }

type slot[T any] struct {
	tick  netclock.Tick
	used  bool
	value T
}

func (r *ring[T]) size() netclock.Tick { return netclock.Tick(len(r.slots)) }

// grow makes room for at least size ticks. Call it before get and put.
func (r *ring[T]) grow(size netclock.Tick) {
	if size <= r.size() {
		return
	}
	old := r.slots
	r.slots = make([]slot[T], max(size, 2*r.size()))
	for _, s := range old {
		if place := r.slot(s.tick); s.used && (!place.used || place.tick < s.tick) {
			*place = s
		}
	}
}

// clear forgets every tick. Buffers inside the values are kept for reuse.
func (r *ring[T]) clear() {
	for i := range r.slots {
		r.slots[i].used = false
	}
}

func (r *ring[T]) slot(tick netclock.Tick) *slot[T] {
	size := r.size()
	return &r.slots[(tick%size+size)%size]
}

// get returns nil for a tick that the ring does not hold.
func (r *ring[T]) get(tick netclock.Tick) *T {
	if s := r.slot(tick); s.used && s.tick == tick {
		return &s.value
	}
	return nil
}

// put returns the tick's value to fill in. It still holds whatever the slot held before.
func (r *ring[T]) put(tick netclock.Tick) *T {
	s := r.slot(tick)
	s.tick, s.used = tick, true
	return &s.value
}
