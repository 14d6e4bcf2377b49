package peers

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

const (
	// A write to the stream is of minWrite to maxWrite bytes, as the session has room.
	minWrite, maxWrite = 1100, 16 << 10
	// Up to smallWrite bytes wait for no room, so that a short message is not held up by its turn.
	smallWrite = 256
	// keptBuffer is the largest stream buffer that is kept for the next message.
	keptBuffer = 64 << 10
)

// frame queues a frame for the stream. A bye is the last that it takes.
func (o *outbox) frame(kind frameKind, payload []byte) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.shut {
		return netclock.ErrNoPeer
	}
	if kind != frameBye && o.queued+frameHeader+len(payload) > maxQueuedBytes {
		return netclock.ErrQueueFull
	}
	if kind == frameMessage {
		o.reliableOut++
	}
	o.shut = kind == frameBye
	o.queueFrame(kind, payload)
	return nil
}

func (o *outbox) queueFrame(kind frameKind, payload []byte) {
	o.pending = appendFrame(o.pending, kind, payload)
	o.queued += frameHeader + len(payload)
	o.bytesOut.Add(uint64(len(payload)))
	o.resume()
}

func (o *outbox) framesMayGo() bool {
	if o.queued <= smallWrite || o.shut {
		return o.queued > 0
	}
	gamesTurn := o.window != nil && o.game().Len() > 0 && o.streamCredit <= 0
	return !gamesTurn && o.hasRoom(1)
}

func (o *outbox) drainStream() {
	defer o.running.Done()
	for data := o.nextWrite(0); data != nil; data = o.nextWrite(len(data)) {
		if _, err := o.session.Write(data); err != nil {
			// The stream alone may have been reset, and then the readers would never notice.
			o.session.Close(ReasonFor(err, CodeProtocol))
		}
	}
}

// nextWrite returns nil when nothing may go.
func (o *outbox) nextWrite(written int) []byte {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.queued -= written
	if now := time.Now(); o.chunkMayGo(now) {
		o.queueChunk(now)
	} else if !o.framesMayGo() {
		o.writing = false
		if o.queued == 0 && cap(o.batch) > keptBuffer {
			o.batch, o.unwritten = nil, nil
		}
		o.resume()
		return nil
	}
	if len(o.unwritten) == 0 {
		if cap(o.batch) > keptBuffer {
			o.batch = nil
		}
		o.batch, o.pending = o.pending, o.batch[:0]
		o.unwritten = o.batch
	}
	data := o.unwritten[:min(len(o.unwritten), o.writeSize())]
	o.unwritten = o.unwritten[len(data):]
	o.streamCredit = max(o.streamCredit-len(data), -maxWrite)
	if o.game().Len() == 0 {
		o.streamCredit = 0
	}
	return data
}

func (o *outbox) writeSize() int {
	if o.window == nil || o.shut {
		return maxWrite
	}
	return min(max(o.window.Room(), minWrite), maxWrite)
}
