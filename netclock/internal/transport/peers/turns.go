package peers

import "time"

const (
	// A datagram that the session took longer than congestedWait to accept met a full queue.
	congestedWait = time.Millisecond
	// datagramTurn is how many bytes of datagrams go between two turns of the stream.
	datagramTurn = 32 << 10
	// streamTurn is more than quic-go buffers, so a Write of it returns only once some has left.
	streamTurn = 1500
	// longestTurn ends the turn of a stream that the other end has stopped reading.
	longestTurn = 5 * time.Second
	// checkEvery and checkWait keep a check from costing a sound link more than its padding.
	checkEvery, checkWait = time.Second, 500 * time.Millisecond
)

// turns shares a congested link between the game's datagrams and the stream.
//
// quic-go always sends datagrams first, so a game that sends more than the link carries would
// stop its reliable messages for good. Now and then its datagrams wait until the stream has moved.
// An idle stream is given padding to move, since it may still have lost bytes to send again.
//
// A queue that is neither full nor empty stops the stream too, and shows no sign of it.
// So a message is followed by a check: a turn for which datagrams wait only after checkWait.
type turns struct {
	datagramBytes int // since the stream's last turn
	streamBytes   int // left in its present one
	began         time.Time
	isCheck       bool
	wantsCheck    bool
}

// sentDatagram reports whether the stream's turn begins.
func (t *turns) sentDatagram(size int, start, now time.Time) bool {
	if t.datagramBytes = min(t.datagramBytes+size, datagramTurn); t.datagramBytes < datagramTurn {
		return false
	}
	congested := now.Sub(start) > congestedWait
	if !congested && (!t.wantsCheck || t.isOpen(now) || now.Sub(t.began) < checkEvery) {
		return false
	}
	*t = turns{streamBytes: streamTurn, began: now, isCheck: !congested}
	return true
}

func (t *turns) queuedMessage() { t.wantsCheck = true }

func (t *turns) wrote(size int, now time.Time) {
	// After a wait, what has just left may be lost and have to wait again.
	t.wantsCheck = t.wantsCheck || t.isStreams(now)
	t.streamBytes = max(t.streamBytes-size, 0)
}

func (t *turns) isOpen(now time.Time) bool {
	return t.streamBytes > 0 && now.Sub(t.began) < longestTurn
}

func (t *turns) isStreams(now time.Time) bool {
	return t.isOpen(now) && (!t.isCheck || now.Sub(t.began) > checkWait)
}
