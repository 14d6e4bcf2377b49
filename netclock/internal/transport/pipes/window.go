package pipes

import (
	"slices"
	"time"
)

const (
	// The bytes on their way are kept within a window, at which they queue for leastQueueing or a fifth of
	// the round trip. The first window takes a dozen full datagrams; the least still lets a transfer move.
	leastWindow, firstWindow, mostWindow = 3 << 10, 16 << 10, 4 << 20
	leastQueueing                        = 15 * time.Millisecond
	// emptyPathGain is how much the window may grow in a round trip that shows no queue.
	emptyPathGain = 1.5

	// A mark follows each marksPerWindow'th of the window, and at least leastMarkGap bytes.
	marksPerWindow, leastMarkGap = 16, 512
	// maxMarks bounds what we remember for a peer that acknowledges nothing.
	maxMarks = 256

	// After lightTime with at most lightLoad bytes on their way, the delay is the route's and not our queue's.
	lightLoad, lightTime = leastWindow + 1200, 2 * time.Second
)

// A mark is a message that asked to be acknowledged.
type mark struct {
	number   uint32
	offset   int64 // the bytes sent up to its end
	inFlight int   // sent and not acknowledged, then
	sent     time.Time
}

// A window keeps the bytes in a pipe near what its path holds. The pipe itself would take far more, and
// nothing can be dropped from there. It reads no clock, and its owner locks it.
type window struct {
	size                       int
	sent, marked, acknowledged int64
	lastMark                   uint32
	marks                      []mark

	trip, leastTrip time.Duration
	lightSince      time.Time
	lightTrip       time.Duration // the least since lightSince

	// The highest estimates of the right size, in this round trip and the one before.
	estimate, formerEstimate int
	roundStart               time.Time
}

func (w *window) inFlight() int { return int(w.sent - w.acknowledged) }

// needsMark reports whether bytes that no mark follows fill much of the window, as they may once it has shrunk.
func (w *window) needsMark() bool { return len(w.marks) == 0 && w.inFlight() > w.size/4 }

// send counts a message, and returns its mark or 0. A probe always gets one.
func (w *window) send(now time.Time, size int, isProbe bool) uint32 {
	w.sent += int64(size)
	due := w.lastMark == 0 || w.sent-w.marked >= int64(max(w.size/marksPerWindow, leastMarkGap))
	if !due && !isProbe {
		return 0
	}
	if len(w.marks) == maxMarks {
		w.marks = slices.Delete(w.marks, 0, 1)
	}
	w.marked = w.sent
	w.lastMark = max(w.lastMark+1, 1)
	w.marks = append(w.marks, mark{w.lastMark, w.sent, w.inFlight(), now})
	return w.lastMark
}

// acknowledge takes all up to a mark as arrived or lost. It is false for a mark that is not awaited.
func (w *window) acknowledge(now time.Time, number uint32) bool {
	i := slices.IndexFunc(w.marks, func(m mark) bool { return m.number == number })
	if i < 0 {
		return false
	}
	m := w.marks[i]
	w.marks = slices.Delete(w.marks, 0, i+1)
	w.acknowledged = m.offset
	trip := max(now.Sub(m.sent), time.Microsecond)
	w.measure(now, trip, m.inFlight)
	w.resize(now, trip, m.inFlight)
	return true
}

func (w *window) measure(now time.Time, trip time.Duration, inFlight int) {
	if w.trip == 0 {
		w.trip = trip
		w.leastTrip = trip
	}
	w.trip += (trip - w.trip) / 8
	w.leastTrip = min(w.leastTrip, trip)

	// Without this, a route that has become longer would look like a queue for good.
	w.lightTrip = min(w.lightTrip, trip)
	switch {
	case inFlight > lightLoad:
		w.lightSince = time.Time{}
	case w.lightSince.IsZero():
		w.lightSince = now
		w.lightTrip = trip
	case now.Sub(w.lightSince) >= lightTime:
		w.leastTrip = w.lightTrip
		w.lightSince = time.Time{}
	}
}

func (w *window) resize(now time.Time, trip time.Duration, inFlight int) {
	queueing := max(leastQueueing, w.leastTrip/5)
	wanted := w.leastTrip + queueing
	gain := min(float64(wanted)/float64(trip), 2)
	if trip < w.leastTrip+queueing/4 {
		gain = max(gain, emptyPathGain)
	}
	estimate := int(float64(inFlight) * gain)
	if trip <= wanted { // a game that sends little keeps its room for a burst
		estimate = max(estimate, w.size)
	}
	if now.Sub(w.roundStart) >= wanted {
		w.roundStart = now
		w.formerEstimate = w.estimate
		w.estimate = 0
	}
	// The highest of two rounds, since a lost packet delays a round of acknowledgements without any queue.
	w.estimate = max(w.estimate, estimate)
	w.size = min(max(w.estimate, w.formerEstimate, leastWindow), mostWindow)
}

// capacity is in bytes a second, or 0 before the first acknowledgement.
func (w *window) capacity() int {
	if w.trip == 0 {
		return 0
	}
	return int(min(float64(w.size)/w.trip.Seconds(), 1<<30))
}
