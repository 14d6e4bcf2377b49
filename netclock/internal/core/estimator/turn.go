package estimator

import "math"

const (
	// A turn is a change of the drift, by about usualTurn. It is looked for up to turnAge ago, at ages turnGap of themselves apart.
	usualTurn, turnAge, turnGap = 80e-6, 130, 0.15
	// Its odds go by turnRate times its age, since little is lost by waiting with a recent one. At sureOdds it is certain.
	turnRate, sureOdds = 4e-4, 1e4
)

// findTurn returns the odds that the drift has changed, and the block at whose end it most likely did.
func (h *history) findTurn() (odds float64, last int) {
	e, now := &h.evidence, h.steady.t
	noTurn := e.logLikelihood(h.steady.drift) // as findDrift left the pairs, with no drift assumed
	lastTried, best := now, 0.0
	for i := len(h.blocks) - 2; i >= 0 && now-h.blocks[i].end < turnAge; i-- {
		known, turn := &h.blocks[i].belief, &h.blocks[i].turn
		if lastTried-known.t <= turnGap*(now-known.t) {
			continue
		}
		e.assume(known.drift, known.t)
		// A few steps do, since each search starts where the last one ended.
		*turn = meanDrift(turn.drift, 2*turn.spread, 8*turn.spread, 3, func(drift float64) float64 {
			return math.Log(densityOf(square(usualTurn)).at(drift-known.drift)) + e.logLikelihood(drift)
		})
		stretch := min(lastTried-known.t, 2*longestBlock) // a silence is no sign of a turn
		here := turnRate * (now - known.t) * stretch * square(e.calm()) * math.Exp(turn.logOdds-noTurn)
		if here > best {
			last, best = i, here
		}
		odds += here
		lastTried = known.t
	}
	return odds, last
}

// weighTurn finds the belief that a turn would lead to. If one is certain, the history starts from it.
func (h *history) weighTurn() {
	odds, last := h.findTurn()
	known, turn := h.blocks[last].belief, h.blocks[last].turn
	past := merged(known.drift, h.blocks[:last+1]...)
	past.bringForward(math.Abs(turn.drift-known.drift) * (h.steady.t - known.t))
	if odds > sureOdds {
		last += (len(h.blocks) - 1 - last) / 3 // the turn may be later than it seems
		h.blocks[last] = past
		h.forget(last, turn.drift, turn.spread)
		return
	}
	all := merged(turn.drift, past, merged(turn.drift, h.blocks[last+1:]...))
	h.turned = all.believe(turn.drift, turn.spread)
	h.turnChance = 1 / (1 + 1/square(odds))
}
