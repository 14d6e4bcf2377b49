package netclock_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
)

func TestAStallIsSkippedInOneJump(t *testing.T) {
	for _, hostStalls := range []bool{false, true} {
		inWorld(t, netclock.Config{}, func(w *world) {
			stalled, other := w.join(netclock.Config{}, rtt(80*ms)), w.host
			if hostStalls {
				stalled, other = other, stalled
			}
			w.play(10 * time.Second)
			local := stalled.LocalTick()
			w.freeze(stalled, 5*time.Second)
			stalled.frame()
			wantNear(w, "tick", stalled.Tick(), 450, 1)
			want(w, "local tick", stalled.LocalTick(), local+1)
			want(w, "local time", stalled.LocalTime(), stalled.Rate().Duration(local+1))
			w.play(time.Second)
			want(w, "ticks in a frame", stalled.mostPerFrame, 1)
			w.wantJumps(stalled, netclock.JumpStall)
			w.wantJumps(other)
		})
	}
}

func TestAShortGapIsRepaid(t *testing.T) {
	inWorld(t, netclock.Config{}, func(w *world) {
		client := w.join(netclock.Config{}, rtt(80*ms))
		w.play(2 * time.Second)
		w.freeze(client, 900*ms)
		w.play(100 * ms)
		want(w, "ticks in a frame", client.mostPerFrame, 8)
		w.wantJumps(client)
		w.wantInStep(client)
	})
}

func TestOverloadKeepsTheLagBounded(t *testing.T) {
	inWorld(t, netclock.Config{TickRate: 60}, func(w *world) {
		client := w.join(netclock.Config{}, rtt(80*ms))
		w.play(time.Second)
		client.hertz = 2
		w.each = func() { wantNear(w, "lag in ticks", w.host.Tick()-client.Tick(), 0, 90) }
		w.play(time.Minute)
		client.hertz = 60
		w.play(time.Second)
		w.wantInStep(client)
		causes := make([]netclock.JumpCause, max(len(client.jumps), 1))
		for i := range causes {
			causes[i] = netclock.JumpOverload
		}
		w.wantJumps(client, causes...)
	})
}

func TestSlowFramesKeepTime(t *testing.T) {
	for _, hertz := range []float64{56.5, 10} {
		inWorld(t, netclock.Config{TickRate: 60}, func(w *world) {
			client := w.join(netclock.Config{}, rtt(80*ms))
			client.hertz = hertz
			w.play(time.Second)
			client.frame()
			before := len(client.ticks)
			w.play(30 * time.Second)
			client.frame()
			wantNear(w, "ticks", len(client.ticks)-before, 1800, 1)
			w.wantJumps(client)
		})
	}
}

func TestNoTickIsSpecial(t *testing.T) {
	for _, tick := range []netclock.Tick{1 << 16, 1 << 31, 1 << 32} {
		inWorld(t, netclock.Config{TickRate: 60}, func(w *world) {
			must(w, w.host.Host().StartMatch(tick-60))
			client := w.join(netclock.Config{}, rtt(80*ms))
			w.play(2 * time.Second)
			wantNear(w, "tick", client.Tick(), tick+60, 1)
			w.wantJumps(client)
			w.wantJumps(w.host)
		})
	}
}

func TestThirtyDaysEndOnTheExactTick(t *testing.T) {
	clock := newManual(t, netclock.Config{TickRate: 60})
	for range 30 * 24 * 60 {
		clock.after(time.Minute)
	}
	want(t, "tick", clock.Tick(), 155_520_000)
}

func TestHandlersMayChangeAnything(t *testing.T) {
	clock := newManual(t, netclock.Config{})
	var calls []string
	log := func(name string) func(netclock.Step) {
		return func(s netclock.Step) { calls = append(calls, fmt.Sprint(name, s.Tick)) }
	}
	var removeB func()
	clock.OnTick(func(s netclock.Step) {
		log("a")(s)
		switch len(calls) {
		case 3:
			removeB()
			removeB()
			clock.OnTick(log("c"))
		case 6:
			clock.Stop()
			clock.Stop()
			must(t, clock.Start(netclock.Offline()))
		}
	})
	removeB = clock.OnTick(log("b"))
	clock.after(200 * ms)
	clock.after(40 * ms)
	clock.Stop()
	clock.after(time.Second)
	want(t, "calls", strings.Join(calls, " "), "a1 b1 a2 a3 c3 a4 a1 c1")
}

func TestAdvanceInsideAHandlerPanicsByName(t *testing.T) {
	clock := newManual(t, netclock.Config{})
	clock.OnTick(func(netclock.Step) { clock.Advance() })
	defer func() { want(t, "panic", fmt.Sprint(recover()), "netclock: Advance called from a handler") }()
	clock.after(40 * ms)
}

