package main

import (
	"math"
	"slices"
	"sync"
	"time"

	"github.com/ebitempo/ebitempo/netclock/cmd/bench"
)

// A lineFit is a model of the method that NTP daemons such as chronyd use; it is not chronyd. It fits a line through the
// samples' offsets, weighted by how near each is to the least round trip. Its times are in seconds.
type lineFit struct {
	samples []fitSample
	// The host is ahead by offset at the local time center.
	center, offset, drift float64
	deviation, driftError float64
}

type fitSample struct{ at, offset, halfTrip float64 }

// These are the best of a grid of settings, on the generated links that the estimator was developed on.
const (
	fitWindow    = 512  // samples
	fitScaleAt   = 0.12 // the quantile of the round trips that is the weights' scale
	fitDropAbove = 4    // a sample is dropped that is slower than the fastest by this many deviations
	fitRunsLimit = 10   // the window shrinks while the residuals' runs are this many deviations too few
	fitUsualPPM  = 60   // the drift is drawn toward 0 as by a prior of this width
)

func (f *lineFit) at(local float64) float64 { return f.offset + f.drift*(local-f.center) }

func (f *lineFit) add(sent, host, received float64) {
	const leastSamples = 32
	s := fitSample{(sent + received) / 2, host - (sent+received)/2, (received - sent) / 2}
	if n := len(f.samples); n >= leastSamples {
		fastest := slices.MinFunc(f.samples, func(a, b fitSample) int { return int(math.Copysign(1, a.halfTrip-b.halfTrip)) })
		slower := s.halfTrip - fastest.halfTrip
		allowed := fitDropAbove*f.deviation + (s.at-f.samples[n-1].at)*(f.driftError+1e-6)
		if slower > allowed && math.Abs(s.offset-f.at(s.at)) < slower+allowed {
			return
		}
	}
	f.samples = append(f.samples[max(len(f.samples)+1-fitWindow, 0):], s)
	for f.fit(); len(f.samples) > leastSamples && !f.looksRandom(); f.fit() {
		f.samples = f.samples[len(f.samples)/8:]
	}
}

func (f *lineFit) fit() {
	trips := make(bench.Series, len(f.samples))
	for i, s := range f.samples {
		trips[i] = s.halfTrip
	}
	least := trips.Quantile(0)
	scale := max(trips.Quantile(fitScaleAt)-least, 1e-6)
	weight := func(s fitSample) float64 {
		spread := 1 + (s.halfTrip-least)/scale
		return 1 / (spread * spread)
	}
	var total, center, mean float64
	for _, s := range f.samples {
		w := weight(s)
		total, center, mean = total+w, center+w*s.at, mean+w*s.offset
	}
	f.center, f.offset = center/total, mean/total
	var tt, ty, yy float64
	for _, s := range f.samples {
		w, t, y := weight(s), s.at-f.center, s.offset-f.offset
		tt, ty, yy = tt+w*t*t, ty+w*t*y, yy+w*y*y
	}
	residual := max(yy-ty*ty/max(tt, 1e-12), 1e-12)
	variance := residual / float64(max(len(f.samples)-2, 1))
	usual := fitUsualPPM * 1e-6
	tt += variance / (usual * usual)
	f.drift, f.driftError, f.deviation = ty/tt, math.Sqrt(variance/tt), math.Sqrt(residual/total)
}

// looksRandom is Wald and Wolfowitz's test of the runs of the residuals' signs.
func (f *lineFit) looksRandom() bool {
	var runs, above float64
	wasAbove := false
	for i, s := range f.samples {
		isAbove := s.offset > f.at(s.at)
		if i == 0 || isAbove != wasAbove {
			runs++
		}
		if isAbove {
			above++
		}
		wasAbove = isAbove
	}
	n := float64(len(f.samples))
	expected := 1 + 2*above*(n-above)/n
	return runs >= expected-fitRunsLimit*math.Sqrt(max((expected-1)*(expected-2), 0)/(n-1))
}

// startLineFit reads the fit itself in each frame, so it pays nothing for a smooth speed as ours does.
func startLineFit(p pair, clientNow func() time.Time) contender {
	const burst = 15
	hostEpoch, clientEpoch := time.Now(), clientNow()
	host := func() float64 { return time.Since(hostEpoch).Seconds() }
	local := func() float64 { return clientNow().Sub(clientEpoch).Seconds() }
	var mu sync.Mutex
	var fit lineFit
	stop := startPings(p, burst, local, host, func(sent, stamp float64) {
		mu.Lock()
		defer mu.Unlock()
		fit.add(sent, stamp, local())
	})
	return contender{stop: stop, frame: func() reading {
		mu.Lock()
		defer mu.Unlock()
		return reading{host: host(), client: local() + fit.at(local()), ticking: len(fit.samples) > 0}
	}}
}
