package netclock_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

func TestConversionsAreExact(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 100_000 {
		rate := netclock.Rate(1 + random.IntN(1000))
		anyTick := func() netclock.Tick { return netclock.Tick(random.Int64N(1<<32)>>random.IntN(32)) - 100 }
		a, b := anyTick(), anyTick()
		at := rate.Duration(a)
		within := at + 1 + time.Duration(random.Int64N(int64(rate.TickLength()-1)))
		position := rate.Position(within)
		if rate.Ticks(at) != a || rate.Ticks(at-1) != a-1 || rate.Duration(a+netclock.Tick(rate)) != at+time.Second ||
			rate.DurationBetween(a, b) != -rate.DurationBetween(b, a) || (rate.DurationBetween(a, b) > 0) != (b > a) ||
			rate.TicksBetween(at, rate.Duration(b)) != b-a || rate.Position(at) != (netclock.Position{Tick: a, Fraction: 1}) ||
			position.Tick != a+1 || position.Fraction <= 0 || position.Fraction > 1 {
			t.Fatalf("rate %d, ticks %d and %d", rate, a, b)
		}
	}
}

func TestAnyFramesGiveAnAccountedSequenceOfTicks(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 2))
		config := netclock.Config{
			TickRate: 1 + random.IntN(240), MaxTicksPerFrame: 1 + random.IntN(16), NeverSkip: seed%4 == 0,
			StallThreshold: time.Duration(10+random.IntN(2000)) * ms,
		}
		clock := newManual(t, config)
		var elapsed time.Duration
		var next, ran netclock.Tick = 1, 0
		clock.OnJump(func(j netclock.Jump) {
			if config.NeverSkip || j.From != next-1 || j.To <= next {
				t.Fatalf("seed %d: %+v before tick %d", seed, j, next)
			}
			next = j.To
		})
		clock.OnTick(func(s netclock.Step) {
			if s.Tick != next || !s.FirstTime || clock.Rate().Duration(s.Tick) > elapsed {
				t.Fatalf("seed %d: %+v at %v, want tick %d", seed, s, elapsed, next)
			}
			next++
			ran++
		})
		for range 300 {
			before, gap := ran, time.Duration(random.Int64N(int64(4*time.Second))>>random.IntN(14))
			elapsed += gap
			clock.after(gap)
			steps, owed := int(ran-before), clock.Rate().Ticks(elapsed)-clock.Tick()
			if steps > config.MaxTicksPerFrame || (owed > 0 && steps < config.MaxTicksPerFrame) || clock.LocalTick() != ran ||
				clock.Time() != elapsed || clock.TickFactor() < 0 || clock.TickFactor() > 1 ||
				(!config.NeverSkip && clock.Rate().Duration(owed) > config.StallThreshold) {
				t.Fatalf("seed %d: %d steps, %d owed, factor %v", seed, steps, owed, clock.TickFactor())
			}
		}
	}
}
