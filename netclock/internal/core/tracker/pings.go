package tracker

import "time"

const (
	// remembered is how many pings can still be answered; an older one is lost for good.
	remembered = 128
	// lossWindow is how many pings the loss is measured over.
	lossWindow = 64
)

// A pingLog remembers when recent pings left, so that a pong counts only if asked for, and once.
type pingLog struct {
	next, oldest uint32
	pings        [remembered]struct {
		sent     time.Duration
		answered bool
	}
}

func (l *pingLog) add(now time.Duration) (seq uint32) {
	seq = l.next
	p := &l.pings[seq%remembered]
	p.sent, p.answered = now, false
	l.next++
	if l.next-l.oldest > remembered {
		l.oldest++
	}
	return seq
}

func (l *pingLog) answer(seq uint32) (sent time.Duration, ok bool) {
	p := &l.pings[seq%remembered]
	if seq-l.oldest >= l.next-l.oldest || p.answered {
		return 0, false
	}
	p.answered = true
	return p.sent, true
}

// loss returns the unanswered share of the recent pings that left before the deadline.
func (l *pingLog) loss(deadline time.Duration) float64 {
	var lost, total float64
	for age := range min(l.next-l.oldest, lossWindow) {
		if p := l.pings[(l.next-1-age)%remembered]; p.answered {
			total++
		} else if p.sent < deadline {
			total++
			lost++
		}
	}
	return lost / max(total, 1)
}

// roundTrips keeps the newest round trips.
type roundTrips struct {
	window []time.Duration
	count  int
}

// add returns the window's mean, and the farthest that any round trip lies from it.
func (r *roundTrips) add(rtt time.Duration) (mean, jitter time.Duration) {
	r.window[r.count%len(r.window)] = rtt
	r.count++
	recent := r.window[:min(r.count, len(r.window))]
	for _, d := range recent {
		mean += d
	}
	mean /= time.Duration(len(recent))
	for _, d := range recent {
		jitter = max(jitter, (d - mean).Abs())
	}
	return mean, jitter
}
