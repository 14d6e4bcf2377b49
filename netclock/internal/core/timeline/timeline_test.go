package timeline

import (
	"math"
	"testing"
	"time"
)

const s = time.Second

func want[T comparable](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Errorf("%s: got %+v, want %+v", what, got, wanted)
	}
}

// match runs from 10 s, at double speed from 12 s, and pauses from 13 s, a second short of where it stops.
func match() *Timeline {
	return &Timeline{Version: 1, Rate: 30, Segments: []Segment{{10 * s, 0, 1}, {12 * s, 2 * s, 2}, {13 * s, 5 * s, 0}}}
}

func steady(scale float64) *Timeline { return &Timeline{Segments: []Segment{{Scale: scale}}} }

func TestTheTimeAndTheSpeedFollowTheSegments(t *testing.T) {
	for _, c := range []Segment{{0, 0, 1}, {11 * s, s, 1}, {12*s + s/2, 3 * s, 2}, {13 * s, 5 * s, 0}, {99 * s, 5 * s, 0}} {
		want(t, "time", match().At(c.Start), c.Sim)
		want(t, "speed", match().ScaleAt(c.Start), c.Scale)
	}
}

func TestTheTimeNeverOvershootsTheNextSegment(t *testing.T) {
	line := Timeline{Segments: []Segment{{0, 0, 1}, {5 * s, 2 * s, 1}}}
	want(t, "time", line.At(4*s), 2*s)
}

func TestYearsLoseNoNanosecondAndOverflowNothing(t *testing.T) {
	want(t, "usual speed", steady(1).At(MaxTime-1), MaxTime-1)
	want(t, "top speed", steady(MaxScale).At(MaxTime), MaxTime)
	for _, sim := range []time.Duration{MaxTime, -MaxTime} {
		host, _ := steady(MinScale).Reaches(sim)
		want(t, "lowest speed", host, sim)
	}
}

func TestATimeIsReachedUnlessAPauseComesFirst(t *testing.T) {
	for _, c := range []struct {
		line      *Timeline
		sim, host time.Duration
		reached   bool
	}{
		{match(), 0, 10 * s, true},
		{match(), s, 11 * s, true},
		{match(), 3 * s, 12*s + s/2, true},
		{match(), 6 * s, 13 * s, false},
		{steady(0), 0, 0, true},
	} {
		host, reached := c.line.Reaches(c.sim)
		want(t, "host time", host, c.host)
		want(t, "reached", reached, c.reached)
	}
}

func TestTheFastestSpeedOfASpan(t *testing.T) {
	for span, fastest := range map[[2]time.Duration]float64{{0, 11 * s}: 1, {0, 99 * s}: 2, {13 * s, 99 * s}: 0, {99 * s, 11 * s}: 1} {
		want(t, "fastest", match().FastestBetween(span[0], span[1]), fastest)
	}
}

func TestATimelineThatNoHonestHostSendsIsInvalid(t *testing.T) {
	line := match()
	want(t, "honest", line.Valid(), true)
	line.ResumeScale = 2
	want(t, "honest, with a scale to resume at", line.Valid(), true)
	for name, spoil := range map[string]func(*Timeline){
		"no version":        func(l *Timeline) { l.Version = 0 },
		"no rate":           func(l *Timeline) { l.Rate = 0 },
		"high rate":         func(l *Timeline) { l.Rate = MaxRate + 1 },
		"negative origin":   func(l *Timeline) { l.Origin = -1 },
		"huge origin":       func(l *Timeline) { l.Origin = MaxTime + 1 },
		"no segment":        func(l *Timeline) { l.Segments = nil },
		"too many segments": func(l *Timeline) { l.Segments = make([]Segment, MaxSegments+1) },
		"resumes at NaN":    func(l *Timeline) { l.ResumeScale = math.NaN() },
		"too slow":          func(l *Timeline) { l.Segments[0].Scale = MinScale / 2 },
		"too fast":          func(l *Timeline) { l.Segments[0].Scale = MaxScale * 2 },
		"early start":       func(l *Timeline) { l.Segments[0].Start = -MaxTime - 1 },
		"late start":        func(l *Timeline) { l.Segments[2].Start = MaxTime + 1 },
		"huge time":         func(l *Timeline) { l.Segments[2].Sim = MaxTime + 1 },
		"out of order":      func(l *Timeline) { l.Segments[2].Start = 0 },
		"goes back":         func(l *Timeline) { l.Segments[2].Sim = 0 },
	} {
		line := match()
		spoil(line)
		want(t, name, line.Valid(), false)
	}
	want(t, "a time long ago", ValidTime(-MaxTime-1), false)
}

func TestATickIsDueExactlyAtItsTime(t *testing.T) {
	for _, rate := range []Rate{1, 7, 60, MaxRate} {
		for _, tick := range []int64{-61, -1, 0, 1, 59, 1e9 + 1} {
			want(t, "at its time", rate.Ticks(rate.Duration(tick)), tick)
			want(t, "just before", rate.Ticks(rate.Duration(tick)-1), tick-1)
		}
	}
}
