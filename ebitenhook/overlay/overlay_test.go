package overlay

import (
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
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
