package netclock_test

import (
	"errors"
	"log/slog"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

func TestABadConfigNamesTheFieldAndItsRange(t *testing.T) {
	for text, config := range map[string]netclock.Config{
		"TickRate is -1, want 1 to 1000":    {TickRate: -1},
		"TickRate is 1001":                  {TickRate: 1001},
		"MismatchAction is 9":               {MismatchAction: 9},
		"PhysicsTPS is -60":                 {PhysicsTPS: -60},
		"MaxTicksPerFrame is -1":            {MaxTicksPerFrame: -1},
		"StallThreshold is 1ns":             {StallThreshold: 1},
		"MaxStretch is NaN":                 {MaxStretch: math.NaN()},
		"MaxStretch is 0.5":                 {MaxStretch: 0.5},
		"RecalibrateThreshold is -1s":       {RecalibrateThreshold: -time.Second},
		"PingInterval is 99ms, want 100ms":  {PingInterval: 99 * ms},
		"Samples is -1":                     {Samples: -1},
		"AdjustSteps is 2000":               {AdjustSteps: 2000},
		"PanicThreshold is 2h0m0s":          {PanicThreshold: 2 * time.Hour},
		"Timeout is 1s, want 2s to 24h0m0s": {Timeout: time.Second, PingInterval: time.Second},
	} {
		if _, err := netclock.New(config); !errors.Is(err, netclock.ErrConfig) || !strings.Contains(err.Error(), text) {
			t.Errorf("got %v, want %q", err, text)
		}
	}
}

func TestTheDefaults(t *testing.T) {
	clock, err := netclock.New(netclock.Config{})
	must(t, err)
	c := clock.Config()
	want(t, "counts", [5]int{c.TickRate, c.PhysicsTPS, c.MaxTicksPerFrame, c.Samples, c.AdjustSteps}, [5]int{30, 60, 8, 8, 8})
	want(t, "durations", [5]time.Duration{c.StallThreshold, c.PingInterval, c.PanicThreshold, c.RecalibrateThreshold, c.Timeout},
		[5]time.Duration{time.Second, 250 * ms, 500 * ms, 500 * ms, 10 * time.Second})
	want(t, "stretch", c.MaxStretch, 1.25)
}

func TestStartsErrors(t *testing.T) {
	link := netclock.Offline()
	first := linktest.Start(t, netclock.Config{SuppressOfflineWarning: true}, link)
	second, err := netclock.New(netclock.Config{})
	must(t, err)
	want(t, "twice", errors.Is(first.Start(netclock.Offline()), netclock.ErrStarted), true)
	want(t, "nil", errors.Is(second.Start(nil), netclock.ErrNoLink), true)
	want(t, "a nil pointer", errors.Is(second.Start((*netsim.Host)(nil)), netclock.ErrNoLink), true)
	want(t, "shared", errors.Is(second.Start(link), netclock.ErrLinkInUse), true)
	first.Advance()
	want(t, "a new rate in play", errors.Is(first.SetTickRate(20), netclock.ErrStarted), true)
	first.Stop()
	must(t, link.Close())
	want(t, "closed", errors.Is(second.Start(link), netclock.ErrClosed), true)
}

func TestTheOfflineWarningCanBeSuppressed(t *testing.T) {
	for _, suppress := range []bool{false, true} {
		var log strings.Builder
		linktest.Start(t, netclock.Config{SuppressOfflineWarning: suppress, Logger: slog.New(slog.NewTextHandler(&log, nil))}, netclock.Offline())
		want(t, "warned", strings.Contains(log.String(), "started offline"), !suppress)
	}
}

func TestThePhysicsFactorFollowsTheTPSThatTheCodeWasWrittenFor(t *testing.T) {
	want(t, "factor", newManual(t, netclock.Config{TickRate: 20, PhysicsTPS: 50}).Physics(), 2.5)
}
