package budget_test

import (
	"errors"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock/budget"
)

// history returns TimeAt in ms for the frames from first to last, with -1 where it is false.
func history(b *budget.Budget[string], first, last budget.FrameNumber) string {
	var times []int64
	for n := first; n <= last; n++ {
		at, ok := b.TimeAt(n)
		if !ok {
			at = -ms
		}
		times = append(times, at.Milliseconds())
	}
	return fmt.Sprint(times)
}

func TestAnIncrementCrossesAGapThatTakesNoTime(t *testing.T) {
	b := newBudget(t, nil)
	expect(t, turn(t, b, 100, [2]int{0, 10}, [2]int{2, 10}, [2]int{5, 7}), "[0] 1 10 90")
	must(t, b.IncrementProcessedAt(20*ms, 4))
	expect(t, history(b, 0, 6), "[0 10 10 10 10 30 -1]")
	expect(t, turn(t, b, 0, [2]int{1, 10}, [2]int{4, 10}), "[5] 6 37 63")

	must(t, b.SetProcessed(0, 0))
	expect(t, turn(t, b, 0)+fmt.Sprint(" ", b.GivenUp()), "[0 5] 6 17 83 0")
}

func TestAGapOfAnyLengthLeavesAWindowOfHistory(t *testing.T) {
	for _, far := range []budget.FrameNumber{4, 7, 8, 1000, 1 << 62} {
		b := newBudget(t, &budget.Options{Window: 3})
		turn(t, b, 100, [2]int{0, 10}, [2]int{2, 10})
		must(t, b.IncrementProcessedAt(5*ms, far))
		expect(t, history(b, far-3, far+2), "[-1 10 10 10 15 -1]")
		must(t, b.Add(frame{Number: far + 1, Duration: ms}))
		expect(t, turn(t, b, 0), fmt.Sprintf("[%d] %d 16 84", far+1, far+2))
	}
}

func TestAMoveTakesUpASavedAccount(t *testing.T) {
	b := newBudget(t, nil)
	must(t, b.MoveProcessed(80*time.Second, 5000))
	expect(t, turn(t, b, 0, [2]int{4999, 16}, [2]int{5000, 16}), "[] 5000 80000 0")
	expect(t, turn(t, b, 20), "[5000] 5001 80016 4")
	expect(t, turn(t, b, 1e6), "[] 5001 80016 500")
}

func TestAMoveGoesBackAndForthOverFramesThatHaveRun(t *testing.T) {
	b := newBudget(t, nil)
	turn(t, b, 50, [2]int{0, 10}, [2]int{1, 10}, [2]int{2, 10})
	must(t, b.MoveProcessed(0, 0))
	must(t, b.MoveProcessed(20*ms, 2))
	expect(t, turn(t, b, 0), "[2] 3 30 20")
	must(t, b.MoveProcessed(0, 0))
	expect(t, turn(t, b, 0), "[0 1 2] 3 30 20")
}

func TestTheFrameAfterAMoveGetsItsOwnWait(t *testing.T) {
	b := newBudget(t, nil)
	turn(t, b, 249)
	must(t, b.MoveProcessed(0, 10))
	expect(t, turn(t, b, 249, [2]int{11, 10}), "[] 10 0 498")
	expect(t, turn(t, b, 1), "[11] 12 10 489")
}

func TestAStepMaySkipFrames(t *testing.T) {
	b := newBudget(t, nil)
	b.Grant(100 * ms)
	for n := range budget.FrameNumber(7) {
		must(t, b.Add(frame{Number: n, Duration: 10 * ms}))
	}
	var ran []budget.FrameNumber
	b.Run(func(f frame) {
		ran = append(ran, f.Number)
		switch f.Number {
		case 0:
			must(t, b.IncrementProcessedAt(ms, 2))
		case 3:
			must(t, b.MoveProcessed(50*ms, 6))
		}
	})
	expect(t, fmt.Sprint(ran, b.Processed()), "[0 3 6] 60ms")
}

func TestAnImpossibleIncrementOrMoveChangesNothing(t *testing.T) {
	b := newBudget(t, &budget.Options{Window: 2})
	turn(t, b, 50, [2]int{0, 10}, [2]int{1, 10})
	turn(t, b, 0, [2]int{2, 10})
	for name, c := range map[string]struct{ got, want error }{
		"a frame that has run": {b.IncrementProcessedAt(ms, 2), budget.ErrFrame},
		"the last frame":       {b.IncrementProcessedAt(ms, math.MaxInt64), budget.ErrFrame},
		"a negative charge":    {b.IncrementProcessedAt(-1, 9), budget.ErrDuration},
		"more than remains":    {b.IncrementProcessedAt(21*ms, 9), budget.ErrDuration},
		"a forgotten frame":    {b.MoveProcessed(time.Hour, 0), budget.ErrFrame},
		"a move to the last":   {b.MoveProcessed(0, math.MaxInt64), budget.ErrFrame},
		"a negative time":      {b.MoveProcessed(-1, 9), budget.ErrDuration},
		"the end of time":      {b.MoveProcessed(math.MaxInt64, 9), budget.ErrDuration},
	} {
		if !errors.Is(c.got, c.want) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
	expect(t, turn(t, b, 0), "[] 3 30 20")
}
