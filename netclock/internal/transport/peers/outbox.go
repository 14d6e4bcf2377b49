package peers

import (
	"slices"
	"sync"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

const (
	// maxQueuedBytes bounds the reliable messages waiting to go to one peer, and those from it.
	maxQueuedBytes = 4 << 20
	// maxQueuedDatagrams bounds each of a peer's unreliable queues.
	maxQueuedDatagrams = 256
	// The game's datagrams are dropped after maxDatagramWait, or a congested link would deliver only stale ones.
	// The clock's are kept: a late pong still shows that the host is there.
	maxDatagramWait = 500 * time.Millisecond
	// maxWrite keeps the stream's turn short.
	maxWrite = 16 << 10
	// keptBuffer is the largest stream buffer that is kept for the next message.
	keptBuffer = 64 << 10

	channels = int(netclock.GameChannel) + 1
)

type outgoing struct {
	data  []byte
	since time.Time // when it was queued, or later when it was given to the session
}

// An outbox stands between senders, who never wait, and a session, which may.
// Its goroutines exist only while there is something to send, so an idle peer has none.
type outbox struct {
	session Session
	running *sync.WaitGroup
	// Bound once, because starting a method value as a goroutine allocates.
	sendDatagrams, sendStream func()

	mu        sync.Mutex
	shut      bool
	turns     turns
	datagrams [channels]queue[outgoing]
	spare     [][]byte
	sending   bool
	dropped   uint64

	pending, written []byte
	queued           int // pending, plus what is left of written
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
	q := &o.datagrams[channel]
	if q.Len() == maxQueuedDatagrams {
		o.drop(q)
	}
	var buffer []byte
	if n := len(o.spare); n > 0 {
		buffer, o.spare = o.spare[n-1], o.spare[:n-1]
	}
	q.Push(outgoing{append(append(buffer[:0], byte(channel)), data...), time.Now()})
	o.start(&o.sending, o.sendDatagrams)
	return nil
}

func (o *outbox) drop(q *queue[outgoing]) {
	o.spare = append(o.spare, q.Pop().data)
	o.dropped++
}

func (o *outbox) start(isRunning *bool, drain func()) {
	if !*isRunning {
		*isRunning = true
		o.running.Add(1)
		go drain()
	}
}

func (o *outbox) drainDatagrams() {
	defer o.running.Done()
	for d := o.nextDatagram(outgoing{}); d.data != nil; d = o.nextDatagram(d) {
		_ = o.session.SendDatagram(d.data) // lost; the readers notice a dead session
	}
}

// nextDatagram takes from the most urgent channel, so that a ping waits only behind what the session has queued.
func (o *outbox) nextDatagram(done outgoing) outgoing {
	o.mu.Lock()
	defer o.mu.Unlock()
	now := time.Now()
	if done.data != nil {
		o.spare = append(o.spare, done.data)
		o.datagramsOut++
		if o.turns.sentDatagram(len(done.data), done.since, now) && o.queued < streamTurn && !o.shut {
			o.queueFrame(framePadding, make([]byte, streamTurn))
		}
	}
	for game := &o.datagrams[netclock.GameChannel]; game.Len() > 0 && now.Sub(game.At(0).since) > maxDatagramWait; {
		o.drop(game)
	}
	for channel := range o.datagrams {
		q := &o.datagrams[channel]
		if q.Len() > 0 && (netclock.Channel(channel) != netclock.GameChannel || !o.turns.streamHasPriority(now)) {
			return outgoing{q.Pop().data, now}
		}
	}
	o.sending = false
	return outgoing{}
}

// frame queues a frame for the stream. After a bye, it refuses all further sends.
func (o *outbox) frame(kind frameKind, payload []byte) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.shut {
		return netclock.ErrNoPeer
	}
	if kind == frameMessage {
		if o.queued+frameHeader+len(payload) > maxQueuedBytes {
			return netclock.ErrQueueFull
		}
		o.reliableOut++
		o.turns.queuedMessage()
	}
	o.shut = kind == frameBye
	o.queueFrame(kind, payload)
	return nil
}

func (o *outbox) queueFrame(kind frameKind, payload []byte) {
	o.pending = appendFrame(o.pending, kind, payload)
	o.queued += frameHeader + len(payload)
	o.start(&o.writing, o.sendStream)
}

func (o *outbox) drainStream() {
	defer o.running.Done()
	for batch := o.nextBatch(); batch != nil; batch = o.nextBatch() {
		for chunk := range slices.Chunk(batch, maxWrite) {
			if _, err := o.session.Write(chunk); err != nil {
				// The stream alone may have been reset, and then the readers would never notice.
				o.session.Close(ReasonFor(err, CodeProtocol))
			}
			o.wrote(len(chunk))
		}
	}
}

func (o *outbox) wrote(size int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.queued -= size
	o.turns.wrote(size, time.Now())
	if o.datagrams[netclock.GameChannel].Len() > 0 {
		o.start(&o.sending, o.sendDatagrams)
	}
}

func (o *outbox) nextBatch() []byte {
	o.mu.Lock()
	defer o.mu.Unlock()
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

// close refuses all further sends, and returns the number of reliable messages that it ever took.
func (o *outbox) close() uint64 {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.shut = true
	return o.reliableOut
}
