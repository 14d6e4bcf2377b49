package estimator

import "math"

var (
	// A turn is a change of the drift, by about usualTurn. One is looked for up to turnAge ago, at ages that are turnGap of themselves apart.
	usualTurn = 80e-6
	turnAge   = 130.0
	turnGap   = 0.15
	// Its odds go by turnRate times its age: the evidence can hardly rule out a recent one, and little is lost by waiting.
	turnRate = 1e-4
	// At sureOdds it is taken for certain.
	sureOdds  = 100.0
	turnDoubt = 1.1
)

// turnSteps are the new drifts that are tried on each side of the old one.
const turnSteps = 6

// findTurn returns the odds that the drift has changed, and the block at whose end it most likely did, with the new drift.
func (h *history) findTurn() (odds float64, last int, likeliest guess) {
	e, now := &h.evidence, h.steady.t
	noTurn, later := e.logLikelihood(h.steady.drift), now
	for i := h.count - 2; i >= 0 && now-h.space[i].end < turnAge; i-- {
		known := &h.space[i].belief
		if later-known.t <= turnGap*(now-known.t) {
			continue
		}
		e.assume(known.drift, known.t)
		g := average(known.drift, 0.75*usualTurn, 5*usualTurn, turnSteps, func(drift float64) float64 {
			return math.Log(bellOf(square(usualTurn)).at(drift-known.drift)) + e.logLikelihood(drift)
		})
		g.logOdds += math.Log(turnRate*(now-known.t)*(later-known.t)*square(e.calm())) - noTurn
		if odds == 0 || g.logOdds > likeliest.logOdds {
			last, likeliest = i, g
		}
		odds += math.Exp(g.logOdds)
		later = known.t
	}
	return odds, last, likeliest
}

// weighTurn finds the belief that a turn would lead to. If one is certain, the history starts from it.
func (h *history) weighTurn() {
	odds, last, g := h.findTurn()
	h.turnChance = 1 / (1 + 1/square(odds))
	known := &h.space[last].belief
	past := merged(known.drift, h.space[:last+1]...)
	past.bringForward(turnDoubt * math.Abs(g.drift-known.drift) * (h.space[last+1].end - h.space[last].start))
	if odds > sureOdds {
		h.space[last] = past
		h.steady.drift, h.steady.spread = g.drift, g.spread
		h.forget(last)
		return
	}
	past.merge(g.drift, h.blocks()[last+1:]...)
	h.turned = past.believe(g.drift, g.spread)
}
