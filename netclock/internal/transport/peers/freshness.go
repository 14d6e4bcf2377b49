package peers

import "time"

const (
	// burstWait is how long a burst may take to leave. A queue that lasts longer is congestion.
	burstWait = 150 * time.Millisecond
	// Under congestion, a message that has waited congestedWait gives way to any from a later frame.
	congestedWait, frameSpan = 25 * time.Millisecond, 2 * time.Millisecond
	// Congestion is over after calmTime with nothing dropped.
	calmTime = 250 * time.Millisecond
)

// freshness decides when the game's datagrams are too old to send. A burst is given time, since all of it
// is news. A game that keeps sending more than the link carries is better served by its newest messages.
type freshness struct {
	busySince      time.Time // when the queue was last empty
	congestedUntil time.Time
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
	superseded := now.Sub(oldest) > congestedWait && newest.Sub(oldest) > frameSpan
	stale := now.Sub(oldest) > burstWait || (congested && superseded)
	if stale {
		f.congestedUntil = now.Add(calmTime)
	}
	return stale
}
