//go:build !js

package matchserver

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/quota"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
)

const (
	// A match is stuck after stuckSweeps with no frame. They are counted, so that a machine that has slept ends none.
	sweepGap, stuckSweeps = 250 * time.Millisecond, 40
	// After suspectSweeps it gets nobody from quick play, and a server that stops waits for it no longer.
	suspectSweeps = 8
	stoppedText   = "the server has stopped"
	faultText     = "the match has failed on the server"
)

var (
	errDraining = fmt.Errorf("%w: the server is shutting down", netclock.ErrClosed)
	errNoPlace  = fmt.Errorf("%w: the server takes no more matches, or none from this address", netclock.ErrLimit)
)

// A hall holds a server's matches from their start to their end. Any goroutine may use it.
type hall struct {
	limits   netclock.Limits
	proxies  peers.Proxies
	most     int
	places   *quota.Places
	listing  *listing
	meters   *meters
	log      *slog.Logger
	closesAt atomic.Pointer[time.Time] // nil until it drains
	made     atomic.Uint64
	running  sync.WaitGroup

	mu     sync.Mutex
	byCode map[signal.Code]*room // that players can enter
	all    map[*room]bool        // that have yet to finish
	past   netclock.Counters     // of those that have
}

func newHall(o *Options, l *listing, m *meters) (*hall, error) {
	proxies, err := peers.ParseProxies(o.Host.Link.Limits.Proxies)
	return &hall{
		limits: o.Host.Link.Limits, proxies: proxies, most: o.MaxMatches, places: quota.NewPlaces(o.MaxMatches, o.MatchesPerAddress),
		listing: l, meters: m, log: o.Logger, byCode: map[signal.Code]*room{}, all: map[*room]bool{},
	}, err
}

func (h *hall) isDraining() bool { return h.closesAt.Load() != nil }

// make returns once the match has run a frame. If a player has asked for it, that one's entry is counted.
func (h *hall) make(d draft, prepare func(draft) (plan, error)) (*room, error) {
	release, err := h.takePlace(d.askedBy)
	if err != nil {
		return nil, err
	}
	r := &room{number: h.made.Add(1), since: time.Now(), closesAt: &h.closesAt, settled: make(chan struct{}), code: h.newCode()}
	r.log, r.settle = h.log.With("match", r.number), sync.OnceFunc(func() { close(r.settled) })
	isRunning := false
	defer func() { // also at a panic in the setup
		if !isRunning {
			h.listing.remove(r.code)
			release()
		}
	}()
	if d.code, d.log = r.code, r.log; d.askedBy != nil {
		r.entries = 1
	}
	if r.plan, err = prepare(d); err != nil {
		return nil, err
	}
	r.Host, _ = peers.NewHost(h.limits, nil) // the listener has taken them
	if isRunning = h.start(r, release); !isRunning {
		r.conclude(errDraining)
		return nil, errDraining
	}
	if <-r.settled; h.find(r.code) != r {
		return nil, errors.New(faultText)
	}
	return r, nil
}

func (h *hall) takePlace(by *netclock.JoinRequest) (release func(), err error) {
	from := netip.IPv6Loopback() // which has no limit of its own
	if by != nil {
		if ip := peers.IPOf(by.Addr); ip.IsValid() && !h.proxies.Contain(ip) {
			from = ip
		}
	}
	if h.isDraining() {
		return nil, errDraining
	}
	release, ok := h.places.Take(from)
	if !ok {
		return nil, errNoPlace
	}
	return release, nil
}

func (h *hall) newCode() signal.Code {
	for {
		if code := signal.Token(rand.Text()).Code(); h.find(code) == nil && h.listing.add(code) {
			return code
		}
	}
}

// start is false if the hall has begun to drain.
func (h *hall) start(r *room, release func()) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.isDraining() {
		return false
	}
	var ctx context.Context
	ctx, r.stop = context.WithCancel(context.Background())
	h.byCode[r.code], h.all[r] = r, true
	h.running.Add(1)
	h.meters.started.Inc()
	go func() {
		fault := r.play(ctx, r, &r.hasRun)
		release()
		h.finish(r, fault)
	}()
	return true
}

