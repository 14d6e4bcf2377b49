package ticker

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/core/timeline"
)

const ms = time.Millisecond

func want[T comparable](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Errorf("%s: got %+v, want %+v", what, got, wanted)
	}
}

// A game drives a Ticker as a clock does. A tick is 100 ms, and a frame has at most four steps.
type game struct {
	Ticker
	t     *testing.T
	sees  View
	local time.Duration
}

func newHost(t *testing.T) *game {
	config := Config{MaxTicksPerFrame: 4, MaxBatch: 1, StallThreshold: time.Second, RecalibrateThreshold: 500 * ms, MaxStretch: 1.25}
	line := &timeline.Timeline{Match: 1, Rate: 10, Running: true, Segments: []timeline.Segment{{Scale: 1}}}
	return &game{Ticker: New(config, 0), t: t, sees: View{Timeline: line, Hosts: 1, Rate: 10, IsHost: true}}
}

func newClient(t *testing.T) *game {
	g := newHost(t)
	g.sees.IsHost = false
	return g
}

// playing brings a game to tick 3, at 300 ms.
func playing(g *game) *game {
	g.frame(0, "start 1")
	g.frame(300*ms, "1 2 3")
	return g
}

// edit returns a new copy of the timeline, which the next frame sees.
func (g *game) edit() *timeline.Timeline {
	g.sees.Timeline = new(*g.sees.Timeline)
	return g.sees.Timeline
}

func (g *game) setScale(start time.Duration, scale float64) {
	line := g.edit()
	line.Segments = append(line.Segments, timeline.Segment{Start: start, Sim: line.At(start), Scale: scale})
}

func (g *game) newMatch(start, origin time.Duration) {
	line := g.edit()
	line.Match++
	line.Origin = origin
	line.Segments = []timeline.Segment{{Start: start, Sim: origin, Scale: 1}}
}

// begin runs a frame up to its plan, after a gap, and returns the events.
func (g *game) begin(gap time.Duration) (events []string) {
	g.local += gap
	g.NewFrame()
	g.Follow(g.local, &g.sees)
	if g.EndMatch() {
		events = append(events, "end")
	}
	if first, ok := g.StartMatch(); ok {
		events = append(events, fmt.Sprint("start ", first))
	}
	if jump, ok := g.Jump(); ok {
		cause := map[Cause]string{Stall: "stall", Overload: "overload", Recalibration: "recalibration"}[jump.Cause]
		events = append(events, fmt.Sprintf("%s %d>%d", cause, jump.From, jump.To))
	}
	if g.InMatch() {
		g.Plan()
	}
	return events
}

// finish runs the planned steps, and checks them along with the events before them.
func (g *game) finish(wanted string, events ...string) {
	g.t.Helper()
	for g.HasStep() && len(events) < 100_000 {
		events = append(events, fmt.Sprint(g.NextStep().Tick))
	}
	want(g.t, fmt.Sprint("the frame at ", g.local), strings.Join(events, " "), wanted)
}

func (g *game) frame(gap time.Duration, wanted string) {
	g.t.Helper()
	g.finish(wanted, g.begin(gap)...)
}

func TestAShortGapIsRepaidAndAStallSkipped(t *testing.T) {
	g := playing(newHost(t))
	g.frame(99*ms, "")
	g.frame(601*ms, "4 5 6 7")
	g.frame(0, "8 9 10")
	g.frame(2*time.Second, "stall 10>30 30")
	want(t, "local tick", g.LocalTick(), 11)
}

func TestAStallThatSkipsNothingIsNoJump(t *testing.T) {
	for pauseAt, wanted := range map[time.Duration]string{300 * ms: "", 400 * ms: "4"} {
		g := playing(newHost(t))
		g.setScale(pauseAt, 0)
		g.frame(time.Minute, wanted)
	}
}

func TestSlowFramesEndInAnOverload(t *testing.T) {
	g := playing(newHost(t))
	g.frame(900*ms, "4 5 6 7")
	g.frame(900*ms, "overload 7>21 21")
}

func TestAFastSimulationsBacklogIsMeasuredInRealTime(t *testing.T) {
	g := playing(newHost(t))
	g.config.MaxTicksPerFrame = 1
	g.setScale(300*ms, 4)
	g.frame(900*ms, "4 5 6 7") // 3.6 s of ticks are owed
	g.frame(300*ms, "overload 7>51 51")
}

func TestTheCapFollowsTheSpeedAtWhichTheTicksFellDue(t *testing.T) {
	g := playing(newHost(t))
	g.setScale(300*ms, 2)
	g.setScale(900*ms, 0.1)
	g.frame(700*ms, "4 5 6 7 8 9 10 11")

	g = playing(newHost(t))
	g.setScale(300*ms, 0.5)
	g.frame(800*ms, "4 5 6 7")
}

func TestNeverSkipRepaysAStall(t *testing.T) {
	g := playing(newHost(t))
	g.config.NeverSkip = true
	g.frame(time.Minute, "4 5 6 7")
}

