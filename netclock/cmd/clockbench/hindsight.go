package main

import (
	"math"
	"testing"
	"time"
)

// bestDelay returns the least fixed delay, in ticks, with which at most 1% of any player's frames would have waited in lockstep.
// It is that of an ideal relay on the same links: it passes each input on at once, and every packet repeats all before it.
func bestDelay(t *testing.T, m rollbackMatch) (best float64, err error) {
	count := int(m.length / frameLength)
	confirmed, downs := make([]time.Duration, count), [][]time.Duration{}
	phase := func(tick int) time.Duration { return frameLength * time.Duration(tick%1000) / 1000 } // of frames against ticks
	for client := range m.clients() {
		taken, err := transits(t, m.link, m.seed<<16+uint64(client), count)
		if err != nil {
			return 0, err
		}
		downs = append(downs, taken[1])
		read := func(tick int) time.Duration { return time.Duration(tick)*frameLength + phase(tick*(client+1)) }
		for tick, at := range firstArrivals(taken[0], read) {
			confirmed[tick] = max(confirmed[tick], at)
		}
	}
	for client, down := range downs {
		var needed []float64
		for tick, at := range firstArrivals(down, func(tick int) time.Duration { return confirmed[tick] }) {
			needed = append(needed, math.Ceil(float64(at-phase(tick*(client+1)))/float64(frameLength))-float64(tick))
		}
		best = max(best, quantile(needed, 0.99))
	}
	return best, nil
}

// firstArrivals returns when each tick's news first arrives, in its own packet or a later one.
func firstArrivals(transits []time.Duration, sent func(tick int) time.Duration) []time.Duration {
	arrivals, first := make([]time.Duration, len(transits)), lostTransit
	for tick := len(transits) - 1; tick >= 0; tick-- {
		first = min(first, sent(tick)+transits[tick])
		arrivals[tick] = first
	}
	return arrivals
}
