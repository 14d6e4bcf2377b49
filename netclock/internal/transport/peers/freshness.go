package peers

import "time"

const (
	// burstWait is how long a burst may take to leave. A queue that lasts longer is congestion.
	burstWait = 150 * time.Millisecond
	// Under congestion, a message that has waited too long gives way to any from a later frame. Too long is
	// between leastWait and burstWait, so that about half of those that leave have waited under usualWait.
	leastWait, usualWait, frameSpan = 5 * time.Millisecond, 10 * time.Millisecond, 2 * time.Millisecond
	// That limit moves by a millisecond in each adaptation milliseconds.
	adaptation = 8
	// Congestion is over after calmTime with nothing dropped.
	calmTime = 250 * time.Millisecond
)

// freshness decides when the game's datagrams are too old to send. A burst is given time, since all of it
// is news. A game that keeps sending more than the link carries is better served by its newest messages.
type freshness struct {
	busySince      time.Time // when the queue was last empty
	congestedUntil time.Time
	lastLeft       time.Time
	impatience     time.Duration // taken off burstWait under congestion
}

// left is told of each message as it leaves. A link that is only now and then too slow thus gets time to catch up.
func (f *freshness) left(queued, now time.Time) {
	step := min(now.Sub(f.lastLeft), burstWait) / adaptation
	f.lastLeft = now
	if now.Sub(queued) <= usualWait {
		step = -step
	}
	f.impatience = min(max(f.impatience+step, 0), burstWait-leastWait)
}

// queued is told of each message, after it has been added.
func (f *freshness) queued(q *queue[outgoing], now time.Time) {
	if q.Len() == 1 {
		f.busySince = now
	}
}

func (f *freshness) oldestIsStale(q *queue[outgoing], now time.Time) bool {
	oldest, newest := q.At(0).queued, q.At(q.Len()-1).queued
	congested := now.Before(f.congestedUntil) || now.Sub(f.busySince) > burstWait
	superseded := now.Sub(oldest) > burstWait-f.impatience && newest.Sub(oldest) > frameSpan
	stale := now.Sub(oldest) > burstWait || (congested && superseded)
	if stale {
		f.congestedUntil = now.Add(calmTime)
	}
	return stale
}
