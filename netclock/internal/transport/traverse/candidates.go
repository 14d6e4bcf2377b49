package traverse

import (
	"net/netip"
	"strconv"
	"strings"
	"sync/atomic"
)

// An end sends and takes at most maxOfKind candidates of the relay, and as many others. Packets go to each.
const maxOfKind = 16

// A candidate is an address as ICE writes it: foundation, component, protocol, priority, address, port, "typ", type.
type candidate [8]string

func parseCandidate(text string) (c candidate, ok bool) {
	if copy(c[:], strings.Fields(text)) < len(c) || len(text) > 512 {
		return c, false
	}
	port, err := strconv.ParseUint(c[5], 10, 16)
	return c, err == nil && port >= 1024 && strings.EqualFold(c[2], "udp") && c[6] == "typ" // no player is at a service's port
}

func (c candidate) isRelayed() bool { return c[7] == "relay" }

// String leaves out the address behind a NAT or a relay.
func (c candidate) String() string {
	if c[7] == "host" {
		return strings.Join(c[:], " ")
	}
	return strings.Join(c[:], " ") + " raddr 0.0.0.0 rport 9"
}

// A gate decides which candidates pass one way. Any goroutine may use it.
type gate struct {
	relayOnly, allowsLoopback bool
	relayed, others           atomic.Int32
}

func (g *gate) pass(text string) (string, bool) {
	c, ok := parseCandidate(text)
	ip, err := netip.ParseAddr(c[4])
	isLocalName := err != nil && strings.HasSuffix(c[4], ".local") // how a browser hides its address
	isReachable := isLocalName || ip.IsGlobalUnicast() || (ip.IsLoopback() && g.allowsLoopback)
	switch {
	case !ok || !isReachable:
		return "", false
	case c.isRelayed():
		return c.String(), g.relayed.Add(1) <= maxOfKind
	}
	return c.String(), !g.relayOnly && g.others.Add(1) <= maxOfKind
}

// exchange is the part of an End that has the candidates.
type exchange struct {
	in, out gate
	found   chan string
}

func newExchange(c Config) *exchange {
	e := &exchange{found: make(chan string, 2*maxOfKind)}
	e.in.relayOnly, e.in.allowsLoopback = c.RelayOnly, c.isOnOneMachine()
	e.out.relayOnly, e.out.allowsLoopback = c.RelayOnly, c.isOnOneMachine()
	return e
}

func (e *exchange) Candidates() <-chan string { return e.found }

func (e *exchange) tell(text string) {
	if text, ok := e.out.pass(text); ok {
		e.found <- text // it has room for all
	}
}

// isOnOneMachine reports whether the rendezvous is on loopback, as both ends then are.
func (c Config) isOnOneMachine() bool {
	relay, _ := netip.ParseAddrPort(c.Ticket.Relay)
	return relay.Addr().IsLoopback()
}

// servers returns the URLs of STUN and of the relay.
func (c Config) servers() []string {
	urls := []string{"turn:" + c.Ticket.Relay + "?transport=udp", "turn:" + c.Ticket.Relay + "?transport=tcp"}
	if c.RelayOnly {
		return urls
	}
	return append(urls, "stun:"+c.Ticket.Relay)
}
