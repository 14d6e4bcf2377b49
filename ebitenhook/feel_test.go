package ebitenhook_test

import (
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/ebitenhook"
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

// A hull is a type of the game's own, with a field that does not blend.
type hull struct {
	X     float64
	Steps int
}

func (h hull) blend(to hull, factor float64) hull {
	to.X = h.X + (to.X-h.X)*factor
	return to
}

func (f *flight) ownHull(v *ebitenhook.Value[hull]) func(ebitenhook.Frame) float64 {
	f.onStep = func(x float64) { v.Set(hull{x, 7}) }
	return func(frame ebitenhook.Frame) float64 {
		drawn := v.At(frame)
		if drawn.X != 0 && drawn.Steps != 7 {
			f.Fatalf("drawn as %+v", drawn)
		}
		return drawn.X
	}
}

// ships are the ways in which a game can keep its predicted ship.
var ships = map[string]func(*flight) func(ebitenhook.Frame) float64{
	"a number": func(f *flight) func(ebitenhook.Frame) float64 { return f.own(ebitenhook.NewNumber(f.hook, 0.0)) },
	"an eased number": func(f *flight) func(ebitenhook.Frame) float64 {
		return f.own(ebitenhook.NewNumber(f.hook, 0.0).Ease(200))
	},
	"a hull": func(f *flight) func(ebitenhook.Frame) float64 {
		return f.ownHull(ebitenhook.NewValue(f.hook, hull{}, hull.blend))
	},
	"an eased hull": func(f *flight) func(ebitenhook.Frame) float64 {
		return f.ownHull(ebitenhook.NewValue(f.hook, hull{}, hull.blend).EaseBy(func(a, b hull) float64 { return math.Abs(a.X - b.X) }, 200))
	},
}

func TestNoKeyEdgePops(t *testing.T) {
	for name, ship := range ships {
		for _, cloudy := range []bool{false, true} {
			t.Run(name, func(t *testing.T) {
				inFlight(t, predict.Options{}, nearAndFar, func(f *flight) {
					at := ship(f)
					f.cloudy, f.held = cloudy, cloudy
					f.watch(3*time.Second, at)
					f.wantStepsWithin(f.tapping(at), 0, 1.1)
				})
			})
		}
	}
}

func TestPeekingIsStillThereAndStillPops(t *testing.T) {
	inFlight(t, predict.Options{PeekInPartialTicks: true}, nearAndFar[:1], func(f *flight) {
		at := ships["a number"](f)
		f.watch(3*time.Second, at)
		if least, _ := f.tapping(at).steps(); least > -0.5 && f.clock.Rate() == 30 {
			f.Errorf("the least step is %v", least)
		}
	})
}

func TestARespawnIsNeverDrawnOnItsWay(t *testing.T) {
	views := map[string]func(*flight) func(ebitenhook.Frame) float64{"another's": (*flight).others}
	maps.Copy(views, ships)
	for name, view := range views {
		t.Run(name, func(t *testing.T) {
			inFlight(t, predict.Options{}, nearAndFar, func(f *flight) {
				at := view(f)
				f.watch(2*time.Second, at)
				for n := range 12 {
					f.held = n%3 != 0
					home := float64(1000 * (n%2 + 1))
					left := f.watch(time.Duration(300+7*n)*time.Millisecond, at).last()
					f.truth.X = home
					for _, x := range f.watch(400*time.Millisecond, at) {
						if (x < left-1e-6 || x > left+80) && (x < home || x > home+80) {
							f.Fatalf("drawn at %.1f, between %.1f and %v", x, left, home)
						}
					}
				}
			})
		})
	}
}

func TestATeleportAtARestoreIsNeverDrawnOnItsWay(t *testing.T) {
	for _, isEased := range []bool{false, true} {
		inFlight(t, predict.Options{}, nearAndFar, func(f *flight) {
			x, last := ebitenhook.NewNumber(f.hook, 0.0), 0.0
			if isEased {
				x.Ease(0)
			}
			f.onRestore = func(restored float64) {
				if restored != last {
					x.Teleport(restored)
				}
				last = restored
			}
			at := f.own(x)
			f.watch(2*time.Second, at)
			for n := range 12 {
				left, home := f.truth.X, float64(1000*(n%2+1))
				f.truth.X = home
				if drawn := slices.Compact(f.watch(time.Duration(400+7*n)*time.Millisecond, at)); !slices.Equal(drawn, path{left, home}) && !slices.Equal(drawn, path{home}) {
					f.Fatalf("eased %t: drawn at %.1f", isEased, drawn)
				}
			}
		})
	}
}

func TestAShoveIsEasedAwayWithin300ms(t *testing.T) {
	for _, name := range []string{"an eased number", "an eased hull"} {
		inFlight(t, predict.Options{}, nearAndFar, func(f *flight) {
			at := ships[name](f)
			f.watch(3*time.Second, at)
			for n, shove := range []float64{72, -72, 18, -18, 72, -72} {
				f.held = n >= 4
				drawn := f.watch(time.Duration(300+9*n)*time.Millisecond, at)
				f.truth.X += shove
				drawn = append(drawn, f.watch(400*time.Millisecond, at)...) // the news takes up to 100 ms
				speed := 0.0
				if f.held {
					speed = 1
				}
				closing := shove / 36 * 1.05 // in 36 Draws
				f.wantStepsWithin(drawn[20:], speed+min(closing, 0)-0.02, speed+max(closing, 0)+0.02)
				f.wantStepsWithin(f.watch(100*time.Millisecond, at), speed-0.02, speed+0.02)
			}
			f.held = false
			if x := f.watch(time.Second, at).last(); x != f.truth.X {
				f.Errorf("it rests at %v, want exactly %v", x, f.truth.X)
			}
		})
	}
}

func TestAnAngleIsEasedByTheShortWay(t *testing.T) {
	inFlight(t, predict.Options{}, nearAndFar, func(f *flight) {
		at := f.own(ebitenhook.NewAngle(f.hook, 0).Ease(1))
		f.watch(2*time.Second, at)
		f.truth.X = 2*math.Pi - 0.72
		drawn := f.watch(500*time.Millisecond, func(frame ebitenhook.Frame) float64 { return math.Remainder(at(frame), 2*math.Pi) })
		if f.wantStepsWithin(drawn, -0.021, 1e-6); math.Abs(drawn.last()+0.72) > 1e-9 {
			f.Errorf("it ends at %v", drawn.last())
		}
	})
}

func TestTheOthersCarryOnThroughAGap(t *testing.T) {
	for gap, leastStep := range map[time.Duration]float64{50 * time.Millisecond: 0.9, 140 * time.Millisecond: 0.4, 600 * time.Millisecond: 0} {
		inFlight(t, predict.Options{}, nearAndFar, func(f *flight) {
			at := f.others()
			f.held = true
			f.watch(3*time.Second, at)
			f.path.Cut(gap)
			f.wantStepsWithin(f.watch(3*time.Second, at), leastStep, 1.5)
			f.wantStepsWithin(f.watch(time.Second, at), 0.98, 1.02)
		})
	}
}

func TestAnotherThatHasStoppedEndsExactlyOnItsLastSnapshot(t *testing.T) {
	for name, stop := range map[string]func(*flight){
		"its key is released":    func(f *flight) { f.held = false },
		"the host sends no more": func(f *flight) { f.silent = true },
		"the link is cut":        func(f *flight) { f.path.Cut(time.Minute) },
	} {
		inFlight(t, predict.Options{}, nearAndFar, func(f *flight) {
			at := f.others()
			f.held = true
			f.watch(3*time.Second, at)
			stop(f)
			drawn := f.watch(6*time.Second, at)
			_, newest, _, _ := f.snapshots.Between(netclock.Position{Tick: 1000, Fraction: 1})
			if f.wantStepsWithin(drawn, -0.4, 1.02); drawn.last() != newest {
				f.Errorf("%s: it rests at %v, want %v", name, drawn.last(), newest)
			}
		})
	}
}

func TestAPauseAndAMatchsEndComeToRestOnTheLastTick(t *testing.T) {
	for name, stop := range map[string]func(netclock.HostControls) error{
		"pause": func(h netclock.HostControls) error { _, err := h.Pause(); return err },
		"end":   netclock.HostControls.EndMatch,
	} {
		inEveryMode(t, netclock.Config{}, func(e *engine) {
			x := e.mover(144)
			e.play(time.Second, 144)
			drawn := e.record(x)
			e.play(107*time.Millisecond, 144)
			must(e, stop(e.clock.Host()))
			e.play(time.Second, 144)
			f := e.hook.BeginDraw()
			if least, worst := path(*drawn).steps(); least < 0 || worst > 1.01 || x.At(f) != x.Get() || f.Tick != e.clock.Tick() || f.Factor != 1 {
				e.Errorf("%s: steps of %v to %v, then %v of %v in %+v", name, least, worst, x.At(f), x.Get(), f)
			}
		})
	}
}

func TestAClientsTimelinesRestOnThePausesTickAndLeaveItSmoothly(t *testing.T) {
	for _, options := range []predict.Options{{}, {NoPartialTicks: true}, {InputDelay: 2}} {
		for _, view := range []func(*flight) func(ebitenhook.Frame) float64{ships["an eased number"], (*flight).others} {
			inFlight(t, options, nearAndFar, func(f *flight) {
				at := view(f)
				f.held = true
				f.watch(3*time.Second, at)
				_, err := f.host.Host().Pause()
				must(f, err)
				drawn := f.watch(2*time.Second, at)
				if drawn.last() != f.truth.X {
					f.Errorf("%+v: it rests at %v, want %v", options, drawn.last(), f.truth.X)
				}
				must(f, f.host.Host().Resume())
				f.wantStepsWithin(append(drawn, f.watch(2*time.Second, at)...), 0, 1.1)
			})
		}
	}
}
