package quicnet

import "time"

const (
	// paceGain keeps the pace from being the limit: that is the window's job.
	paceGain = 1.25
	// paceBytes may leave together, so that small messages still fill a packet.
	paceBytes = 1000
	// leastPause is the shortest that is worth a timer.
	leastPause = 2 * time.Millisecond
)

// A pace spreads a full window's packets over the round trip. quic-go lets ten leave together, and their
// acknowledgements then come together too. In the silence between, an input would find no room.
type pace struct {
	due    time.Time // when the bytes so far would have left, at an even rate
	paused bool
}

// sent notes bytes that have left, of a link that carries capacity bytes a second.
func (p *pace) sent(now time.Time, bytes, capacity int) {
	timeOf := func(bytes int) time.Duration {
		return time.Duration(float64(bytes) / (paceGain * float64(capacity)) * float64(time.Second))
	}
	if p.due.Before(now) {
		p.due = now
	}
	p.due = p.due.Add(timeOf(bytes))
	p.paused = p.paused || p.due.Sub(now) > max(timeOf(paceBytes), leastPause)
}

// wait returns how long until more may leave.
func (p *pace) wait() time.Duration {
	if !p.paused {
		return 0
	}
	wait := max(time.Until(p.due), 0)
	p.paused = wait > 0
	return wait
}
