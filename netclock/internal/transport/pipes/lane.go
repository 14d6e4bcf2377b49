package pipes

import (
	"sync"
	"time"
)

// maxWaiting bounds each of a lane's queues. Pings and inputs wait for no room, so they pile up behind a blocked pipe.
const maxWaiting = 256

// A lane is what waits to go on one pipe, and decides the order. It is used under its session's lock.
type lane struct {
	pipe   Pipe
	window window
	ready  sync.Cond // signalled when next may have something

	ack      uint32 // the mark to acknowledge, or 0
	credit   int    // to grant
	probeDue bool
	urgent   [][]byte // pings and inputs
	ordinary [][]byte // the game's datagrams, and pieces of the stream
	waiting  int      // the bytes in both
}

func newLane(pipe Pipe, lock sync.Locker) *lane {
	l := &lane{pipe: pipe, window: window{size: firstWindow}}
	l.ready.L = lock
	return l
}

func (l *lane) room() int { return l.window.size - l.window.inFlight() - l.waiting }

func (l *lane) pushUrgent(data []byte) {
	if len(l.urgent) == maxWaiting {
		l.pop(&l.urgent)
	}
	l.push(&l.urgent, data)
}

func (l *lane) push(queue *[][]byte, data []byte) {
	*queue = append(*queue, data)
	l.waiting += len(data)
	l.ready.Signal()
}

func (l *lane) pop(queue *[][]byte) []byte {
	data := (*queue)[0]
	(*queue)[0] = nil
	*queue = (*queue)[1:]
	l.waiting -= len(data)
	return data
}

func (l *lane) probe() {
	l.probeDue = true
	l.ready.Signal()
}

// next returns the message to send now, or nil.
func (l *lane) next(now time.Time) (data []byte) {
	switch {
	case l.ack != 0:
		data = encodeNumber(kindAck, l.ack)
		l.ack = 0
		return data
	case l.credit > 0:
		data = encodeNumber(kindCredit, uint32(l.credit))
		l.credit = 0
		return data
	case l.probeDue:
		data = encode(kindProbe, nil)
		l.probeDue = false
	case len(l.urgent) > 0:
		data = l.pop(&l.urgent)
	case len(l.ordinary) > 0:
		data = l.pop(&l.ordinary)
	default:
		return nil
	}
	setMark(data, l.window.send(now, len(data), kind(data[0]) == kindProbe))
	return data
}
