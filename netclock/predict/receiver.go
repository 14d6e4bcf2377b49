package predict

import (
	"math"
	"sync"
	"sync/atomic"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/core/wire"
)

const (
	// reportsPerSecond is how often a client hears how early its inputs came.
	reportsPerSecond = 15
	// An epoch up to staleEpochs below a client's is from before its restart. Any other is a new Loop's.
	staleEpochs = 1024
)

// A receiver is the host's end of the inputs. Each client gets a ring around the host's
// tick, and a tick outside it is refused, so no client can make it grow.
type receiver struct {
	clock   *netclock.Clock
	reach   atomic.Int64 // in ticks, either side of the host's
	watcher atomic.Pointer[watcher]

	mu      sync.Mutex
	clients map[netclock.PeerID]*client
	due     []netclock.PeerID // those with a report to be sent, so that idle ones cost nothing

	// The game's goroutine alone.
	buffer []byte
	taken  []arrivedInput
}

type client struct {
	tag              tag
	inputs           ring[incoming]
	newest, reported netclock.Tick
	due              bool
	asked            netclock.Tick // the newest tick that the game has taken; 0 before the first
	oldestLate       netclock.Tick // of those that came since, if any
	stats            Stats
}

type incoming struct {
	encoded
	early int16
	// Both of the last two are set for a late input.
	taken, arrived, guessed bool
}

type arrivedInput struct {
	tick netclock.Tick
	encoded
}

func (r *receiver) forget(peer netclock.PeerID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.clients, peer)
}

func (r *receiver) forgetAll() {
	r.mu.Lock()
	defer r.mu.Unlock()
	clear(r.clients)
}

func (r *receiver) client(peer netclock.PeerID) *client {
	if r.clients[peer] == nil {
		r.clients[peer] = &client{}
	}
	return r.clients[peer]
}

// receive runs on the link's goroutines, so that no frame rate enters the stamps.
func (r *receiver) receive(from netclock.PeerID, first netclock.Tick, items wire.Reader) {
	now, ok := r.clock.Synchronizer().ReferenceTime()
	rate, match, reach := r.clock.Rate(), r.clock.Match(), netclock.Tick(r.reach.Load())
	tag := readTag(&items)
	if !ok || items.Short() || match == 0 || tag.match != match {
		return
	}
	current := rate.Ticks(now)
	arrivals := func(yield func(netclock.Tick, item) bool) {
		for rest, tick := items, first; ; tick++ {
			it, ok := readItem(&rest)
			if tick += it.skipped; !ok || (current-reach <= tick && tick <= current+reach && !yield(tick, it)) {
				return
			}
		}
	}
	r.mu.Lock()
	c := r.client(from)
	c.inputs.grow(2*reach + 1)
	if !c.adopt(tag) {
		r.mu.Unlock()
		return
	}
	for tick, it := range arrivals {
		early := earliness(rate.Duration(tick) - now)
		if it.isExtra { // its transit says nothing of the link's delay
			early = rescued
		}
		c.add(tick, it.encoded, early)
	}
	if !c.due && c.newest-c.reported >= min(max(netclock.Tick(rate)/reportsPerSecond, 1), reportTicks/4) {
		c.due, r.due = true, append(r.due, from)
	}
	r.mu.Unlock()
	if watch := r.watcher.Load(); watch != nil && *watch != nil {
		for tick, it := range arrivals {
			(*watch)(from, match, tick, it.data)
		}
	}
}

// adopt drops the inputs from before a client's restart, and reports whether a tag is current.
func (c *client) adopt(t tag) bool {
	if t == c.tag {
		return true
	}
	if t.match == c.tag.match && c.tag.epoch-t.epoch <= staleEpochs {
		return false
	}
	if t.match != c.tag.match {
		c.asked = 0
	}
	c.inputs.clear()
	c.tag, c.newest, c.reported, c.oldestLate = t, 0, 0, math.MaxInt64
	return true
}

