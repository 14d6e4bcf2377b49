package peers

import (
	"fmt"
	"sync/atomic"

	"github.com/ebitempo/ebitempo/netclock"
)

// incomingTransfers is the transfers from one peer. Apart from current, it belongs to the stream's reader.
type incomingTransfers struct {
	current atomic.Pointer[transfer] // the last that has begun
	data    []byte
}

// receiveChunk returns a Reason for a chunk that no honest peer sends.
func (p *peer) receiveChunk(payload []byte) error {
	in := &p.incoming
	c, ok := decodeChunk(payload)
	t := in.current.Load()
	switch {
	case !ok || (t != nil && c.id < t.id):
		return NewReason(CodeProtocol, "a malformed transfer")
	case int64(c.total) > int64(p.node.maxTransfer):
		return NewReason(CodeLimit, fmt.Sprintf("a transfer of %d bytes, limit %d", c.total, p.node.maxTransfer))
	case t == nil || c.id > t.id:
		t = p.beginTransfer(c)
	}
	if c.canceled {
		t.end(netclock.ErrCanceled)
	}
	if t.isDone() {
		in.data = nil
		return nil
	}
	if len(in.data)+len(c.data) > t.total {
		return NewReason(CodeProtocol, "a transfer is longer than it said")
	}
	in.data = append(in.data, c.data...) // it grows with what arrives, not with what was announced
	t.arrived.Store(int64(len(in.data)))
	if len(in.data) == t.total {
		data := in.data
		in.data = nil
		if !t.end(nil) || !p.deliver(data, true) {
			return nil
		}
	}
	if c.wantsReceipt {
		return p.sendReceipt(receipt{id: t.id, arrived: uint32(t.arrived.Load())})
	}
	return nil
}

func (p *peer) beginTransfer(first chunk) *transfer {
	t := newTransfer(first.id, int(first.total))
	t.cancel = func() {
		if t.end(netclock.ErrCanceled) {
			_ = p.sendReceipt(receipt{id: t.id, canceled: true}) // a peer that reads nothing is dropped at its next chunk
		}
	}
	p.incoming.abandon(netclock.ErrCanceled)
	p.incoming.current.Store(t)
	return t
}

// sendReceipt has room even when the game's messages fill the queue, up to a limit for a peer that reads nothing.
func (p *peer) sendReceipt(r receipt) error {
	const allowance = 64 << 10
	o := &p.out
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.queued > maxQueuedBytes+allowance {
		return NewReason(CodeLimit, "it sends a transfer and reads nothing")
	}
	if !o.shut {
		o.queueFrame(frameReceipt, r.encode())
	}
	return nil
}

func (in *incomingTransfers) abandon(err error) {
	if t := in.current.Load(); t != nil {
		t.end(err)
	}
	in.data = nil
}
