package peers

import (
	"sync"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/queue"
)

const (
	// maxQueuedBytes bounds the reliable messages waiting to go to one peer, and those from it.
	maxQueuedBytes = 4 << 20
	// maxQueuedDatagrams bounds each of a peer's unreliable queues.
	maxQueuedDatagrams = 256
	// keptBuffer is the largest stream buffer that is kept for the next message.
	keptBuffer = 64 << 10

	channels = int(netclock.GameChannel) + 1
)

// An outbox stands between senders, who never wait, and a session, which may.
// Its goroutines exist only while there is something to send, so an idle peer has none.
type outbox struct {
	session Session
	running *sync.WaitGroup
	// Bound once, because starting a method value as a goroutine allocates.
	sendDatagrams, sendStream func()

	mu        sync.Mutex
	shut      bool
	datagrams [channels]queue.Queue[[]byte]
	spare     [][]byte
	sending   bool
	dropped   uint64

	pending, written []byte
	queued           int // pending, plus what is being written
	writing          bool

	datagramsOut, reliableOut uint64
}

func (o *outbox) init(session Session, running *sync.WaitGroup) {
	o.session, o.running = session, running
	o.sendDatagrams, o.sendStream = o.drainDatagrams, o.drainStream
}

func (o *outbox) datagram(channel netclock.Channel, data []byte) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.shut {
		return netclock.ErrNoPeer
	}
	var buffer []byte
	q := &o.datagrams[channel]
	if q.Len() == maxQueuedDatagrams {
		buffer = q.Pop()
		o.dropped++
	} else if n := len(o.spare); n > 0 {
		buffer, o.spare = o.spare[n-1], o.spare[:n-1]
	}
	q.Push(append(append(buffer[:0], byte(channel)), data...))
	if !o.sending {
		o.sending = true
		o.running.Add(1)
		go o.sendDatagrams()
	}
	return nil
}

func (o *outbox) drainDatagrams() {
	defer o.running.Done()
	for data := o.nextDatagram(nil); data != nil; data = o.nextDatagram(data) {
		_ = o.session.SendDatagram(data) // lost; the readers notice a dead session
	}
}

// nextDatagram takes from the most urgent channel, so that no ping waits behind the game's traffic.
func (o *outbox) nextDatagram(done []byte) []byte {
	o.mu.Lock()
	defer o.mu.Unlock()
	if done != nil {
		o.spare = append(o.spare, done)
		o.datagramsOut++
	}
	for i := range o.datagrams {
		if o.datagrams[i].Len() > 0 {
			return o.datagrams[i].Pop()
		}
	}
	o.sending = false
	return nil
}

// frame queues a frame for the stream. A bye is the last that it takes.
func (o *outbox) frame(kind frameKind, payload []byte) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	size := frameHeader + len(payload)
	if o.shut {
		return netclock.ErrNoPeer
	}
	if kind == frameMessage && o.queued+size > maxQueuedBytes {
		return netclock.ErrQueueFull
	}
	o.pending = appendFrame(o.pending, kind, payload)
	o.queued += size
	o.shut = kind == frameBye
	if kind == frameMessage {
		o.reliableOut++
	}
	if !o.writing {
		o.writing = true
		o.running.Add(1)
		go o.sendStream()
	}
	return nil
}

func (o *outbox) drainStream() {
	defer o.running.Done()
	for batch := o.nextBatch(); batch != nil; batch = o.nextBatch() {
		if _, err := o.session.Write(batch); err != nil {
			// The stream alone may have been reset, and then the readers would never notice.
			o.session.Close(ReasonFor(err, CodeProtocol))
		}
	}
}

func (o *outbox) nextBatch() []byte {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.queued -= len(o.written)
	if cap(o.written) > keptBuffer {
		o.written = nil
	}
	o.written, o.pending = o.pending, o.written[:0]
	if len(o.written) == 0 {
		o.writing = false
		return nil
	}
	return o.written
}

// close refuses all further sends, and reports whether any reliable message was ever taken.
func (o *outbox) close() (sentMessages bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.shut = true
	return o.reliableOut > 0
}
