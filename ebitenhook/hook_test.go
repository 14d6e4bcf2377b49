package ebitenhook_test

import (
	"errors"
	"math"
	"testing"
	"time"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/ebitempo/ebitempo/ebitenhook"
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

var syncToPhysics = &ebitenhook.Options{SyncToPhysics: true}

func (e *engine) wantOnTime() {
	e.Helper()
	if due := e.clock.Rate().Ticks(e.clock.Time()); e.clock.Tick() < due-1 || e.clock.Tick() > due+1 {
		e.Errorf("at tick %d when %d is due", e.clock.Tick(), due)
	}
}

func TestAStallIsOneJumpAndNoBurst(t *testing.T) {
	inEveryMode(t, netclock.Config{}, func(e *engine) {
		e.play(10*time.Second, 60)
		time.Sleep(5 * time.Second)
		if most := max(e.frame(), e.play(100*time.Millisecond, 60)); most > 8 {
			e.Errorf("%d ticks in a frame", most)
		}
		e.wantOnTime()
		if len(e.jumps) != 1 || e.jumps[0].Cause != netclock.JumpStall {
			e.Errorf("jumps: %v", e.jumps)
		}
	})
}

func TestTheCapIsPerFrameNotPerUpdate(t *testing.T) {
	inEveryMode(t, netclock.Config{}, func(e *engine) {
		e.play(time.Second, 60)
		time.Sleep(900 * time.Millisecond)
		if most := max(e.frame(), e.play(300*time.Millisecond, 60)); most != 8 {
			e.Errorf("at most %d ticks in a frame, want 8", most)
		}
		e.wantOnTime()
		if len(e.jumps) != 0 || len(e.ticks) != int(e.clock.Tick()) {
			e.Errorf("%d ticks up to %d, jumps %v", len(e.ticks), e.clock.Tick(), e.jumps)
		}
	})
}

func TestAHiddenWindowKeepsTime(t *testing.T) {
	for _, hertz := range []float64{56.5, 10} {
		inEveryMode(t, netclock.Config{TickRate: 60}, func(e *engine) {
			x := e.mover(1)
			for end := time.Now().Add(30 * time.Second); time.Now().Before(end); must(e, e.update()) {
				time.Sleep(time.Duration(math.Ceil(1e9 / hertz)))
			}
			if n := len(e.ticks); n < 1799 || n > 1801 || len(e.jumps) != 0 {
				e.Errorf("%v Updates/s: %d ticks, jumps %v", hertz, n, e.jumps)
			}
			if x.Moves() > 260 {
				e.Errorf("an undrawn value keeps %d moves", x.Moves())
			}
		})
	}
}

func TestAHiddenWindowWithSlowTicksKeepsTicking(t *testing.T) {
	inEngine(t, 60, netclock.Config{TickRate: 60}, func(e *engine) {
		e.startAlone(nil)
		e.draw = nil
		e.clock.OnTick(func(netclock.Step) { time.Sleep(14 * time.Millisecond) })
		e.play(5*time.Second, 60)
		e.wantOnTime()
	})
}

func TestAnUpdateRunsOneTickInSyncToPhysics(t *testing.T) {
	for _, hertz := range []float64{60, 59.94, 144, 75, 30} {
		for phase := range 16 {
			inEngine(t, 60, netclock.Config{}, func(e *engine) {
				e.startAlone(syncToPhysics)
				time.Sleep(time.Duration(phase) * time.Second / 60 / 16)
				e.last, e.jitter = time.Now(), time.Millisecond
				var updates, odd float64
				e.update = func() error {
					before := len(e.ticks)
					err := e.hook.Update()
					if updates++; len(e.ticks) != before+1 {
						odd++
					}
					return err
				}
				e.play(30*time.Second, hertz)
				e.wantOnTime()
				if odd/updates > 0.01 {
					e.Errorf("%v Hz, phase %d: %v of %v Updates did not run one tick", hertz, phase, odd, updates)
				}
			})
		}
	}
}

func TestSyncToPhysicsFollowsTheHostsRateAndDrift(t *testing.T) {
	inEngine(t, 60, netclock.Config{}, func(e *engine) {
		var crystal netsim.Clock
		crystal.SetDrift(-400e-6)
		host, err := netclock.New(netclock.Config{TickRate: 50, Now: crystal.Now})
		must(e, err)
		link := netsim.NewHost()
		conn := link.Connect(nil)
		defer func() { must(e, errors.Join(conn.Close(), link.Close())) }()
		must(e, host.Start(link))
		defer host.Stop()

		e.attach(syncToPhysics)
		must(e, e.clock.Start(conn))
		e.play(2*time.Minute, 60)
		e.wantOnTime()
		if ebiten.TPS() != 50 || e.clock.Rate() != 50 {
			e.Errorf("TPS %d and rate %d, want the host's 50", ebiten.TPS(), e.clock.Rate())
		}
		e.clock.Stop()
		if e.play(time.Second, 60); ebiten.TPS() != 60 {
			e.Errorf("TPS %d after Stop, want the game's own 60", ebiten.TPS())
		}
	})
}

func TestSyncToPhysicsTakesATPSSetAfterStart(t *testing.T) {
	inEngine(t, 60, netclock.Config{}, func(e *engine) {
		e.startAlone(syncToPhysics)
		ebiten.SetTPS(120)
		if e.play(time.Second, 60); len(e.ticks) < 119 || len(e.ticks) > 121 {
			e.Errorf("%d ticks in a second", len(e.ticks))
		}
	})
}

func TestATickCanEndTheGame(t *testing.T) {
	lost := errors.New("lost")
	for given, want := range map[error]error{lost: lost, nil: ebiten.Termination} {
		inEngine(t, 60, netclock.Config{}, func(e *engine) {
			e.startAlone(nil)
			e.clock.OnTick(func(netclock.Step) { e.hook.End(given) })
			time.Sleep(200 * time.Millisecond)
			if err := e.hook.Update(); !errors.Is(err, want) || len(e.ticks) != 1 {
				e.Errorf("got %v after %d ticks, want %v after 1", err, len(e.ticks), want)
			}
		})
	}
}

func TestMovementKeepsItsSpeedAndItsJump(t *testing.T) {
	var oldPeak float64
	for y, v := 0.0, 8.0; v > 0; oldPeak = max(oldPeak, y) {
		v -= 0.5
		y += v
	}
	for _, hertz := range []float64{30, 60, 144, 1000} {
		inEngine(t, ebiten.SyncWithFPS, netclock.Config{}, func(e *engine) {
			e.startAlone(nil)
			x, y, v, peak, drag := 0.0, 0.0, 8.0, 0.0, 1.0
			e.clock.OnTick(func(s netclock.Step) {
				x += s.Physics.Velocity(2)
				y, v = s.Physics.Accelerate(y, v, -0.5)
				peak = max(peak, y)
				drag *= s.Physics.Damping(0.999)
			})
			e.play(10*time.Second, hertz)
			if x != 1200 || math.Abs(peak/oldPeak-1) > 0.05 || math.Abs(drag-math.Pow(0.999, 600)) > 1e-9 {
				e.Errorf("%v frames/s: distance %v, peak %v of %v, drag %v", hertz, x, peak, oldPeak, drag)
			}
			if got := float64(e.hook.FramePhysics()); math.Abs(got-hertz/30) > 0.01 {
				e.Errorf("%v frames/s: frame physics factor %v", hertz, got)
			}
		})
	}
}

func TestFramePhysicsIsFiniteWhenNoTimePasses(t *testing.T) {
	inEngine(t, ebiten.SyncWithFPS, netclock.Config{}, func(e *engine) {
		e.startAlone(nil)
		for range 3 {
			if got := e.hook.FramePhysics(); math.Abs(float64(got)-2) > 0.01 {
				e.Errorf("got %v, want 2", got)
			}
			e.frame()
		}
	})
}

func TestAFrameAllocatesNothing(t *testing.T) {
	now := time.Now()
	clock, err := netclock.New(netclock.Config{SuppressOfflineWarning: true, Now: func() time.Time { return now }})
	must(t, err)
	hook := ebitenhook.New(clock, syncToPhysics)
	x, fire := ebitenhook.NewNumber(hook, 0.0), ebitenhook.NewButton(hook, ebitenhook.Key(ebiten.KeySpace), ebitenhook.Touch())
	clock.OnTick(func(netclock.Step) { x.Set(x.Get() + 1); fire.Take() })
	must(t, clock.Start(netclock.Offline()))
	defer clock.Stop()
	allocations := testing.AllocsPerRun(1, func() {
		for range 100 {
			now = now.Add(time.Second / 60)
			must(t, hook.Update())
			x.At(hook.BeginDraw())
		}
	})
	if allocations != 0 || x.Get() < 199 {
		t.Errorf("%v allocations in 100 frames, and %v ticks", allocations, x.Get())
	}
}
