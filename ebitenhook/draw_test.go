package ebitenhook_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/ebitempo/ebitempo/ebitenhook"
	"github.com/ebitempo/ebitempo/netclock"
)

func TestEveryDrawAdvancesAlikeAtEveryMixOfRates(t *testing.T) {
	const physics = 0
	for _, rate := range []int{physics, 10, 30, 60, 128} {
		for _, tps := range []int{ebiten.SyncWithFPS, 20, 60, 120} {
			for _, hertz := range []float64{30, 59.94, 60, 75, 144, 360} {
				t.Run(fmt.Sprintf("rate %d, TPS %d, %v Hz", rate, tps, hertz), func(t *testing.T) {
					inEngine(t, tps, netclock.Config{TickRate: rate}, func(e *engine) {
						e.startAlone(&ebitenhook.Options{SyncToPhysics: rate == physics})
						x := e.mover(hertz)
						e.play(time.Second, hertz)
						drawn := e.record(x)
						e.play(3*time.Second, hertz)
						e.wantSteps(*drawn, 1)
					})
				})
			}
		}
	}
}

func TestDrawTrailsByNoMoreThanPromised(t *testing.T) {
	const tick, update, frame = time.Second / 30, time.Second / 60, time.Second / 144
	for tps, limit := range map[int]time.Duration{ebiten.SyncWithFPS: tick, 60: tick + update + frame} {
		inEngine(t, tps, netclock.Config{}, func(e *engine) {
			e.startAlone(nil)
			e.play(time.Second, 144)
			e.draw = func() {
				f := e.hook.BeginDraw()
				if trail := e.clock.TimeIn(0) - f.Time; trail > limit || f.Tick > e.clock.Tick() {
					e.Fatalf("TPS %d: tick %d is drawn %v late, at tick %d", tps, f.Tick, trail, e.clock.Tick())
				}
			}
			e.play(time.Second, 144)
		})
	}
}

func TestSlowTicksDoNotShowInTheMotion(t *testing.T) {
	inEveryMode(t, netclock.Config{}, func(e *engine) {
		x := e.mover(144)
		e.clock.OnTick(func(netclock.Step) { time.Sleep(4 * time.Millisecond) })
		e.play(time.Second, 144)
		drawn := e.record(x)
		e.play(2*time.Second, 144)
		e.wantSteps(*drawn, 1)
	})
}

func TestTheDrawnPositionNeverGoesBack(t *testing.T) {
	for _, hertz := range []float64{60, 59.94} {
		for phase := range 16 {
			inEveryMode(t, netclock.Config{TickRate: 60}, func(e *engine) {
				drawn := e.record(e.mover(60))
				time.Sleep(time.Duration(phase) * time.Second / 60 / 16)
				e.last, e.jitter = time.Now(), time.Millisecond
				e.play(20*time.Second, hertz)
				if !slices.IsSorted(*drawn) || slices.Max(*drawn) < 1190 {
					e.Errorf("%v Hz, phase %d: went back, or got only to %v", hertz, phase, slices.Max(*drawn))
				}
			})
		}
	}
}

func TestOneInstantForTheWholeDrawAndNoOvershoot(t *testing.T) {
	inEveryMode(t, netclock.Config{}, func(e *engine) {
		a, b := e.mover(100), e.mover(100)
		e.draw = func() {
			f := e.hook.BeginDraw()
			first := a.At(f)
			time.Sleep(5 * time.Millisecond)
			if second := b.At(f); first != second || first > a.Get() || f.Factor < 0 || f.Factor > 1 {
				e.Fatalf("drawn at %v and %v, newest %v, factor %v", first, second, a.Get(), f.Factor)
			}
		}
		if e.play(time.Second, 60); e.play(2*time.Second, 10) < 3 {
			e.Error("no frame ran 3 ticks")
		}
	})
}

func (e *engine) wantOnly(drawn []float64, ranges ...[2]float64) {
	e.Helper()
	for _, r := range ranges {
		before := len(drawn)
		if drawn = slices.DeleteFunc(drawn, func(x float64) bool { return r[0] <= x && x <= r[1] }); len(drawn) == before {
			e.Errorf("never drawn within %v", r)
		}
	}
	if len(drawn) > 0 {
		e.Errorf("drawn in between: %v", drawn)
	}
}

func TestNothingIsDrawnAcrossATeleport(t *testing.T) {
	inEveryMode(t, netclock.Config{}, func(e *engine) {
		x := ebitenhook.NewNumber(e.hook, 0.0)
		e.clock.OnTick(func(s netclock.Step) {
			if s.Tick == 15 {
				x.Teleport(1000)
			}
			x.Set(x.Get() + 1)
		})
		drawn := e.record(x)
		e.play(time.Second, 144)
		x.Teleport(5000)
		e.play(time.Second, 144)
		e.wantOnly(*drawn, [2]float64{0, 14}, [2]float64{1000, 1050}, [2]float64{5000, 5061})
	})
}

