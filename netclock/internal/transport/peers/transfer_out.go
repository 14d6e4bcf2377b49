package peers

import (
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

const (
	maxQueuedTransfers = 256
	// A chunk leaves chunkReserve of the session's room free, so that a message need not wait for an acknowledgement.
	chunkReserve = 1200
	// A transfer that has had no turn for chunkPatience takes one, so that a game that fills the link cannot stop it.
	chunkPatience = 250 * time.Millisecond
	// A chunk is at most what the link carries in a second over chunksPerSecond, since a datagram may wait for its end.
	chunksPerSecond = 100

	// The bytes on their way are kept within a window, at which they queue for leastQueueing or a fifth of the round trip.
	// A session's own window is no help here: it grows until the network's queue overflows.
	leastWindow, firstWindow, mostWindow = 6 << 10, 16 << 10, 8 << 20
	leastQueueing                        = 15 * time.Millisecond
	receiptsPerWindow                    = 4
	// The window grows by at most mostGain in a round trip. Doubling overflows a short queue, and the loss holds up messages.
	mostGain = 1.5
)

// outgoingTransfers is the transfers to one peer, under its outbox's lock. They go one at a time.
type outgoingTransfers struct {
	queue     []*outgoingTransfer
	bytes     int
	lastID    uint32
	lastChunk time.Time

	window    int
	leastTrip time.Duration
	estimates [2 * receiptsPerWindow]int // of the right window, from the last receipts
	receipts  int
}

type outgoingTransfer struct {
	*transfer
	data     []byte
	sent     int
	begun    bool
	asked    queue[mark] // the chunks that wanted a receipt
	lastMark int
}

// A mark says when the bytes up to an offset were sent.
type mark struct {
	offset   int
	inFlight int // sent and not confirmed, then
	sent     time.Time
}

func (o *outbox) transfer(data []byte, limit int) (netclock.Transfer, error) {
	if len(data) > limit {
		return nil, tooLarge(len(data), limit)
	}
	data = slices.Clone(data) // outside the lock, which pings need
	o.mu.Lock()
	defer o.mu.Unlock()
	all := &o.transfers
	switch {
	case o.shut:
		return nil, netclock.ErrNoPeer
	case all.bytes+len(data) > netclock.MaxTransferSize || len(all.queue) == maxQueuedTransfers:
		return nil, netclock.ErrQueueFull
	}
	all.lastID++
	t := &outgoingTransfer{transfer: newTransfer(all.lastID, len(data)), data: data}
	t.cancel = func() { o.cancelTransfer(t) }
	if len(all.queue) == 0 {
		*all = outgoingTransfers{lastID: all.lastID, window: firstWindow} // the link may have changed
	}
	all.queue = append(all.queue, t)
	all.bytes += len(data)
	o.resume()
	return t.transfer, nil
}

func (o *outbox) cancelTransfer(t *outgoingTransfer) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if t.isDone() || (t.begun && t.sent == t.total) { // all of it will arrive
		return
	}
	if t.begun && !o.shut {
		o.queueFrame(frameChunk, chunk{id: t.id, total: uint32(t.total), canceled: true}.append(nil))
	}
	o.transfers.finish(t, netclock.ErrCanceled)
	o.resume()
}

func (all *outgoingTransfers) finish(t *outgoingTransfer, err error) {
	all.queue = slices.DeleteFunc(all.queue, func(other *outgoingTransfer) bool { return other == t })
	all.bytes -= t.total
	t.data = nil
	t.end(err)
}

func (all *outgoingTransfers) abandon() {
	for len(all.queue) > 0 {
		all.finish(all.queue[0], netclock.ErrUndelivered)
	}
}

func (o *outbox) chunkMayGo(now time.Time) bool {
	all := &o.transfers
	if len(all.queue) == 0 || o.queued > 0 || o.shut {
		return false
	}
	t := all.queue[0]
	if t.begun && t.sent == t.total {
		return false
	}
	if t.sent-int(t.arrived.Load()) >= all.window && t.asked.Len() > 0 {
		return false
	}
	if now.Sub(all.lastChunk) > chunkPatience {
		return o.hasRoom(1)
	}
	return o.game().Len() == 0 && o.hasRoom(minWrite+chunkReserve)
}

func (o *outbox) queueChunk(now time.Time) {
	all, t := &o.transfers, o.transfers.queue[0]
	size := maxWrite
	if o.window != nil {
		size = max(min(o.window.Room()-chunkReserve, o.window.Capacity()/chunksPerSecond), minWrite)
	}
	size = min(min(size, maxWrite, all.window/receiptsPerWindow)-frameHeader-chunkHeader, t.total-t.sent)
	c := chunk{id: t.id, total: uint32(t.total), data: t.data[t.sent : t.sent+size]}
	t.begun = true
	t.sent += size
	if t.sent == t.total || t.sent-t.lastMark >= all.window/receiptsPerWindow-minWrite {
		c.wantsReceipt, t.lastMark = true, t.sent
		t.asked.Push(mark{t.sent, t.sent - int(t.arrived.Load()), now})
	}
	all.lastChunk = now
	o.pending = c.append(appendFrameHeader(o.pending, frameChunk, chunkHeader+size))
	o.queued += frameHeader + chunkHeader + size
}

// receive takes a receipt. One for a transfer that is over is ignored.
func (o *outbox) receive(r receipt) {
	o.mu.Lock()
	defer o.mu.Unlock()
	all := &o.transfers
	if len(all.queue) == 0 || all.queue[0].id != r.id {
		return
	}
	t := all.queue[0]
	switch {
	case r.canceled:
		all.finish(t, netclock.ErrCanceled)
	case t.asked.Len() > 0 && int64(r.arrived) == int64(t.asked.At(0).offset):
		t.arrived.Store(int64(r.arrived))
		all.adjustWindow(t.asked.Pop())
		if int(r.arrived) == t.total {
			all.finish(t, nil)
		}
	}
	o.resume()
}

func (all *outgoingTransfers) adjustWindow(m mark) {
	trip := max(time.Since(m.sent), time.Microsecond)
	if all.receipts == 0 || trip < all.leastTrip {
		all.leastTrip = trip
	}
	wanted := all.leastTrip + max(leastQueueing, all.leastTrip/5)
	all.estimates[all.receipts%len(all.estimates)] = int(float64(m.inFlight) * min(float64(wanted)/float64(trip), mostGain))
	all.receipts++
	// The highest of several, since a lost packet delays a few receipts without any queue.
	highest := slices.Max(all.estimates[:])
	if all.receipts < receiptsPerWindow { // the first receipts are for a window that was not yet full
		highest = max(highest, all.window)
	}
	all.window = min(max(highest, leastWindow), mostWindow)
}
