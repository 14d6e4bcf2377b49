package main

import (
	"math"
	"time"

	"github.com/ebitempo/ebitempo/netclock/cmd/bench"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

// A contender is a host and a client that are syncing by some method.
type contender struct {
	frame func() reading
	stop  func()
}

type starter func(p pair, clientNow func() time.Time) contender

// A reading is both simulation clocks at one instant, in seconds.
type reading struct {
	host, client float64
	ticking      bool
	bound        time.Duration
}

func startOurs(p pair, clientNow func() time.Time) contender {
	host, client := p.startClocks(30, clientNow)
	return contender{
		stop: func() { client.Stop(); host.Stop() },
		frame: func() reading {
			host.Advance()
			client.Advance()
			return reading{host.TimeIn(0).Seconds(), client.TimeIn(0).Seconds(), client.Tick() > 0, client.Stats().ErrorBound}
		},
	}
}

// A condition is what happens to the client during a run, beside its link.
type condition struct {
	name      string
	drift     float64       // of its crystal, in ppm
	driftStep float64       // added at eventTime
	silence   time.Duration // from eventTime
	allowance float64       // times the link's target
}

const eventTime = 60 * time.Second

// A sample is one frame, from the first tick on. Its error and its bound are in ms, and its speed's error is in percent.
type sample struct {
	at                time.Duration
	err, speed, bound float64
}

func measure(start starter, c condition) func(pair) []sample {
	return func(p pair) (samples []sample) {
		var crystal netsim.Clock
		crystal.SetDrift(c.drift * 1e-6)
		both := start(p, crystal.Now)
		defer both.stop()
		defer time.AfterFunc(eventTime, func() {
			crystal.SetDrift((c.drift + c.driftStep) * 1e-6)
			p.path.Cut(c.silence)
		}).Stop()
		var last reading
		frames(runLength, func(elapsed time.Duration) {
			now, speed := both.frame(), 0.0
			if last.ticking && now.host > last.host {
				speed = (now.client-last.client)/(now.host-last.host) - 1
			}
			if last = now; now.ticking {
				samples = append(samples, sample{elapsed, 1e3 * math.Abs(now.client-now.host), 100 * math.Abs(speed), bench.Millis(now.bound)})
			}
		})
		return samples
	}
}

// A score is what pooled runs amount to.
type score struct {
	errorP99, errorMax, speedP99 float64
	firstTick, firstError        float64
	bound, outside               float64
}

// scoreOf pools the frames from a time on; the bound must hold in all of them.
func scoreOf(runs [][]sample, from time.Duration) score {
	var errs, speeds, bounds, outside, firstTicks, firstErrs bench.Series
	for _, run := range runs {
		firstTicks.Add(bench.Millis(run[0].at))
		firstErrs.Add(run[0].err)
		for _, s := range run {
			if outside.Add(bench.Percent(s.err > s.bound)); s.at >= from {
				errs.Add(s.err)
				speeds.Add(s.speed)
				bounds.Add(s.bound)
			}
		}
	}
	return score{errs.Quantile(0.99), errs.Quantile(1), speeds.Quantile(0.99), firstTicks.Quantile(0.5), firstErrs.Quantile(0.5), bounds.Quantile(0.5), outside.Mean()}
}
