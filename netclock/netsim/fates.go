package netsim

import (
	"cmp"
	"math/rand/v2"
	"time"
)

// headerSize is what IPv4 and UDP add to a payload.
const headerSize = 28

// fates decides what a Direction does to each packet.
type fates struct {
	Direction
	replay replay
	since  time.Time // when the rules were set
	random *rand.Rand

	losing    bool
	busyUntil time.Time
}

func (f *fates) chance(share float64) bool { return share > 0 && f.random.Float64() < share }

// passage returns the delay of a packet sent now, less its noise, or false if it is lost.
func (f *fates) passage(now time.Time, size int) (time.Duration, bool) {
	if f.MTU > 0 && size > f.MTU {
		return 0, false
	}
	queued, fits := f.enqueue(now, size)
	troubled, spared := f.trouble(now.Sub(f.since))
	measured, answered := f.replay.at(now.Sub(f.since))
	return f.Delay + queued + troubled + measured, !f.lose() && fits && spared && answered
}

func (f *fates) noise() time.Duration {
	noise := time.Duration(f.random.ExpFloat64() * float64(f.Jitter))
	if f.chance(f.Spikes) {
		noise += f.SpikeMin + time.Duration(f.random.Float64()*float64(f.SpikeMax-f.SpikeMin))
	}
	return noise
}

// lose is Gilbert's model of two states, with the chances that give Loss and LossBurst.
func (f *fates) lose() bool {
	if f.LossBurst <= 1 || f.Loss == 0 || f.Loss == 1 {
		return f.chance(f.Loss)
	}
	ending := min(1/f.LossBurst, (1-f.Loss)/f.Loss)
	if f.losing {
		f.losing = !f.chance(ending)
	} else {
		f.losing = f.chance(ending * f.Loss / (1 - f.Loss))
	}
	return f.losing
}

func (f *fates) enqueue(now time.Time, size int) (time.Duration, bool) {
	if f.Bandwidth == 0 {
		return 0, true
	}
	wait := max(f.busyUntil.Sub(now), 0)
	if wait > cmp.Or(f.Queue, 100*time.Millisecond) {
		return 0, false
	}
	wait += time.Duration(size+headerSize) * 8 * time.Second / time.Duration(f.Bandwidth)
	f.busyUntil = now.Add(wait)
	return wait, true
}

func (f *fates) trouble(elapsed time.Duration) (delay time.Duration, spared bool) {
	for _, e := range f.Episodes {
		into := elapsed - e.Start
		if e.Every > 0 && into > 0 {
			into %= e.Every
		}
		if into < 0 || into >= e.Length {
			continue
		}
		if e.Drop {
			return 0, false
		}
		if delay += e.Delay; e.Hold {
			delay += e.Length - into
		}
	}
	return delay, true
}