func TestBatchesShareABacklogEvenly(t *testing.T) {
	for gap, wanted := range map[time.Duration]string{300 * ms: "4 5 6", 600 * ms: "5 7 8 9", time.Second: "5 7 9 11"} {
		g := playing(newHost(t))
		g.config.MaxBatch = 2
		g.frame(gap, wanted)
	}
}

func TestAStepSaysWhetherItCatchesUpAndWhetherItIsNew(t *testing.T) {
	g := playing(newClient(t))
	g.begin(200 * ms)
	want(t, "another follows", g.NextStep(), Step{Tick: 4, Batch: 1, FirstTime: true, CatchUp: true})
	want(t, "the last", g.NextStep(), Step{Tick: 5, Batch: 1, FirstTime: true})
	g.config.MaxTicksPerFrame, g.config.MaxBatch = 1, 4
	g.begin(400 * ms)
	want(t, "a batch", g.NextStep(), Step{Tick: 9, Batch: 4, FirstTime: true, CatchUp: true})
	g.sees.Reference.Host = -600 * ms
	g.frame(0, "recalibration 9>3 3")
	g.begin(100 * ms)
	want(t, "a repeat", g.NextStep(), Step{Tick: 4, Batch: 1})
}

func TestAClientJumpsOnlyToAReferenceThatIsFarOff(t *testing.T) {
	for offset, wanted := range map[time.Duration]string{
		400 * ms:   "",
		600 * ms:   "recalibration 3>9 9",
		-time.Hour: "recalibration 3>1",
	} {
		g := playing(newClient(t))
		g.sees.Reference.Host = offset
		g.frame(0, wanted)
	}
}

func TestAClientThatHearsOfAPauseTooLateGoesBack(t *testing.T) {
	for pauseAt, wanted := range map[time.Duration]string{100 * ms: "recalibration 3>1 1", 300 * ms: ""} {
		g := playing(newClient(t))
		g.setScale(pauseAt, 0)
		g.frame(50*ms, wanted)
		want(t, "time", g.Time(), pauseAt)
	}
}

func TestANewTimelineThatKeepsThePastSkipsNothing(t *testing.T) {
	g := playing(newClient(t))
	g.setScale(time.Second, 0)
	g.frame(300*ms, "4 5 6")
}

func TestUnderNeverSkipTheTimeWaitsAndNeverGoesBack(t *testing.T) {
	g := playing(newClient(t))
	g.config.NeverSkip = true
	g.frame(400*ms, "4 5 6 7")
	g.sees.Reference.Host = -600 * ms
	g.frame(100*ms, "")
	want(t, "time", g.Time(), 700*ms)
	for d, wanted := range map[time.Duration]time.Duration{-50 * ms: 650 * ms, 0: 700 * ms, 50 * ms: 700 * ms, 600 * ms: 800 * ms} {
		want(t, fmt.Sprint("time in ", d), g.TimeIn(g.local, d), wanted)
	}
	g.frame(600*ms, "8")
}

func TestAClientThatJoinsLateBeginsAtTheHostsTick(t *testing.T) {
	g := newClient(t)
	g.frame(500*ms, "start 5 5")
	want(t, "local tick", g.LocalTick(), 5)
}

func TestWhoeverWasThereRunsAMatchFromItsFirstTick(t *testing.T) {
	for name, c := range map[string]struct {
		newGame   func(*testing.T) *game
		neverSkip bool
		gap       time.Duration
		want      string
	}{
		"a client":                      {newClient, false, 200 * ms, "end start 1 1 2"},
		"a client that slept":           {newClient, false, 2 * time.Second, "end start 20 20"},
		"the same under NeverSkip":      {newClient, true, 2 * time.Second, "end start 1 1 2 3 4"},
		"a host that slept has to jump": {newHost, false, 2 * time.Second, "end start 1 stall 0>20 20"},
	} {
		t.Run(name, func(t *testing.T) {
			g := playing(c.newGame(t))
			g.config.NeverSkip = c.neverSkip
			g.newMatch(300*ms, 0)
			g.frame(c.gap, c.want)
		})
	}
}

func TestANewMatchResetsTheTimeButNotTheLocalTick(t *testing.T) {
	g := playing(newClient(t))
	g.newMatch(300*ms, 0)
	g.frame(100*ms, "end start 1 1")
	want(t, "time", g.Time(), 100*ms)
	want(t, "local tick", g.LocalTick(), 4)
}

func TestNothingIsDueOutsideAMatch(t *testing.T) {
	g := newClient(t)
	want(t, "time before the first frame", g.TimeIn(0, time.Second), 0)
	playing(g).edit().Running = false
	g.frame(50*ms, "end")
	g.frame(time.Minute, "")
	want(t, "scale", g.Scale(), 0)
	want(t, "owed", g.Owed(), 0)
	_, coming := g.UntilNextTick(g.local)
	want(t, "a tick is coming", coming, false)
}

