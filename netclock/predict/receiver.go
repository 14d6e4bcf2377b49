package predict

import (
	"encoding/binary"
	"sync"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/core/wire"
)

// reportsPerSecond is how often a client hears how early its inputs came.
const reportsPerSecond = 20

// A receiver is the host's end of the inputs. Each client gets a ring of a fixed size,
// and a tick outside it is refused, so no client can make it grow.
type receiver struct {
	clock *netclock.Clock

	mu      sync.Mutex
	reach   netclock.Tick // either side of the host's tick
	clients map[netclock.PeerID]*client
	due     []netclock.PeerID // those with a report to be sent, so that idle ones cost nothing
	buffer  []byte
	taken   []byte
}

type client struct {
	inputs           ring[incoming]
	newest, reported netclock.Tick
	due              bool
}

type incoming struct {
	encoded
	early int16
}

func (r *receiver) restart(depth netclock.Tick) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.reach = depth/2 + reportTicks
	r.clients, r.due = map[netclock.PeerID]*client{}, r.due[:0]
}

func (r *receiver) forget(peer netclock.PeerID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.clients, peer)
}

// receive runs on the link's goroutines, so that no frame rate enters the stamps.
func (r *receiver) receive(from netclock.PeerID, first netclock.Tick, items wire.Reader) {
	now, ok := r.clock.Synchronizer().ReferenceTime()
	rate := r.clock.Rate()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !ok || from == netclock.HostID {
		return
	}
	c, current := r.clients[from], rate.Ticks(now)
	if c == nil {
		c = &client{}
		c.inputs.reset(2*r.reach + 1)
		r.clients[from] = c
	}
	for tick := first; ; tick++ {
		e, ok := readInput(&items)
		if !ok {
			break
		}
		if tick < current-r.reach || tick > current+r.reach || c.inputs.get(tick) != nil {
			continue
		}
		in := c.inputs.put(tick)
		in.back, in.data, in.early = e.back, append(in.data[:0], e.data...), earliness(rate.Duration(tick)-now)
		c.newest = max(c.newest, tick)
	}
	if !c.due && c.newest-c.reported >= min(max(netclock.Tick(rate)/reportsPerSecond, 1), reportTicks/4) {
		c.due, r.due = true, append(r.due, from)
	}
}

// take returns an input whose data is valid until the next call.
func (r *receiver) take(peer netclock.PeerID, tick netclock.Tick) (e encoded, arrived, known bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := r.clients[peer]
	if c == nil {
		return e, false, false
	}
	if in := c.inputs.get(tick); in != nil {
		r.taken = append(r.taken[:0], in.data...)
		return encoded{in.back, r.taken}, true, true
	}
	return e, false, true
}

func (r *receiver) report() {
	for peer := r.nextReport(); peer != netclock.NoPeer; peer = r.nextReport() {
		_ = r.clock.Link().SendDatagram(peer, netclock.PredictChannel, r.buffer) // the clock reports a peer that left
	}
}

// nextReport leaves a report in the buffer, and returns whom it is for. It is sent outside
// the lock, in case a link delivers on the sender's goroutine.
func (r *receiver) nextReport() netclock.PeerID {
	r.mu.Lock()
	defer r.mu.Unlock()
	for n := len(r.due); n > 0; n-- {
		peer := r.due[n-1]
		r.due = r.due[:n-1]
		c := r.clients[peer]
		if c == nil {
			continue
		}
		c.due, c.reported = false, c.newest
		r.buffer = appendHeader(r.buffer[:0], kindReport, c.newest-reportTicks+1)
		for tick := c.newest - reportTicks + 1; tick <= c.newest; tick++ {
			early := int16(notArrived)
			if in := c.inputs.get(tick); in != nil {
				early = in.early
			}
			r.buffer = binary.BigEndian.AppendUint16(r.buffer, uint16(early))
		}
		return peer
	}
	return netclock.NoPeer
}
