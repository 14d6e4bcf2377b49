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
)

// turns shares a congested link between the game's datagrams and the stream.
//
// quic-go always sends datagrams first, so a game that sends more than the link carries would
// stop its reliable messages for good. Now and then its datagrams wait until the stream has moved.
// An idle stream is given padding to move, since it may still have lost bytes to send again.
type turns struct {
	datagramBytes int // since the stream's last turn
	streamBytes   int // left in its present one
	until         time.Time
}

// sentDatagram reports whether the stream's turn begins.
func (t *turns) sentDatagram(size int, start, now time.Time) bool {
	if t.datagramBytes = min(t.datagramBytes+size, datagramTurn); t.datagramBytes < datagramTurn || now.Sub(start) <= congestedWait {
		return false
	}
	*t = turns{streamBytes: streamTurn, until: now.Add(longestTurn)}
	return true
}

func (t *turns) wrote(size int) { t.streamBytes = max(t.streamBytes-size, 0) }

func (t *turns) isStreams(now time.Time) bool { return t.streamBytes > 0 && now.Before(t.until) }