func TestTheLoopsEventsComeInOrder(t *testing.T) {
	clock := newManual(t, netclock.Config{TickRate: 10})
	var calls []string
	clock.OnAdvance(func() { calls = append(calls, ".") })
	clock.OnAfterLoop(func() { calls = append(calls, "]") })
	clock.OnAfterTick(func(netclock.Step) { calls = append(calls, ")") })
	clock.OnTick(func(s netclock.Step) { calls = append(calls, fmt.Sprint(clock.Tick(), s.Delta, s.Physics)) })
	clock.OnBeforeTick(func(netclock.Step) { calls = append(calls, "(") })
	clock.OnBeforeLoop(func() { calls = append(calls, "[") })
	clock.after(99 * ms)
	clock.after(126 * ms)
	want(t, "calls", strings.Join(calls, ""), ".[(1 100ms 6)(2 100ms 6)].")
	want(t, "time", clock.Time(), 225*ms)
	wantNear(t, "tick factor", clock.TickFactor(), 0.25, 1e-9)
}

func TestCatchingUpInBatches(t *testing.T) {
	clock := newManual(t, netclock.Config{TickRate: 100, MaxTicksPerFrame: 4, MaxBatch: 4})
	var steps []string
	clock.OnTick(func(s netclock.Step) {
		steps = append(steps, fmt.Sprint(s.Tick, "/", s.Batch, map[bool]string{true: "C"}[s.CatchUp]))
		want(t, "delta", s.Delta, time.Duration(s.Batch)*10*ms)
		want(t, "physics factor", s.Physics, netclock.PhysicsFactor(s.Batch)*clock.Physics())
		want(t, "local tick", clock.LocalTick(), s.Tick)
	})
	for _, row := range []struct {
		ticks time.Duration
		steps string
	}{{4, "1/1C 2/1C 3/1C 4/1"}, {10, "7/3C 10/3C 12/2C 14/2C"}, {20, "18/4C 22/4C 26/4C 30/4C"}, {1, "32/2C 33/1C 34/1C 35/1"}} {
		steps = nil
		clock.after(row.ticks * 10 * ms)
		want(t, "steps", strings.Join(steps, " "), row.steps)
	}
}

func TestNeverSkipRunsEveryTick(t *testing.T) {
	inWorld(t, netclock.Config{NeverSkip: true, MaxTicksPerFrame: 5}, func(w *world) {
		w.freeze(w.host, 5*time.Second)
		w.play(time.Second)
		wantNear(w, "ticks", len(w.host.ticks), 180, 1)
		want(w, "ticks in a frame", w.host.mostPerFrame, 5)
		w.wantJumps(w.host)
	})
}

func TestAPingWakesRunForATickThatItsTimerIsLateFor(t *testing.T) {
	inWorld(t, netclock.Config{TickRate: 1, StallThreshold: time.Minute}, func(w *world) {
		w.join(netclock.Config{PingInterval: 100 * ms}, rtt(10*ms))
		w.play(2010 * ms)
		start := time.Now()
		w.host.OnTick(func(netclock.Step) { w.host.Stop() })
		time.AfterFunc(ms, func() { w.host.crystal.Shift(time.Second) }) // due now, with the timer a second off
		must(w, w.host.Run(w.Context()))
		wantNear(w, "the wait", time.Since(start), 55*ms, 55*ms)
	})
}

func TestRunTicksOnTimeAndEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clock := linktest.Start(t, netclock.Config{TickRate: 60, SuppressOfflineWarning: true}, netclock.Offline())
		start, frames := time.Now(), 0
		clock.OnAdvance(func() { frames++ })
		clock.OnTick(func(s netclock.Step) {
			wantNear(t, "time of a tick", time.Since(start), clock.Rate().Duration(s.Tick), time.Microsecond)
			if s.Tick == 100 {
				clock.Stop()
			}
		})
		ctx, cancel := context.WithTimeout(t.Context(), 1001*ms)
		defer cancel()
		want(t, "deadline", errors.Is(clock.Run(ctx), context.DeadlineExceeded), true)
		want(t, "frames", frames, 61)
		want(t, "after Stop", clock.Run(t.Context()), nil)
		want(t, "stopped", errors.Is(clock.Run(t.Context()), netclock.ErrNotStarted), true)
	})
}

func TestACallbackOutlivesTheSessionThatItsHandlerStopped(t *testing.T) {
	clock, called := newManual(t, netclock.Config{}), false
	clock.OnMatchEnded(func() {
		clock.Stop()
		must(t, clock.Start(netclock.Offline()))
		clock.Schedule(2, func(netclock.Tick) { called = true })
	})
	clock.after(100 * ms)
	must(t, clock.Host().StartMatch(0))
	clock.after(0)
	clock.after(100 * ms)
	want(t, "called", called, true)
}
