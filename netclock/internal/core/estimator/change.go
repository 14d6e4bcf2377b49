package estimator

// changeEvidence is the log-likelihood ratio that proves a new drift. A false alarm costs most of the window.
const changeEvidence = 11

// recentSpans are the numbers of newest blocks in which a change of drift is looked for.
var recentSpans = [...]int{10, 16, 24, 36}

// driftChanged looks for a new drift in the newest blocks, and returns how many show it, or 0.
// One span is tried for each block, in turn.
func driftChanged(w *window, old *fit) (blocks int) {
	blocks = recentSpans[w.closed%len(recentSpans)]
	if w.count <= blocks || old.unstable {
		return 0
	}
	recent := w.newest(blocks)
	fresh := weigh(&recent, weigh(&recent, belief{old.drift, usualDrift}).belief).drift
	var gains [2]float64
	for d := range gains {
		var f floor
		f.load(&recent, d, sign[d]*fresh)
		with, _ := f.evaluate(sign[d]*fresh, 0)
		without, _ := f.evaluate(sign[d]*old.drift, 0)
		gains[d] = with - without
	}
	// A queue that grows steadily tilts one floor alone, so the new drift must not fit the other floor worse.
	if gains[up]+gains[down] < changeEvidence || min(gains[up], gains[down]) < -1 {
		return 0
	}
	return blocks
}
