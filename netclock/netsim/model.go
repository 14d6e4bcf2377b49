package netsim

import (
	"cmp"
	"math/rand/v2"
	"time"
)

// headerSize is what IPv4 and UDP add to a payload.
const headerSize = 28

// A model decides what a Direction does to each packet.
type model struct {
	Direction
	replay replay
	since  time.Time // when the rules were set
	random *rand.Rand

	losing    bool
	busyUntil time.Time
}

func (m *model) chance(share float64) bool { return share > 0 && m.random.Float64() < share }

// transit returns the delay of a packet sent now, less its noise, or false if it is lost.
func (m *model) transit(now time.Time, size int) (time.Duration, bool) {
	if m.MTU > 0 && size > m.MTU {
		return 0, false
	}
	queued, fits := m.enqueue(now, size)
	extra, passes := m.episodes(now.Sub(m.since))
	measured, answered := m.replay.at(now.Sub(m.since))
	return m.Delay + queued + extra + measured, !m.lose() && fits && passes && answered
}

func (m *model) noise() time.Duration {
	noise := time.Duration(m.random.ExpFloat64() * float64(m.Jitter))
	if m.chance(m.Spikes) {
		noise += m.SpikeMin + time.Duration(m.random.Float64()*float64(m.SpikeMax-m.SpikeMin))
	}
	return noise
}

// lose reports whether the next packet is lost, by Gilbert's two-state model with the chances that give Loss and LossBurst.
func (m *model) lose() bool {
	if m.LossBurst <= 1 || m.Loss == 0 || m.Loss == 1 {
		return m.chance(m.Loss)
	}
	ending := min(1/m.LossBurst, (1-m.Loss)/m.Loss)
	if m.losing {
		m.losing = !m.chance(ending)
	} else {
		m.losing = m.chance(ending * m.Loss / (1 - m.Loss))
	}
	return m.losing
}

func (m *model) enqueue(now time.Time, size int) (time.Duration, bool) {
	if m.Bandwidth == 0 {
		return 0, true
	}
	wait := max(m.busyUntil.Sub(now), 0)
	if wait > cmp.Or(m.Queue, 100*time.Millisecond) {
		return 0, false
	}
	wait += time.Duration(size+headerSize) * 8 * time.Second / time.Duration(m.Bandwidth)
	m.busyUntil = now.Add(wait)
	return wait, true
}

// episodes returns the delay that the current episodes add, or false if one of them drops the packet.
func (m *model) episodes(elapsed time.Duration) (delay time.Duration, passes bool) {
	for _, e := range m.Episodes {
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
		delay += e.Delay
		if e.Hold {
			delay += e.Length - into
		}
	}
	return delay, true
}
