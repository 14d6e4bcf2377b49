package predict

import "github.com/ebitempo/ebitempo/netclock"

// Snapshots holds the host's recent states, for drawing at the interpolated time.
// Their arrival is what the loop's delay adapts to. They are kept as a [History] keeps its states.
// It belongs to the game's goroutine.
type Snapshots[T any] struct {
	history *History[T]
	accept  func(netclock.Tick) bool
}

// NewSnapshots returns an empty buffer.
func NewSnapshots[T any](loop *Loop) *Snapshots[T] {
	var zero T
	return &Snapshots[T]{NewHistory(loop, zero), loop.acceptSnapshot}
}

// Add stores the snapshot of a tick; they may come in any order. On a client it returns
// false, and stores nothing, where [Loop.Restore] would, and for a tick that the host cannot have reached.
func (s *Snapshots[T]) Add(tick netclock.Tick, snapshot T) bool {
	if !s.accept(tick) {
		return false
	}
	s.history.Set(tick, snapshot)
	return true
}

// Between returns the snapshots to blend at a position, as [History.Between] does. With
// nothing new to draw, ok is false and both are the newest, or else the zero T.
func (s *Snapshots[T]) Between(p netclock.Position) (from, to T, factor float64, ok bool) {
	return s.history.Between(p)
}
