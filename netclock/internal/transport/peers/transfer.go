package peers

import (
	"encoding/binary"
	"sync"
	"sync/atomic"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/core/wire"
)

// A transfer is a netclock.Transfer, on either end.
type transfer struct {
	id      uint32 // counts a sender's transfers, from 1
	total   int
	arrived atomic.Int64
	cancel  func()

	ending sync.Once
	done   chan struct{}
	err    error
}

func newTransfer(id uint32, total int) *transfer {
	return &transfer{id: id, total: total, done: make(chan struct{})}
}

func (t *transfer) Progress() (arrived, total int) { return int(t.arrived.Load()), t.total }
func (t *transfer) Cancel()                        { t.cancel() }
func (t *transfer) Done() <-chan struct{}          { return t.done }

func (t *transfer) Err() error {
	if t.isDone() {
		return t.err
	}
	return nil
}

func (t *transfer) isDone() bool {
	select {
	case <-t.done:
		return true
	default:
		return false
	}
}

// end reports whether this is the first outcome, which is the one that counts.
func (t *transfer) end(err error) (first bool) {
	t.ending.Do(func() {
		t.err, first = err, true
		close(t.done)
	})
	return first
}

// A chunk is the payload of a frameChunk: the next piece of a transfer.
type chunk struct {
	id, total    uint32
	wantsReceipt bool
	canceled     bool
	data         []byte
}

const (
	chunkHeader = 9

	flagWantsReceipt, flagCanceled = 1, 2
)

func (c chunk) append(b []byte) []byte {
	b = binary.BigEndian.AppendUint32(b, c.id)
	b = binary.BigEndian.AppendUint32(b, c.total)
	var flags byte
	if c.wantsReceipt {
		flags |= flagWantsReceipt
	}
	if c.canceled {
		flags |= flagCanceled
	}
	return append(append(b, flags), c.data...)
}

func decodeChunk(payload []byte) (c chunk, ok bool) {
	r := wire.NewReader(payload)
	c.id, c.total = r.Uint32(), r.Uint32()
	flags := r.Uint8()
	c.wantsReceipt, c.canceled, c.data = flags&flagWantsReceipt != 0, flags&flagCanceled != 0, r.Rest()
	return c, !r.Short()
}

// A receipt is the payload of a frameReceipt: how much of a transfer has arrived.
type receipt struct {
	id, arrived uint32
	canceled    bool
}

func (r receipt) encode() []byte {
	b := binary.BigEndian.AppendUint32(nil, r.id)
	b = binary.BigEndian.AppendUint32(b, r.arrived)
	return wire.AppendFlag(b, r.canceled)
}

func decodeReceipt(payload []byte) (receipt, bool) {
	r := wire.NewReader(payload)
	decoded := receipt{r.Uint32(), r.Uint32(), r.Flag()}
	return decoded, !r.Short()
}

// Transfer implements netclock.Transferrer.
func (n *node) Transfer(to netclock.PeerID, data []byte) (t netclock.Transfer, err error) {
	err = n.one(to, func(p *peer) error {
		t, err = p.out.transfer(data, p.theirMaxTransfer)
		return err
	})
	return t, err
}

// Incoming implements netclock.Transferrer.
func (n *node) Incoming(from netclock.PeerID) (t netclock.Transfer, ok bool) {
	_ = n.one(from, func(p *peer) error { // with no such peer, there is none
		if incoming := p.incoming.current.Load(); incoming != nil && !incoming.isDone() {
			t, ok = incoming, true
		}
		return nil
	})
	return t, ok
}
