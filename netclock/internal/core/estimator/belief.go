package estimator

import "math"

const (
	// The doubt in a drift grows by the share ageing each second.
	ageing = 0.25
	// Two drifts differ plainly once the square of their difference is plainChange times its variance.
	plainChange = 30
)

// A belief is the offset and the drift, with how sure they are. Its zero value knows nothing.
type belief struct {
	t, offset, variance float64 // at t, the offset's error does not depend on the drift's
	drift, spread       float64
	width               float64 // of the corridor that the offset is from

	fitted float64  // when the window was last fitted
	noise  float64  // of the window then
	seen   corridor // what that window said alone, at that time
}

func (b *belief) at(t float64) float64 { return b.offset + b.drift*(t-b.t) }

// steady keeps a sure drift through the moments in which the window says little.
func (b *belief) steady(last *belief, quiet float64) {
	ours, theirs := square(b.spread), square(last.spread*(1+ageing*quiet*(b.fitted-last.fitted)))
	theirs += max(square(b.drift-last.drift)-plainChange*(ours+theirs), 0)
	gain := theirs / (theirs + ours)
	b.drift, b.spread = last.drift+gain*(b.drift-last.drift), math.Sqrt(gain*ours+(1-gain)*theirs)
}

// fit returns the belief that the window and the memory lead to, starting from the last.
func (w *window) fit(f *floors, last *belief, leastTrip float64) belief {
	now := w.now()
	f.load(w.all(), now, last.drift)
	b := f.middle(now, last.drift)
	b.noise, b.fitted = f.noise(), now
	newest := corridorOf(w.all()[max(w.count-leastSamples, 0):], now, last.drift)
	m := newMeeting(w.before, b, leastTrip, newest.width, f.recentTripRange())
	b.drift, b.spread = m.findDrift(f, last)
	if w.count > leastSamples {
		b.steady(last, m.quiet)
	}
	b.seen = corridor{middle: b.at(now), width: b.width}
	if w.before.spread > 0 {
		m.merge(&b, w.entries[0].points[down].t)
	}
	return b
}