// finish counts only the first time, since a match that was stuck may return after all.
func (h *hall) finish(r *room, fault error) {
	r.finishing.Do(func() {
		defer h.running.Done()
		h.mu.Lock()
		if h.end(r, "the match is over"); fault != nil {
			r.farewell = faultText
		}
		farewell := r.farewell
		h.mu.Unlock()
		r.settle()
		_ = r.CloseWithReason(farewell) // whoever misses the goodbye is refused when they come back
		h.mu.Lock()
		delete(h.all, r)
		addUp(&h.past, r.Counters())
		h.mu.Unlock()
		if fault = errors.Join(fault, guard(func() error { r.conclude(fault); return nil })); fault != nil {
			h.meters.countFault(fault)
			r.log.Error("matchserver: a match has failed", "error", fault)
		}
	})
}

// end needs the lock.
func (h *hall) end(r *room, farewell string) {
	if h.byCode[r.code] == r {
		delete(h.byCode, r.code)
		h.listing.remove(r.code)
		r.farewell = farewell
		r.stop()
	}
}

func (h *hall) endByCode(text, farewell string) bool {
	invitation, _ := signal.Parse(text) // a malformed one names no match
	h.mu.Lock()
	defer h.mu.Unlock()
	r := h.byCode[invitation.Code]
	if r != nil {
		h.end(r, farewell)
	}
	return r != nil
}

func (h *hall) find(code signal.Code) *room {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.byCode[code]
}

// enter counts an entry to the room that choose returns, if any, so that this does not end as empty meanwhile.
func (h *hall) enter(choose func(map[signal.Code]*room) *room) *room {
	h.mu.Lock()
	defer h.mu.Unlock()
	r := choose(h.byCode)
	if r != nil {
		r.countEntries(1)
	}
	return r
}

// drain returns once every match has finished.
func (h *hall) drain(within time.Duration) {
	h.mu.Lock()
	if end := time.Now().Add(within); !h.isDraining() || end.Before(*h.closesAt.Load()) {
		h.closesAt.Store(&end)
	}
	h.mu.Unlock()
	h.listing.wake()
	h.sweep()
	h.running.Wait()
}

func (h *hall) beginSweeping() (stop func()) {
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-stopping:
				return
			case <-time.After(sweepGap):
				h.sweep()
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}

// sweep ends the matches that are empty, stuck or out of time.
func (h *hall) sweep() {
	h.mu.Lock()
	defer h.mu.Unlock()
	now, closesAt := time.Now(), h.closesAt.Load()
	for r := range h.all {
		o, frames := r.look()
		if r.stillSweeps++; frames != r.sweptFrames {
			r.sweptFrames, r.stillSweeps = frames, 0
		}
		if !o.IsEmpty || r.emptySince.IsZero() {
			r.emptySince = now
		}
		switch {
		case r.stillSweeps == stuckSweeps, r.stillSweeps >= suspectSweeps && closesAt != nil && now.After(*closesAt) && !r.hasRun.Load():
			go h.finish(r, ErrStuck)
		case closesAt != nil && (o.IsEmpty || !now.Before(*closesAt)):
			h.end(r, stoppedText)
		case now.Sub(r.emptySince) >= r.linger:
			h.end(r, "")
		}
	}
}

func (h *hall) list() (all []Summary) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, r := range slices.SortedFunc(maps.Values(h.byCode), func(a, b *room) int { return cmp.Compare(a.number, b.number) }) {
		o, _ := r.look()
		all = append(all, Summary{string(r.code), r.isOpen, r.since, o.Players, o.Vacancies})
	}
	return all
}

func (h *hall) load() (load signal.Load) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if load.Matches = h.places.Held(); h.isDraining() {
		return load
	}
	load.Most = h.most
	for _, r := range h.byCode {
		if r.isOpen {
			load.Vacancies += r.vacancies()
		}
	}
	return load
}

// counters adds those of all matches so far to the listener's.
func (h *hall) counters(sum netclock.Counters) netclock.Counters {
	h.mu.Lock()
	defer h.mu.Unlock()
	addUp(&sum, h.past)
	for r := range h.all {
		addUp(&sum, r.Counters())
	}
	return sum
}

func addUp(sum *netclock.Counters, c netclock.Counters) {
	sum.OverLimit, sum.BytesIn, sum.BytesOut = sum.OverLimit+c.OverLimit, sum.BytesIn+c.BytesIn, sum.BytesOut+c.BytesOut
	sum.Peers = append(sum.Peers, c.Peers...)
}
