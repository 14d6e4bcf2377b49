package overlay

import (
	"slices"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

func TestItMarksAJumpScrollsItAwayAndCostsNothingHidden(t *testing.T) {
	now := time.Now()
	clock, _ := netclock.New(netclock.Config{Now: func() time.Time { return now }, SuppressOfflineWarning: true})
	if err := clock.Start(netclock.Offline()); err != nil {
		t.Fatal(err)
	}
	defer clock.Stop()
	o := New(clock, nil)
	frame := func(d time.Duration) (r report, jumpAt int) {
		now = now.Add(d)
		clock.Advance()
		r = o.sample()
		for i, c := range o.oldestFirst {
			if c.jumped {
				jumpAt = i
			}
		}
		return r, jumpAt
	}
	frame(0)
	if r, _ := frame(110 * time.Millisecond); r.lines[0] != "tick 3  factor 0.30" || r.captions[ticksPerFrame] != "ticks per frame 3" || r.captions[lead] != "" {
		t.Errorf("%q", r)
	}
	_, at := frame(3 * time.Second)
	if _, later := frame(10 * columnTime); at != columns-1 || later != at-10 {
		t.Errorf("the mark is at %d, then %d", at, later)
	}

	o.Extra = func() (float64, string) { return 7, "rollbacks" }
	if r, _ := frame(0); r.captions[extra] != "rollbacks" || o.history[o.newest].values[extra] != 7 {
		t.Errorf("the game's own graph: %q", r)
	}

	o.Hidden = true
	allocations := testing.AllocsPerRun(10, func() {
		o.Draw(nil)
		now = now.Add(time.Second)
		clock.Advance()
	})
	if allocations != 0 || o.pending != (column{}) {
		t.Errorf("hidden, it made %v allocations and noted %v", allocations, o.pending)
	}
}

func TestPredictionsCountsFitTheirLines(t *testing.T) {
	lines := describe(predict.Stats{
		Inputs: 1000, LateInputs: 120, LostInputs: 105, Frames: 200, StarvedFrames: 50, ReplayedTicks: 2500, SnapshotsTooOld: 7,
		Compared: 10, Mispredicted: 10, MispredictedWithoutInput: 10, MeanError: 12.34, WorstError: 456,
	})
	want := []string{
		"inputs late 12.0%, lost 10.5%", "starved 25.0%, replays 12.5", "refused 7 old, 0 new", "wrong 100.0%, no input in 100%", "by 12.3, at worst 456",
	}
	if !slices.Equal(lines, want) || slices.ContainsFunc(lines, func(line string) bool { return len(line) > widthInLetters }) {
		t.Errorf("%q", lines)
	}
}