func TestNothingIsDrawnAcrossAJumpOrANewMatch(t *testing.T) {
	inEveryMode(t, netclock.Config{}, func(e *engine) {
		x := ebitenhook.NewNumber(e.hook, 0.0)
		e.clock.OnTick(func(s netclock.Step) { x.Set(e.clock.Rate().Duration(s.Tick).Seconds()) })
		drawn := e.record(x)
		e.play(time.Second, 144)
		time.Sleep(5 * time.Second)
		e.play(time.Second, 144)
		must(e, e.clock.Host().StartMatch(e.clock.Rate().Ticks(3*time.Second)))
		e.play(time.Second, 144)
		e.wantOnly(*drawn, [2]float64{0, 1.1}, [2]float64{5.9, 7.1}, [2]float64{3, 4})
	})
}

func TestARestingObjectIsStillAndStartsWithoutALurch(t *testing.T) {
	inEveryMode(t, netclock.Config{}, func(e *engine) {
		x, moving := ebitenhook.NewNumber(e.hook, 0.0), true
		e.clock.OnTick(func(s netclock.Step) {
			if moving {
				x.Set(x.Get() + 144*s.Delta.Seconds())
			}
		})
		e.play(time.Second, 144)
		moving = false
		e.play(100*time.Millisecond, 144)
		drawn := e.record(x)
		e.play(time.Second, 144)
		e.wantOnly(slices.Clone(*drawn), [2]float64{x.Get(), x.Get()})
		moving = true
		e.play(time.Second, 144)
		for i, at := range (*drawn)[1:] {
			if step := at - (*drawn)[i]; step < 0 || step > 1.01 {
				e.Fatalf("a step of %v", step)
			}
		}
	})
}

func TestEachKindOfValueBlends(t *testing.T) {
	type point struct{ X, Y float64 }
	inEngine(t, ebiten.SyncWithFPS, netclock.Config{TickRate: 10}, func(e *engine) {
		e.startAlone(nil)
		number, vector := ebitenhook.NewNumber(e.hook, float32(0)), ebitenhook.NewVector(e.hook, point{})
		angle := ebitenhook.NewAngle(e.hook, 2*math.Pi-0.1)
		text := ebitenhook.NewValue(e.hook, "", func(_, to string, f float64) string { return to[:int(f*4)] })
		e.play(time.Second, 10)
		// Outside a tick, as from a message: it counts for the next.
		number.Set(8)
		vector.Set(point{4, -8})
		angle.Set(0.3)
		text.Set("abcd")
		e.play(125*time.Millisecond, 8)
		f := e.hook.BeginDraw()
		if f.Tick != 11 || f.Factor < 0.2499 || f.Factor > 0.2501 {
			e.Fatalf("frame %+v", f)
		}
		got := fmt.Sprintf("%.2f %.2f %.2f %s", number.At(f), vector.At(f), angle.At(f), text.At(f))
		if want := "2.00 {1.00 -2.00} 6.28 a"; got != want {
			e.Errorf("got %s, want %s", got, want)
		}
	})
}

func TestAValueShowsAtOnceWhileNothingTicks(t *testing.T) {
	inEngine(t, 60, netclock.Config{}, func(e *engine) {
		e.attach(nil)
		x := ebitenhook.NewNumber(e.hook, 1.0)
		if x.Set(2); x.At(e.hook.BeginDraw()) != 2 {
			e.Errorf("drawn at %v", x.At(e.hook.BeginDraw()))
		}
	})
}

func TestSlowMotionIsDrawnSmoothlyAndAPauseStandsStill(t *testing.T) {
	inEveryMode(t, netclock.Config{}, func(e *engine) {
		x := e.mover(144)
		must(e, e.clock.Host().SetScale(0.25))
		e.play(time.Second, 144)
		drawn := e.record(x)
		e.play(10*time.Second, 144)
		e.wantSteps(*drawn, 0.25)
		last, err := e.clock.Host().Pause()
		must(e, err)
		e.play(time.Second, 144)
		drawn = e.record(x)
		if e.play(time.Second, 144); slices.Min(*drawn) != slices.Max(*drawn) || e.clock.Tick() != last {
			e.Errorf("at tick %d of %d, drawn from %v to %v", e.clock.Tick(), last, slices.Min(*drawn), slices.Max(*drawn))
		}
	})
}

func TestAHandlerThatRunsBeforeTheHooksOwnIsDrawnAlike(t *testing.T) {
	inEngine(t, ebiten.SyncWithFPS, netclock.Config{TickRate: 100, MaxTicksPerFrame: 1, MaxBatch: 8}, func(e *engine) {
		var early, late *ebitenhook.Value[float64]
		move := func(x *ebitenhook.Value[float64], s netclock.Step) {
			if s.Tick%7 == 0 {
				x.Teleport(0)
			}
			x.Set(x.Get() + float64(s.Batch))
		}
		e.clock.OnBeforeTick(func(s netclock.Step) { move(early, s) })
		e.startAlone(nil)
		e.clock.OnTick(func(s netclock.Step) { move(late, s) })
		early, late = ebitenhook.NewNumber(e.hook, 0.0), ebitenhook.NewNumber(e.hook, 0.0)
		e.draw = func() {
			if f := e.hook.BeginDraw(); early.At(f) != late.At(f) {
				e.Fatalf("drawn at %v and %v in %+v", early.At(f), late.At(f), f)
			}
		}
		e.play(2*time.Second, 37)
	})
}