func (c *client) slot(tick netclock.Tick) *incoming {
	if in := c.inputs.get(tick); in != nil {
		return in
	}
	in := c.inputs.put(tick)
	*in = incoming{encoded: encoded{data: in.data[:0]}}
	return in
}

func (c *client) add(tick netclock.Tick, e encoded, early int16) {
	in := c.slot(tick)
	if in.arrived {
		return
	}
	if in.guessed && !in.arrived {
		c.stats.LateInputs++
		c.stats.LostInputs--
	}
	in.back, in.data = e.back, append(in.data[:0], e.data...)
	in.early, in.arrived = early, true
	c.newest = max(c.newest, tick)
	if tick <= c.asked {
		c.oldestLate = min(c.oldestLate, tick)
	}
}

// take returns the inputs up to a tick that have not been taken, oldest first. They are valid until
// the next call. heard is false until the peer has sent any in this match.
func (r *receiver) take(peer netclock.PeerID, match netclock.MatchID, tick netclock.Tick) (arrivals []arrivedInput, heard bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := r.clients[peer]
	if c == nil || c.tag.match != match || match == 0 {
		return nil, false
	}
	r.taken = r.taken[:0]
	for t := max(min(c.oldestLate, c.asked+1, tick), tick-netclock.Tick(r.reach.Load())); t <= tick; t++ {
		if in := c.inputs.get(t); in != nil && in.arrived && !in.taken {
			in.taken = true
			r.copyOut(t, in)
		}
	}
	c.asked, c.oldestLate = tick, math.MaxInt64
	in := c.slot(tick)
	if c.stats.Inputs > 0 || in.arrived { // a player who is still joining has missed nothing
		c.stats.Inputs++
		in.guessed = !in.arrived
	}
	if in.guessed {
		c.stats.LostInputs++
	}
	return r.taken, true
}

// copyOut appends to taken, and reuses the buffers there.
func (r *receiver) copyOut(tick netclock.Tick, in *incoming) {
	if len(r.taken) == cap(r.taken) {
		r.taken = append(r.taken, arrivedInput{})
	} else {
		r.taken = r.taken[:len(r.taken)+1]
	}
	out := &r.taken[len(r.taken)-1]
	out.tick, out.back, out.data = tick, in.back, append(out.data[:0], in.data...)
}

// peek returns one input, whose data is valid until the next call.
func (r *receiver) peek(peer netclock.PeerID, match netclock.MatchID, tick netclock.Tick) (e encoded, ok bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := r.clients[peer]
	if c == nil || c.tag.match != match || match == 0 {
		return e, false
	}
	in := c.inputs.get(tick)
	if in == nil || !in.arrived {
		return e, false
	}
	r.taken = r.taken[:0]
	r.copyOut(tick, in)
	return r.taken[0].encoded, true
}

func (r *receiver) receiveStats(from netclock.PeerID, fields wire.Reader) {
	r.mu.Lock()
	defer r.mu.Unlock()
	readStats(fields, &r.client(from).stats)
}

func (r *receiver) stats(peer netclock.PeerID) Stats {
	r.mu.Lock()
	defer r.mu.Unlock()
	if c := r.clients[peer]; c != nil {
		return c.stats
	}
	return Stats{}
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
		if c := r.clients[peer]; c != nil && c.due {
			r.buffer = c.appendReport(r.buffer[:0])
			return peer
		}
	}
	return netclock.NoPeer
}

func (c *client) appendReport(b []byte) []byte {
	c.due, c.reported = false, c.newest
	r := report{first: c.newest - reportTicks + 1, epoch: c.tag.epoch}
	r.inputs, r.late, r.lost = uint32(c.stats.Inputs), uint32(c.stats.LateInputs), uint32(c.stats.LostInputs)
	for i := range r.early {
		r.early[i] = notArrived
		in := c.inputs.get(r.first + netclock.Tick(i))
		if in != nil && in.arrived {
			r.early[i] = in.early
		}
		if in != nil && in.guessed {
			r.guessed |= 1 << i
		}
	}
	return r.append(b)
}
