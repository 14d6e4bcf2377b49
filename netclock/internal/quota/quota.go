// Package quota limits what each address, and all of them together, may hold or do.
package quota

import (
	"hash/maphash"
	"net/netip"
	"sync"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
)

// Places counts what is held at once. Loopback has only the limit on all. Any goroutine may use it.
type Places struct {
	most, mostEach int

	mu    sync.Mutex
	total int
	held  map[netip.Prefix]int
}

// NewPlaces takes the limits on all addresses and on each.
func NewPlaces(most, mostEach int) *Places {
	return &Places{most: most, mostEach: mostEach, held: map[netip.Prefix]int{}}
}

// Take returns the function that gives a place back, which may be called twice.
func (p *Places) Take(ip netip.Addr) (release func(), ok bool) {
	from := peers.OriginOf(ip)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.total >= p.most || (p.held[from] >= p.mostEach && !ip.IsLoopback()) {
		return nil, false
	}
	p.total++
	p.held[from]++
	return sync.OnceFunc(func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.total--
		if p.held[from]--; p.held[from] == 0 {
			delete(p.held, from)
		}
	}), true
}

// Held returns how many are taken.
func (p *Places) Held() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.total
}

// buckets is how many accounts a Rate has. Addresses share them by a secret hash, so that forged ones take no memory.
const buckets = 1 << 15

// A Rate lets each address spend a burst at once, and regain it over a time. Any goroutine may use it.
type Rate struct {
	each, all float64 // the time that one unit takes to regain; 0 for no limit
	refill    time.Duration
	seed      maphash.Seed
	start     time.Time

	mu sync.Mutex
	// When each account will be full again, since start.
	fullAt    [buckets]time.Duration
	allFullAt time.Duration
}

// NewRate takes the bursts of each address and of all, or 0 for no limit on all.
func NewRate(each, all int64, refill time.Duration) *Rate {
	r := &Rate{each: float64(refill) / float64(each), refill: refill, seed: maphash.MakeSeed(), start: time.Now()}
	if all > 0 {
		r.all = float64(refill) / float64(all)
	}
	return r
}

// Spend reports whether an address had that much left. If not, it spends nothing. Negative units are a refund.
func (r *Rate) Spend(ip netip.Addr, units int) bool {
	account := &r.fullAt[maphash.Comparable(r.seed, peers.OriginOf(ip))%buckets]
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Since(r.start)
	own := max(*account, now) + time.Duration(r.each*float64(units))
	all := max(r.allFullAt, now) + time.Duration(r.all*float64(units))
	if max(own, all) > now+r.refill {
		return false
	}
	*account, r.allFullAt = own, all
	return true
}
