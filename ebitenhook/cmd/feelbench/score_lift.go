package main

import "math"

// A liftScore is how well the things in one picture agree, in px.
type liftScore struct {
	MeanOff, WorstOff float64 // of the riders, from the lift
	// A bullet's distance from the own ship counts in the first Draw that shows its hit.
	Hits                int
	MeanHit, WorstHit   float64
	WorstUncorrectedHit float64 // while no misprediction of the own ship is being eased
}

type liftSamples struct{ offs, hits, uncorrectedHits series }

func (s *liftSamples) add(own *ownView, last, next drawing) {
	if s.offs.add(next.offLift); next.hitBy != 0 && next.hitBy != last.hitBy {
		if s.hits.add(next.hitFrom); !own.isCorrecting(next.at) {
			s.uncorrectedHits.add(next.hitFrom)
		}
	}
}

func (s *liftSamples) score() liftScore {
	return liftScore{s.offs.mean(), s.offs.most(), len(s.hits), s.hits.mean(), s.hits.most(), s.uncorrectedHits.most()}
}

// farthestHit is a bullet's reach, and the most that it flies towards a rider in a tick. A game on one machine draws it that far off too.
func farthestHit(tickRate int) float64 {
	return bulletReach + math.Hypot(bulletSpeed+liftSpeed, speed)/float64(tickRate)
}
