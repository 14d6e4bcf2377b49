//go:build !race

package picture_test

import "testing"

// The race detector makes a sync.Pool drop what it is given.
func TestDrawingSlicesMakesNoGarbage(t *testing.T) {
	f, other := newFilm(t, flight(0, 0, 0)), flight(0, 5, 5)
	ticks := 1.0
	frame := func() {
		ticks += 0.4
		f.worlds, other = other, f.worlds
		f.at(ticks)
	}
	for range 20 {
		frame()
	}
	if allocations := testing.AllocsPerRun(100, frame); allocations > 0 {
		t.Errorf("%v allocations in a frame", allocations)
	}
}
