package authority

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/core/timeline"
	"github.com/ebitempo/ebitempo/netclock/internal/core/wire"
)

// hostWithClient returns a host that gives 400 ms of notice.
func hostWithClient() *Authority {
	a := newHost()
	ping(a, 0, wire.Status{Rate: rate, RTT: 50 * ms})
	return a
}

func segment(start, sim time.Duration, scale float64) timeline.Segment {
	return timeline.Segment{Start: start, Sim: sim, Scale: scale}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func errorOf(_ int64, err error) error { return err }

func TestTheNoticeOfAChangeSuitsTheSlowestClient(t *testing.T) {
	for name, c := range map[string]struct {
		rtts        []time.Duration
		now, notice time.Duration
	}{
		"no client":       {nil, 0, 0},
		"one":             {[]time.Duration{50 * ms}, 0, 400 * ms},
		"several":         {append(make([]time.Duration, 500), 200*ms), 0, 700 * ms},
		"a very slow one": {[]time.Duration{time.Minute}, 0, time.Second},
		"a silent one":    {[]time.Duration{50 * ms}, timeout + 1, 0},
	} {
		a := newHost()
		for i, rtt := range c.rtts {
			a.Receive(0, Peer(i), &wire.Message{Kind: wire.KindPing, Status: wire.Status{RTT: rtt}})
		}
		must(t, a.SetScale(c.now, 2))
		want(t, name, a.Timeline().Last().Start-c.now, c.notice)
	}
}

func TestAPauseEndsOnAWholeTick(t *testing.T) {
	for name, c := range map[string]struct {
		host          *Authority
		now           time.Duration
		lastRun, last int64
		start         time.Duration
	}{
		"alone, on the next":            {newHost(), 250 * ms, 2, 3, 300 * ms},
		"alone, on the one just run":    {newHost(), 200 * ms, 2, 2, 200 * ms},
		"alone, on the first one owed":  {newHost(), 950 * ms, 2, 3, 300 * ms},
		"alone, on one that ran early":  {newHost(), 250 * ms, 4, 4, 400 * ms},
		"with a client, after a notice": {hostWithClient(), 950 * ms, 2, 14, 1400 * ms},
	} {
		last, err := c.host.Pause(c.now, c.lastRun)
		must(t, err)
		want(t, name, last, c.last)
		want(t, name, c.host.Timeline().Last(), segment(c.start, time.Duration(c.last)*100*ms, 0))
	}
}

func TestAPauseInSlowMotionComesWithinASecond(t *testing.T) {
	a := newHost()
	must(t, a.SetScale(10*ms, 0.01))
	must(t, errorOf(a.Pause(20*ms, 0)))
	want(t, "pause", a.Timeline().Last(), segment(1020*ms, 100*ms, 0))
}

func TestAPauseInABacklogTakesBackTheChangesAfterIt(t *testing.T) {
	for _, now := range []time.Duration{time.Second, time.Minute} {
		a := newHost()
		must(t, a.SetScale(500*ms, 2))
		must(t, a.SetScale(now, 4))
		must(t, errorOf(a.Pause(now, 0)))
		want(t, "valid", a.Timeline().Valid(), true)
		want(t, "time", a.Timeline().At(now), 100*ms)
		want(t, "scale to resume at", a.Timeline().ResumeScale, 4)
	}
}

func TestAControlThatChangesNothingKeepsTheTimeline(t *testing.T) {
	for name, control := range map[string]func(*Authority, time.Duration) error{
		"Pause":    func(a *Authority, now time.Duration) error { return errorOf(a.Pause(now, 0)) },
		"Resume":   (*Authority).Resume,
		"SetScale": func(a *Authority, now time.Duration) error { return a.SetScale(now, 2) },
		"EndMatch": func(a *Authority, now time.Duration) error { a.EndMatch(now); return nil },
	} {
		a := hostWithClient()
		must(t, control(a, 0))
		before := a.Timeline()
		must(t, control(a, time.Second))
		want(t, name, a.Timeline(), before)
	}
}

func TestTheTempoCanChangeOnlyInAMatch(t *testing.T) {
	a := newHost()
	a.EndMatch(time.Second)
	want(t, "time after the end", a.Timeline().At(time.Hour), time.Second)
	for _, err := range []error{errorOf(a.Pause(0, 0)), errorOf(a.TickOnce(0, 0)), a.Resume(0), a.SetScale(0, 2)} {
		want(t, "error", err, ErrNoMatch)
	}
	a.StartMatch(2*time.Second, time.Minute)
	want(t, "match", a.Timeline().Match, 2)
	want(t, "time in the next", a.Timeline().At(3*time.Second), 61*time.Second)
}

func TestAScaleSetInAPauseWaitsForResume(t *testing.T) {
	a := hostWithClient()
	must(t, errorOf(a.Pause(0, 0)))
	must(t, a.SetScale(time.Second, 2))
	want(t, "paused", a.Timeline().Last(), segment(400*ms, 400*ms, 0))
	must(t, a.Resume(2*time.Second))
	want(t, "resumed", a.Timeline().Last(), segment(2400*ms, 400*ms, 2))
}

func TestTickOncePausesAndThenStepsUntilTooManyArePending(t *testing.T) {
	a := hostWithClient()
	for tick := int64(4); tick < 19; tick++ {
		last, err := a.TickOnce(0, 0)
		must(t, err)
		want(t, "tick", last, tick)
		want(t, "pause", a.Timeline().Last(), segment(time.Duration(tick)*100*ms, time.Duration(tick)*100*ms, 0))
	}
	must(t, errorOf(a.TickOnce(0, 0)))
	before := a.Timeline()
	want(t, "more than fit a datagram", errorOf(a.TickOnce(0, 0)), ErrTooManyChanges)
	want(t, "timeline", a.Timeline(), before)
}

func TestNoChangeIsPlannedFarAhead(t *testing.T) {
	a := newHost()
	a.SetRate(0, 1)
	for range 4 {
		must(t, errorOf(a.TickOnce(0, 0)))
	}
	want(t, "a step 4 s ahead", errorOf(a.TickOnce(0, 0)), ErrTooManyChanges)
}

func TestANewScaleReplacesOnlyOneJustPlanned(t *testing.T) {
	for name, c := range map[string]struct {
		host  *Authority
		after time.Duration
		want  []timeline.Segment
	}{
		"just planned":    {hostWithClient(), 10 * ms, []timeline.Segment{segment(400*ms, 400*ms, 3)}},
		"planned earlier": {hostWithClient(), 50 * ms, []timeline.Segment{segment(400*ms, 400*ms, 2), segment(450*ms, 500*ms, 3)}},
		"begun":           {newHost(), 10 * ms, []timeline.Segment{segment(0, 0, 2), segment(10*ms, 20*ms, 3)}},
	} {
		must(t, errors.Join(c.host.SetScale(0, 2), c.host.SetScale(c.after, 3)))
		if got := c.host.Timeline().Segments[1:]; !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestOnlyTheRecentPastIsKept(t *testing.T) {
	a := newHost()
	must(t, errors.Join(a.SetScale(time.Second, 2), a.SetScale(2*time.Second, 3), a.SetScale(7500*ms, 4)))
	want(t, "oldest", a.Timeline().Segments[0], segment(time.Second, time.Second, 2))
}

func TestAnyNumberOfChangesLeavesAValidTimeline(t *testing.T) {
	for name, past := range map[string][]timeline.Segment{
		"all at one instant": {segment(time.Second, 0, 1)},
		"after a pause":      {segment(0, 0, 0), segment(999*ms, 0, 1)},
		"after a leap":       {segment(time.Second, 0, 1), segment(time.Second, 100*ms, 1)},
	} {
		a := newHost()
		a.timeline.Segments = past
		for n := range 100 {
			must(t, a.SetScale(time.Second, float64(2+n%2)))
			want(t, name, a.Timeline().Valid(), true)
		}
	}
}

func TestALongFadeKeepsItsOldPastAtTheMeanSpeed(t *testing.T) {
	a := newHost()
	for n := range 100 {
		must(t, a.SetScale(time.Duration(n)*10*ms, float64(2+n%2*2)))
	}
	if got := a.Timeline().At(300 * ms); (got - 900*ms).Abs() > 10*ms {
		t.Errorf("the time at 300 ms is %v", got)
	}
}

func TestAPauseInABacklogKeepsThePast(t *testing.T) {
	a := newHost()
	must(t, errorOf(a.Pause(time.Second, 2)))
	want(t, "time", a.Timeline().At(50*ms), 50*ms)
}

func TestAPauseComesAfterAllThatIsPending(t *testing.T) {
	a := hostWithClient()
	for range 10 {
		must(t, errorOf(a.TickOnce(0, 0)))
	}
	must(t, errors.Join(a.Resume(0), errorOf(a.Pause(0, 0))))
	want(t, "pause", a.Timeline().Last(), segment(1300*ms, 1300*ms, 0))
}
