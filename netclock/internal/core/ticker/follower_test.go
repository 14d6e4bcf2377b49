package ticker

import (
	"math"
	"testing"
	"time"
)

func TestTheGamesSpeedStaysWithinMaxStretch(t *testing.T) {
	for name, c := range map[string]struct {
		offset         time.Duration
		drift, stretch float64
	}{
		"in step":         {0, 0, 1},
		"drifting":        {0, 100e-6, 1.0001},
		"a trace behind":  {50 * time.Microsecond, 0, 1.0001},
		"within noise":    {2 * ms, 0, 1.00035},
		"behind":          {82 * ms, 0, 1.10035},
		"ahead":           {-82 * ms, 0, 0.89965},
		"far behind":      {time.Hour, 0.1, 1.25},
		"far ahead":       {-time.Hour, 0.1, 0.8},
		"a racing host":   {0, 5, 1.25},
		"a crawling host": {1, -5, 0.8},
	} {
		var f Follower
		f.Follow(0, c.offset, c.drift, 1.25)
		want(t, name, math.Round(f.Stretch()*1e6)/1e6, c.stretch)
		want(t, name+", 100 ms on", f.At(100*ms).Round(time.Microsecond), time.Duration(c.stretch*1e8).Round(time.Microsecond))
	}
}

func TestALongFrameDoesNotOvershootTheReference(t *testing.T) {
	var f Follower
	f.Follow(0, 100*ms, 0, 1.25)
	want(t, "time", f.At(time.Minute), time.Minute+100*ms)
}

func TestALocalClockThatGoesBackDoesNotTakeTheGameAlong(t *testing.T) {
	var f Follower
	f.Reset(time.Second, time.Hour)
	want(t, "time", f.At(0), time.Hour)
}
