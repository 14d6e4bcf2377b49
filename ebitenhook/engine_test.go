package ebitenhook_test

import (
	"math"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/ebitempo/ebitempo/ebitenhook"
	"github.com/ebitempo/ebitempo/netclock"
)

// An engine plays Ebitengine's part in virtual time: each frame has its Updates and then a Draw.
type engine struct {
	*testing.T
	clock *netclock.Clock
	hook  *ebitenhook.Hook

	update func() error
	draw   func() // nil for a hidden window
	jitter time.Duration
	random *rand.Rand

	last    time.Time
	pending time.Duration // not yet spent on Updates
	ticks   []netclock.Tick
	jumps   []netclock.Jump
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// inEngine gives a test a clock that is not yet started, and no hook.
func inEngine(t *testing.T, tps int, config netclock.Config, test func(*engine)) {
	t.Helper()
	ebiten.SetTPS(tps)
	defer ebiten.SetTPS(ebiten.DefaultTPS)
	synctest.Test(t, func(t *testing.T) {
		config.SuppressOfflineWarning = true
		clock, err := netclock.New(config)
		must(t, err)
		t.Cleanup(func() { time.Sleep(time.Minute) }) // lets the packets in flight land
		t.Cleanup(clock.Stop)
		e := &engine{T: t, clock: clock, last: time.Now(), random: rand.New(rand.NewPCG(1, 2))}
		clock.OnTick(func(s netclock.Step) { e.ticks = append(e.ticks, s.Tick) })
		clock.OnJump(func(j netclock.Jump) { e.jumps = append(e.jumps, j) })
		test(e)
	})
}

// attach makes the hook, which every Update and Draw then calls.
func (e *engine) attach(options *ebitenhook.Options) {
	e.hook = ebitenhook.New(e.clock, options)
	e.update, e.draw = e.hook.Update, func() { e.hook.BeginDraw() }
}

func (e *engine) startAlone(options *ebitenhook.Options) {
	e.attach(options)
	must(e, e.clock.Start(netclock.Offline()))
}

// frame runs one frame now, and returns how many ticks that took.
func (e *engine) frame() int {
	before, updates := len(e.ticks), 1
	if tps := ebiten.TPS(); tps > 0 {
		// Ebitengine rounds to the nearest Update, and drops a backlog beyond 5 or 83 ms.
		length := time.Second / time.Duration(tps)
		e.pending = min(e.pending+time.Since(e.last), max(5*length, time.Second/12))
		updates = int(math.Round(float64(e.pending) / float64(length)))
		e.pending -= time.Duration(updates) * length
	}
	e.last = time.Now()
	for range updates {
		must(e, e.update())
	}
	if e.draw != nil {
		e.draw()
	}
	return len(e.ticks) - before
}

// play runs frames for d, and returns the most ticks in any.
func (e *engine) play(d time.Duration, hertz float64) (most int) {
	start := time.Now()
	for n := 1.0; n/hertz <= d.Seconds()+1e-9; n++ {
		due := start.Add(time.Duration(math.Ceil(n / hertz * 1e9)))
		time.Sleep(time.Until(due) + time.Duration((2*e.random.Float64()-1)*float64(e.jitter)))
		most = max(most, e.frame())
	}
	return most
}

// mover returns a value that ticks move at speed px/s.
func (e *engine) mover(speed float64) *ebitenhook.Value[float64] {
	x := ebitenhook.NewNumber(e.hook, 0.0)
	e.clock.OnTick(func(s netclock.Step) { x.Set(x.Get() + speed*s.Delta.Seconds()) })
	return x
}

// record returns the positions that x is drawn at from now on.
func (e *engine) record(x *ebitenhook.Value[float64]) *[]float64 {
	drawn := new([]float64)
	e.draw = func() { *drawn = append(*drawn, x.At(e.hook.BeginDraw())) }
	return drawn
}

func (e *engine) wantSteps(drawn []float64, want float64) {
	e.Helper()
	if len(drawn) < 10 {
		e.Fatalf("only %d Draws", len(drawn))
	}
	for i := 1; i < len(drawn); i++ {
		if step := drawn[i] - drawn[i-1]; math.Abs(step-want) > 0.01*want {
			e.Fatalf("Draw %d advanced by %.4f, want %v", i, step, want)
		}
	}
}

// modes are the ways in which Ebitengine can be driving a hook.
var modes = map[string]struct {
	tps     int
	options *ebitenhook.Options
}{
	"fixed TPS":       {60, nil},
	"SyncWithFPS":     {ebiten.SyncWithFPS, nil},
	"sync to physics": {60, &ebitenhook.Options{SyncToPhysics: true}},
}

func inEveryMode(t *testing.T, config netclock.Config, test func(*engine)) {
	for name, mode := range modes {
		t.Run(name, func(t *testing.T) {
			inEngine(t, mode.tps, config, func(e *engine) {
				e.startAlone(mode.options)
				test(e)
			})
		})
	}
}
