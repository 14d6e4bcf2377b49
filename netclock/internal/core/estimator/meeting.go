package estimator

import "math"

const (
	// A lift moves the middle by about lopsidedShare of itself, or with evenChance by only evenShare.
	lopsidedShare, evenShare, evenChance = 0.35, 0.05, 0.02
	// A window is half as quiet once its lift is quietLift and its round trip ranges over quietRange.
	// It is never less so than leastQuiet.
	quietLift, quietRange, leastQuiet = 2e-3, 1e-3, 0.015
	// A drift changed at an uncertain moment, which adds kinkShare of the greatest variance that it could.
	kinkShare = 0.2
)

// A meeting is the memory of older samples beside the window's middle. A corridor that is wider than the least round trip is
// lifted, by a queue or a longer route. Its middle is then off by up to half of the lift, unless both directions rose evenly.
type meeting struct {
	old, new belief
	// The variances of the two, the second also for an even lift.
	oldDoubt, newDoubt, evenDoubt float64
	gap, wander                   float64
	// quiet is 1 with no lift, or one that holds still. It scales each chance of a new drift,
	// since a queue that grows or drains is a far likelier cause of a tilt.
	quiet float64
}

func newMeeting(old, middle belief, leastTrip, newestWidth, tripRange float64) meeting {
	m := meeting{old: old, new: middle, gap: middle.t - old.t}
	m.wander = usualWander * math.Sqrt(max(middle.fitted-old.t, windowLength)/(1.5*windowLength))
	lift := max(middle.width-leastTrip, 0)
	byLift := 1 / (1 + square(max(lift, newestWidth-leastTrip)/quietLift))
	byRange := 1 / (1 + power(tripRange/quietRange, 4))
	m.quiet = max(byLift, byRange, leastQuiet)
	m.old.variance += square(m.wander*m.gap) / 3
	m.oldDoubt = m.old.variance + square(lopsidedShare*max(old.width-leastTrip, 0))
	m.newDoubt, m.evenDoubt = middle.variance+square(lopsidedShare*lift), middle.variance+square(evenShare*lift)
	return m
}

// student is a bell with heavy tails, up to a constant.
func student(x, variance float64) float64 {
	return 1 / (square(1+x*x/(3*variance)) * math.Sqrt(variance))
}

// agreement returns the likelihoods of a mismatch between the two, for a lift that is even and one that is not.
func (m *meeting) agreement(mismatch, moreDoubt float64) (even, lopsided float64) {
	doubt := m.oldDoubt + moreDoubt
	return evenChance * student(mismatch, doubt+m.evenDoubt), (1 - evenChance) * student(mismatch, doubt+m.newDoubt)
}

// kink returns when the old drift gave way to a new one. Two windows under the same lift are off by the
// same amount, so their lines cross at that moment. Otherwise the best guess is the start of this one.
func (m *meeting) kink(drift, start float64) float64 {
	change := drift - m.old.drift
	if math.Abs(m.new.width-m.old.seen.width) >= 3*math.Abs(change)*windowLength {
		return start
	}
	apart := m.new.offset + drift*(start-m.new.t) - m.old.seen.middle - m.old.drift*(start-m.old.fitted)
	return start - min(max(apart/change, -windowLength), windowLength)
}

// merge gives b, which has its drift, the offset of the two by their doubts. start is that of the window.
func (m *meeting) merge(b *belief, start float64) {
	change := square(b.drift - m.old.drift)
	isChanged := change / (change + 9*(square(m.old.spread)+square(m.wander)))
	from := m.old.t + isChanged*max(m.kink(b.drift, start)-m.old.t, 0)
	offset, coasting := m.old.at(from), square(b.spread*m.gap)
	mismatch := m.new.offset - offset - b.drift*(m.new.t-from)
	more := square(isChanged) * (square(m.old.spread*(from-m.old.t)) + kinkShare*change*square(m.gap))
	more += max(square(mismatch)-4*(m.oldDoubt+more+m.newDoubt+coasting), 0) // what no lift explains shows the memory to be wrong

	even, lopsided := m.agreement(mismatch, more+coasting)
	doubt := m.oldDoubt + more
	wideGain := doubt / (doubt + m.newDoubt)
	gain := (lopsided*wideGain + even*doubt/(doubt+m.evenDoubt)) / (even + lopsided)
	b.t, b.offset = from+gain*(m.new.t-from), offset+gain*(m.new.offset-offset)
	b.variance = square(1-gain)*(m.old.variance+more) + square(gain)*m.evenDoubt
	b.width = m.old.width + wideGain*(m.new.width-m.old.width)
}
