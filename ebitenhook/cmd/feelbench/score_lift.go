package main

import (
	"math"

	"github.com/ebitempo/ebitempo/netclock/cmd/bench"
)

// liftSamples are how well the things in one picture agree, in px.
type liftSamples struct {
	offs bench.Series // of the riders, from the lift
	// A bullet's distance from the own ship counts in the first Draw that shows its hit.
	hits, uncorrectedHits bench.Series
}

func (s *liftSamples) add(own *ownView, last, next drawing) {
	if s.offs.Add(next.offLift); next.hitBy != 0 && next.hitBy != last.hitBy {
		if s.hits.Add(next.hitFrom); !own.isCorrecting(next.at) {
			s.uncorrectedHits.Add(next.hitFrom)
		}
	}
}

// farthestHit is a bullet's reach, and the most that it flies towards a rider in a tick. A game on one machine draws it that far off too.
func farthestHit(tickRate int) float64 {
	return bulletReach + math.Hypot(bulletSpeed+liftSpeed, speed)/float64(tickRate)
}
