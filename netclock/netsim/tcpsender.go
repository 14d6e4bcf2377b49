package netsim

import (
	"bytes"
	"cmp"
	"slices"
	"sync"
	"time"
)

// These are Linux's. Windows are in segments, however small those are.
const (
	firstTCPWindow, leastTCPWindow = 10, 2
	tcpBackoff                     = 0.7 // the share of the window that a loss leaves
	leastTimeout, mostTimeout      = 200 * time.Millisecond, 2 * time.Minute
	firstTimeout                   = time.Second
	mostTimeouts                   = 15 // in a row; then the sender gives up
)

type segment struct {
	number int
	data   []byte
	sent   time.Time // last

	arrived     bool // the receiver's knowledge, which each acknowledgement passes on
	acked, lost bool
}

func (s *segment) isLast() bool { return len(s.data) == 0 }

// A tcpAck answers one copy of a segment.
type tcpAck struct {
	next    int // all before it have arrived
	segment *segment
	sent    time.Time // of that copy
}

// A tcpSender decides when one end's segments go, and go again.
type tcpSender struct {
	lock     sync.Locker
	transmit func(*segment)

	unsent    bytes.Buffer
	finishing bool // the last segment has yet to go
	segments  int
	unacked   []*segment

	window, threshold float64 // a threshold of 0 is none
	lastCut           time.Time

	trip, variation, leastTrip time.Duration
	newestAcked                time.Time     // when the newest copy that has arrived was sent
	newestTrip                 time.Duration // and how long that took
	lastProgress               time.Time
	probed                     bool
	timeouts                   int
	timer                      *time.Timer
}

func (t *tcpSender) write(data []byte) {
	t.unsent.Write(data)
	t.advance()
}

func (t *tcpSender) finish() {
	t.finishing = true
	t.advance()
}

func (t *tcpSender) acknowledge(ack tcpAck) {
	now := time.Now()
	t.measure(now.Sub(ack.sent))
	if ack.sent.After(t.newestAcked) {
		t.newestAcked, t.newestTrip = ack.sent, now.Sub(ack.sent)
	}
	grows := ack.sent.After(t.lastCut) && float64(2*t.inFlight()) >= t.window
	for _, s := range t.unacked {
		// The blocks of an acknowledgement repeat those of the ones before, which may have been lost.
		isKnown := s == ack.segment || s.number < ack.next || (s.arrived && s.sent.Before(ack.sent))
		if isKnown && !s.acked {
			s.acked = true
			t.lastProgress, t.probed, t.timeouts = now, false, 0
			if grows {
				t.grow()
			}
		}
	}
	t.unacked = slices.DeleteFunc(t.unacked, func(s *segment) bool { return s.acked })
	t.advance()
}

func (t *tcpSender) measure(trip time.Duration) {
	if t.trip == 0 {
		t.trip, t.variation, t.leastTrip = trip, trip/2, trip
	}
	t.variation += ((t.trip - trip).Abs() - t.variation) / 4
	t.trip += (trip - t.trip) / 8
	t.leastTrip = min(t.leastTrip, trip)
}

func (t *tcpSender) grow() {
	if t.threshold == 0 || t.window < t.threshold {
		t.window++
	} else {
		t.window += 1 / t.window
	}
}

// cut shrinks the window, once for all the losses of a round trip.
func (t *tcpSender) cut(lost *segment, now time.Time) {
	if lost.sent.After(t.lastCut) {
		t.window = max(tcpBackoff*t.window, leastTCPWindow)
		t.threshold, t.lastCut = t.window, now
	}
}

func (t *tcpSender) inFlight() (segments int) {
	for _, s := range t.unacked {
		if !s.lost {
			segments++
		}
	}
	return segments
}

// advance does all that is due, and sets the timer for what is next.
func (t *tcpSender) advance() {
	if t.timeouts >= mostTimeouts {
		return
	}
	now := time.Now()
	if len(t.unacked) == 0 {
		t.lastProgress = now
	}
	suspect := t.findLosses(now)
	if !now.Before(t.lastProgress.Add(t.patience())) {
		t.endSilence(now)
	}
	t.sendWithinWindow(now)
	if len(t.unacked) == 0 {
		return
	}
	wait := t.lastProgress.Add(t.patience()).Sub(now)
	wait = min(wait, cmp.Or(suspect, wait))
	if t.timer == nil {
		t.timer = time.AfterFunc(wait, t.wake)
	} else {
		t.timer.Reset(wait)
	}
}

func (t *tcpSender) wake() {
	t.lock.Lock()
	defer t.lock.Unlock()
	t.advance()
}

// findLosses gives a segment that has been overtaken a quarter of a round trip more, as RACK does.
// It returns how long until the next is overdue, or 0.
func (t *tcpSender) findLosses(now time.Time) (next time.Duration) {
	for _, s := range t.unacked {
		if s.lost || !s.sent.Before(t.newestAcked) {
			continue
		}
		if left := s.sent.Add(t.newestTrip + t.leastTrip/4).Sub(now); left > 0 {
			next = min(left, cmp.Or(next, left))
			continue
		}
		s.lost = true
		if s.sent.After(t.lastCut) { // the first repeat waits for no room
			t.cut(s, now)
			t.send(s, now)
		}
	}
	return next
}

// patience is how long a silence may last: two round trips before a probe, and then a timeout that doubles.
func (t *tcpSender) patience() time.Duration {
	switch {
	case t.trip == 0:
		return min(firstTimeout<<t.timeouts, mostTimeout)
	case !t.probed:
		return 2*t.trip + 2*time.Millisecond
	}
	return min((t.trip+max(4*t.variation, leastTimeout))<<t.timeouts, mostTimeout)
}

func (t *tcpSender) endSilence(now time.Time) {
	t.lastProgress = now
	if !t.probed {
		t.probed = true
		t.send(t.unacked[len(t.unacked)-1], now)
		return
	}
	t.timeouts++
	t.cut(t.unacked[0], now)
	t.window = 1
	for _, s := range t.unacked {
		s.lost = true
	}
}

func (t *tcpSender) sendWithinWindow(now time.Time) {
	room := int(t.window) - t.inFlight()
	for _, s := range t.unacked {
		if s.lost && room > 0 {
			t.send(s, now)
			room--
		}
	}
	for ; room > 0 && (t.unsent.Len() > 0 || t.finishing); room-- {
		s := &segment{number: t.segments, data: slices.Clone(t.unsent.Next(segmentSize))}
		t.segments++
		t.finishing = t.finishing && !s.isLast()
		t.unacked = append(t.unacked, s)
		t.send(s, now)
	}
}

func (t *tcpSender) send(s *segment, now time.Time) {
	s.sent, s.lost = now, false
	t.transmit(s)
}
