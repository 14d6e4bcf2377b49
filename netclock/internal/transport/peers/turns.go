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
	// Checks are at least checkEvery apart and hold datagrams back only after checkWait, so a healthy link pays only the padding.
	checkEvery, checkWait = time.Second, 500 * time.Millisecond
)

// turns shares a congested link between the game's datagrams and the stream.
//
// quic-go always sends datagrams first, so a game that sends more than the link carries would
// stop its reliable messages for good. Now and then its datagrams wait until the stream has moved.
// An idle stream is given padding to move, since it may still have lost bytes to send again.
//
// A datagram queue that never empties stops the stream too, even if it is never full and so no send blocks.
// So a reliable message is followed by a check: a turn in which datagrams wait only once checkWait has passed.
type turns struct {
	datagramBytes int // since the stream's last turn
	streamBytes   int // left in its present one
	began         time.Time
	isCheck       bool
	wantsCheck    bool
}

// sentDatagram counts a datagram that the session took from start to now to accept. It reports whether the stream's turn begins.
func (t *turns) sentDatagram(size int, start, now time.Time) bool {
	t.datagramBytes = min(t.datagramBytes+size, datagramTurn)
	if t.datagramBytes < datagramTurn {
		return false
	}
	congested := now.Sub(start) > congestedWait
	checkDue := t.wantsCheck && !t.isOpen(now) && now.Sub(t.began) >= checkEvery
	if !congested && !checkDue {
		return false
	}
	*t = turns{streamBytes: streamTurn, began: now, isCheck: !congested}
	return true
}

func (t *turns) queuedMessage() { t.wantsCheck = true }

func (t *turns) wrote(size int, now time.Time) {
	// If datagrams had to wait for these bytes, resending them could be starved too, so check again.
	t.wantsCheck = t.wantsCheck || t.streamHasPriority(now)
	t.streamBytes = max(t.streamBytes-size, 0)
}

func (t *turns) isOpen(now time.Time) bool {
	return t.streamBytes > 0 && now.Sub(t.began) < longestTurn
}

// streamHasPriority reports whether the game's datagrams must wait.
func (t *turns) streamHasPriority(now time.Time) bool {
	return t.isOpen(now) && (!t.isCheck || now.Sub(t.began) > checkWait)
}
