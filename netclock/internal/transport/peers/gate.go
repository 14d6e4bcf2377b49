package peers

import (
	"context"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

const (
	// After guessBurst refusals, an address gets one answer in guessGap. An attempt waits up to guessWait for its turn.
	guessBurst, guessGap, guessWait = 20, time.Second, 5 * time.Second
	// Past maxGuessers addresses with refusals, the rest count as one.
	maxGuessers = 1 << 16
)

var errGuessing = NewReason(CodeRefused, "too many attempts from this address have failed; try again later")

// A SharedAddr is one that stands for many players, as that of a proxy does.
type SharedAddr struct{ net.Addr }

// An origin is an IPv4 address or an IPv6 /64. The zero origin is any that has no IP address.
type origin = netip.Prefix

// IPOf returns the zero address for one that has none.
func IPOf(addr net.Addr) netip.Addr {
	if addr == nil {
		return netip.Addr{}
	}
	from, _ := netip.ParseAddrPort(addr.String())
	return from.Addr().Unmap().WithZone("")
}

// OriginOf returns what limits count an address under: itself, or its IPv6 /64.
func OriginOf(ip netip.Addr) netip.Prefix {
	prefix, _ := ip.Prefix(min(ip.BitLen(), 64))
	return prefix
}

// Proxies are an operator's own.
type Proxies []netip.Prefix

// ParseProxies reads a list as in Limits.Proxies.
func ParseProxies(list string) (proxies Proxies, err error) {
	for word := range strings.FieldsFuncSeq(list, func(r rune) bool { return strings.ContainsRune(",; \t\r\n", r) }) {
		prefix, err := netip.ParsePrefix(word)
		if ip, ipErr := netip.ParseAddr(word); ipErr == nil {
			prefix, err = ip.Unmap().Prefix(ip.Unmap().BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf("%w: Proxies has %q, want addresses or ranges such as 10.0.0.0/8", netclock.ErrConfig, word)
		}
		proxies = append(proxies, prefix)
	}
	return proxies, nil
}

// Contain reports whether an address is one's.
func (p Proxies) Contain(ip netip.Addr) bool {
	return slices.ContainsFunc(p, func(proxy netip.Prefix) bool { return proxy.Contains(ip) })
}

// A gate keeps one address from taking every place, and from guessing quickly. Any goroutine may use it.
type gate struct {
	mostPlaces int
	proxies    Proxies

	mu     sync.Mutex
	places map[origin]int
	// forgiven is when each origin's refusals will all have been made up for.
	forgiven map[origin]time.Time
	sweptAt  time.Time
}

func newGate(limits netclock.Limits) (*gate, error) {
	proxies, err := ParseProxies(limits.Proxies)
	return &gate{mostPlaces: limits.MaxPerAddress, proxies: proxies, places: map[origin]int{}, forgiven: map[origin]time.Time{}}, err
}

// takePlace returns the function that gives it back. A client that resumes may pass the limit, since its last connection may still count.
func (g *gate) takePlace(ip netip.Addr, isShared, resumes bool) (release func(), err error) {
	if isShared || !ip.IsValid() || ip.IsLoopback() || g.proxies.Contain(ip) {
		return func() {}, nil
	}
	from := OriginOf(ip)
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.places[from] >= g.mostPlaces && (!resumes || g.places[from] >= 2*g.mostPlaces) {
		return nil, NewReason(CodeFull, fmt.Sprintf("%d players have come from this address", g.mostPlaces))
	}
	g.places[from]++
	return func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		if g.places[from]--; g.places[from] == 0 {
			delete(g.places, from)
		}
	}, nil
}

// ask calls check when it is an address's turn, and counts a refusal against that.
func (g *gate) ask(ctx context.Context, ip netip.Addr, check func() error) error {
	from, deadline := g.accountOf(OriginOf(ip)), time.Now().Add(guessWait)
	isPaid, mayAsk := g.payAhead(from)
	for ; !mayAsk; isPaid, mayAsk = g.payAhead(from) {
		if time.Now().After(deadline) || !pause(ctx, guessGap/8) {
			return errGuessing
		}
	}
	err := check()
	if isRefused := err != nil; isRefused && !isPaid {
		g.charge(from, guessGap)
	} else if !isRefused && isPaid {
		g.charge(from, -guessGap)
	}
	return err
}

func (g *gate) accountOf(from origin) origin {
	g.mu.Lock()
	defer g.mu.Unlock()
	if now := time.Now(); now.Sub(g.sweptAt) > guessGap {
		g.sweptAt = now
		maps.DeleteFunc(g.forgiven, func(_ origin, at time.Time) bool { return at.Before(now) })
	}
	if _, isKnown := g.forgiven[from]; !isKnown && len(g.forgiven) >= maxGuessers {
		return origin{}
	}
	return from
}

// payAhead counts an attempt as refused before it is, if its origin has been lately, so that many at once are no quicker.
func (g *gate) payAhead(from origin) (isPaid, mayAsk bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch owed := time.Until(g.forgiven[from]); {
	case owed <= 0:
		return false, true
	case owed > (guessBurst-1)*guessGap:
		return false, false
	}
	g.forgiven[from] = g.forgiven[from].Add(guessGap)
	return true, true
}

func (g *gate) charge(from origin, d time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.forgiven[from] = time.Now().Add(max(time.Until(g.forgiven[from]), 0) + d)
}
