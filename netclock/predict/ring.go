package predict

import "github.com/ebitempo/ebitempo/netclock"

// A ring keeps one value for each tick of a moving window, in constant memory.
type ring[T any] struct{ slots []slot[T] }

type slot[T any] struct {
	tick  netclock.Tick
	used  bool
	value T
}

// reset forgets every tick, and makes room for size. Buffers inside the values are kept for reuse.
func (r *ring[T]) reset(size netclock.Tick) {
	if len(r.slots) != int(size) {
		r.slots = make([]slot[T], size)
	}
	for i := range r.slots {
		r.slots[i].used = false
	}
}

func (r *ring[T]) slot(tick netclock.Tick) *slot[T] {
	size := netclock.Tick(len(r.slots))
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