func TestTheReadingsBetweenTwoTicks(t *testing.T) {
	g := playing(newHost(t))
	g.setScale(300*ms, 0.5)
	g.frame(50*ms, "")
	want(t, "scale", g.Scale(), 0.5)
	want(t, "owed", g.Owed(), 0.25)
	wait, _ := g.UntilNextTick(g.local)
	want(t, "wait", wait, 150*ms)
}

func TestAHostThatStartsAgainIsAJump(t *testing.T) {
	g := playing(newClient(t))
	g.sees.Hosts++
	g.sees.Reference.Host = -100 * ms
	g.newMatch(0, 0)
	g.frame(0, "end start 2 recalibration 3>2 2")
}

func TestAHandoverIsNoJump(t *testing.T) {
	client := playing(newClient(t))
	client.sees.Hosts++
	client.sees.Reference.Host = 300 * ms
	client.frame(100*ms, "4")

	successor := playing(newClient(t))
	hostTime, _ := successor.BecomeHost(350*ms, *successor.Timeline())
	want(t, "host time", hostTime, 350*ms)
	successor.sees.IsHost = true
	successor.frame(100*ms, "4")
}

func TestAnotherRateRenumbersTheTicks(t *testing.T) {
	g := playing(newClient(t))
	g.sees.Rate = 20
	g.frame(0, "recalibration 3>7")
}

func TestATickIsNotRunAgainAfterACoarserRate(t *testing.T) {
	g := playing(newClient(t))
	g.sees.Rate = 4
	g.frame(0, "recalibration 3>2")
	g.sees.Rate = 10
	g.frame(0, "recalibration 3>4")
}

func TestAnEngineMayRunTwoTicksEarlyButNotPastAPause(t *testing.T) {
	for _, c := range []struct {
		count   int
		pauseAt time.Duration
		want    string
	}{{0, time.Hour, ""}, {1, time.Hour, "4"}, {9, time.Hour, "4 5"}, {9, 400 * ms, "4"}} {
		g := playing(newHost(t))
		g.setScale(c.pauseAt, 0)
		g.begin(0)
		g.PlanCount(c.count)
		g.finish(c.want)
		g.frame(0, "")
	}
}

func TestAChangeInTheMiddleOfAFrameCutsItShort(t *testing.T) {
	for wanted, changes := range map[string][]func(*game){
		"":      {func(g *game) { g.edit().Running = false }, func(g *game) { g.newMatch(600*ms, time.Hour) }},
		"4":     {func(g *game) { g.setScale(400*ms, 0) }},
		"4 5 6": {func(g *game) { g.setScale(time.Hour, 0) }},
	} {
		for _, change := range changes {
			g := playing(newHost(t))
			g.begin(300 * ms)
			change(g)
			g.Revise(g.sees.Timeline)
			g.finish(wanted)
		}
	}
}

func TestAHostThatPausesInItsBacklogGoesBackWithNoJump(t *testing.T) {
	g := playing(newHost(t))
	g.frame(900*ms, "4 5 6 7")
	g.setScale(time.Second, 0)
	g.frame(0, "8 9 10")
	want(t, "time", g.Time(), time.Second)
}

func TestAMatchNotYetEnteredHasReachedOnlyItsOrigin(t *testing.T) {
	g := newHost(t)
	want(t, "before the first frame", g.Reached(g.sees.Timeline), 0)
	want(t, "in the match", playing(g).Reached(g.sees.Timeline), 3)
	g.newMatch(300*ms, time.Second)
	want(t, "the next match", g.Reached(g.sees.Timeline), 10)
}

func TestAHostRepaysTheTimeBeforeItsFirstFrame(t *testing.T) {
	newHost(t).frame(300*ms, "start 1 1 2 3")
}

func TestAStallInTheLobbySkipsNoneOfTheMatch(t *testing.T) {
	g := playing(newClient(t))
	g.newMatch(2100*ms, 0)
	g.frame(2*time.Second, "end start 1 1 2")
}

func TestANewMatchDoesNotSnapToTheReference(t *testing.T) {
	g := playing(newClient(t))
	g.sees.Reference.Host = 400 * ms
	g.newMatch(300*ms, 0)
	g.frame(0, "end start 1")
}

func TestThereIsNoJumpInALobby(t *testing.T) {
	g := playing(newClient(t))
	g.sees.Hosts++
	g.sees.Rate = 20
	g.edit().Running = false
	g.frame(0, "end")
}

func TestARecalibrationWithinOneTickIsNoJump(t *testing.T) {
	g := playing(newClient(t))
	g.setScale(300*ms, 0.1)
	g.sees.Reference.Host = 600 * ms
	g.frame(0, "")
}

func TestAStallDoesNotRepeatTicksThatRanEarly(t *testing.T) {
	g := playing(newHost(t))
	g.begin(0)
	g.PlanCount(2)
	g.finish("4 5")
	g.setScale(300*ms, 0.01)
	g.frame(2*time.Second, "")
}
