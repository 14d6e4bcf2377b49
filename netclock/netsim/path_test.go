package netsim

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

type landing struct {
	packet int
	delay  time.Duration
}

// fly sends count packets of 97 bytes up the path, gap apart, and returns their landings in order.
func fly(t *testing.T, profile Profile, seed uint64, count int, gap time.Duration) (landings []landing) {
	synctest.Test(t, func(*testing.T) {
		path := NewPath(profile, seed)
		for n := range count {
			sent := time.Now()
			path.up.send(97, func() { landings = append(landings, landing{n, time.Since(sent)}) })
			time.Sleep(gap)
		}
		time.Sleep(time.Minute)
		synctest.Wait()
	})
	return landings
}

func TestEachFaultHasItsStatedSize(t *testing.T) {
	const count = 10_000
	for name, c := range map[string]struct {
		Direction
		arrived, meanMs, overtaken, burst float64
	}{
		"jitter":     {Direction{Delay: 10 * ms, Jitter: 5 * ms}, 1, 15, 0, 0},
		"spikes":     {Direction{Spikes: 0.5, SpikeMin: 20 * ms, SpikeMax: 60 * ms}, 1, 20, 0, 0},
		"loss":       {Direction{Loss: 0.2}, 0.8, 0, 0, 1.25},
		"bursts":     {Direction{Loss: 0.2, LossBurst: 4}, 0.8, 0, 0, 4},
		"duplicates": {Direction{Duplicate: 0.5}, 1.5, 0, 0, 0},
		"reordering": {Direction{Reorder: 0.25}, 1, 20, 0.2, 0},
		"MTU":        {Direction{MTU: 96}, 0, 0, 0, 0},
		"bandwidth":  {Direction{Bandwidth: 5000, Queue: time.Second}, 0.5, 1200, 0, 1},
		"outages":    {Direction{Episodes: []Episode{{Start: time.Second, Length: time.Second, Every: 4 * time.Second, Drop: true}}}, 0.75, 0, 0, 10},
		"holds":      {Direction{Episodes: []Episode{{Length: time.Second, Every: 2 * time.Second, Hold: true}}}, 1, 275, 0, 0},
		"a queue":    {Direction{Episodes: []Episode{{Start: 100 * time.Second, Length: 250 * time.Second, Delay: 40 * ms}}}, 1, 10, 0, 0},
	} {
		landings := fly(t, Profile{Up: c.Direction}, 1, count, 100*ms)
		var total, overtaken, gaps, missing float64
		seen := make([]bool, count)
		for i, l := range landings {
			total, seen[l.packet] = total+l.delay.Seconds()*1000, true
			if i > 0 && l.packet < landings[i-1].packet {
				overtaken++
			}
		}
		for n := 1; n < count && len(landings) > 0; n++ {
			if !seen[n] {
				if missing++; seen[n-1] {
					gaps++
				}
			}
		}
		arrived := float64(len(landings))
		got := []float64{arrived / count, total / max(arrived, 1), overtaken / count, missing / max(gaps, 1)}
		for i, want := range []float64{c.arrived, c.meanMs, c.overtaken, c.burst} {
			if math.Abs(got[i]-want) > 0.07*want {
				t.Errorf("%s: got %.3f, want %v at %d", name, got, want, i)
			}
		}
	}
}

func TestTheSeedSettlesEveryFate(t *testing.T) {
	for _, profile := range Profiles() {
		first := fly(t, profile, 1, 200, 10*ms)
		if !slices.Equal(first, fly(t, profile, 1, 200, 10*ms)) || slices.Equal(first, fly(t, profile, 2, 200, 10*ms)) {
			t.Errorf("%s does not follow its seed", profile.Name)
		}
	}
}

func TestAPacketTakesTheNextProbesDelayAndTheTraceLoops(t *testing.T) {
	trace, err := ReadTrace(strings.NewReader("t_ms,up_ms,down_ms\n0,1,9\n100,,\n200,3,9"))
	if err != nil {
		t.Fatal(err)
	}
	got := fly(t, Profile{Trace: trace, TraceStart: 150 * ms}, 1, 7, 50*ms)
	if want := []landing{{0, 3 * ms}, {1, 3 * ms}, {2, ms}, {3, ms}, {6, 3 * ms}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestABadProfileIsNamed(t *testing.T) {
	_, unknown := Named("dialup")
	for text, err := range map[string]error{
		"there are lan, broadband":     unknown,
		"Down.Loss is 20, want 0 to 1": Profile{Down: Direction{Loss: 20}}.Validate(),
		"Up.Episodes[0].Delay is -1ms": Profile{Up: Direction{Episodes: []Episode{{Delay: -ms}}}}.Validate(),
	} {
		if !errors.Is(err, ErrProfile) || !strings.Contains(err.Error(), text) {
			t.Errorf("got %v, want %s", err, text)
		}
	}
}

func TestAClockDriftsStepsAndSleeps(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var clock Clock
		start := clock.Now()
		after := func(d, want time.Duration) {
			t.Helper()
			if time.Sleep(d); clock.Now().Sub(start) != want {
				t.Errorf("reads %v, want %v", clock.Now().Sub(start), want)
			}
		}
		clock.SetDrift(0.25)
		after(4*time.Second, 5*time.Second)
		clock.SetDrift(0)
		clock.Suspend(time.Minute)
		after(61*time.Second, 6*time.Second)
		clock.Shift(-time.Second)
		clock.SetResolution(10 * ms)
		after(19*ms, 5010*ms)
	})
}

func TestOnArrivalReportsOnlyWhatReachesTheClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := NewPath(Symmetric(Direction{Delay: 10 * ms, MTU: 100}), 1)
		start := time.Now()
		arrivals := make(chan time.Duration, 4)
		path.OnArrival(func() { arrivals <- time.Since(start) })
		path.down.send(100, func() {})
		path.down.send(101, func() {}) // lost
		path.up.send(100, func() {})
		time.Sleep(time.Second)
		path.OnArrival(nil)
		path.down.send(100, func() {})
		time.Sleep(time.Second)
		if len(arrivals) != 1 {
			t.Fatalf("%d arrivals, want 1", len(arrivals))
		}
		if at := <-arrivals; at != 10*ms {
			t.Errorf("it arrived after %v", at)
		}
	})
}
