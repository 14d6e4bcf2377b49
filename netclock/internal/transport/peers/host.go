package peers

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"sync/atomic"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/core/setting"
)

const (
	// helloWait is how long a new session may take to say hello.
	helloWait = 5 * time.Second
	// minBacklog is how many departures may always wait for a game that is not polling.
	minBacklog = 64
	tokenSize  = 16
)

// A Host is the netclock.Conn of a host, over any number of sessions.
type Host struct {
	node
	Limits netclock.Limits

	gate      *gate
	approve   func(netclock.JoinRequest) error
	approving atomic.Int64 // calls of approve under way; counted apart from Joining, since a call outlasts a client that hangs up
	tokenKey  TicketKey
	lastID    netclock.PeerID // under the node's lock
	// With a Router, which is set before the first Serve, it has no peers itself. routed counts those of its rooms.
	Router Router
	routed atomic.Int64
	// Joining and Retried are kept by the transport, which sees a join before it is a session.
	Joining                    atomic.Int64
	Retried, Refused, admitted atomic.Uint64
}

// NewHost returns a host with no peers, which admits whoever approve, if set, does not refuse. It starts no goroutine.
func NewHost(limits netclock.Limits, approve func(netclock.JoinRequest) error) (*Host, error) {
	err := errors.Join(
		setting.Fill("MaxPeers", &limits.MaxPeers, 4096, 1, 1_000_000),
		setting.Fill("MaxJoining", &limits.MaxJoining, 512, 4, 100_000),
		setting.Fill("MaxTransferSize", &limits.MaxTransferSize, 4<<20, 1, netclock.MaxTransferSize),
		setting.Fill("MessageRate", &limits.MessageRate, 4000, 200, 1_000_000),
		setting.Fill("MaxPerAddress", &limits.MaxPerAddress, 256, 1, 1_000_000),
	)
	gate, gateErr := newGate(limits)
	h := &Host{Limits: limits, gate: gate, approve: approve, tokenKey: NewTicketKey(), lastID: netclock.HostID}
	h.init()
	h.maxTransfer = limits.MaxTransferSize
	h.id.Store(uint32(netclock.HostID))
	return h, errors.Join(err, gateErr)
}

// IsProxy reports whether Limits.Proxies has an address.
func (h *Host) IsProxy(ip netip.Addr) bool { return h.gate.proxies.Contain(ip) }

// CheckHostJoinData returns a netclock.ErrConfig for join data in a host's options that nothing checks.
// It looks like a password, and would let everyone in.
func CheckHostJoinData(joinData []byte, approve func(netclock.JoinRequest) error) error {
	if len(joinData) > 0 && approve == nil {
		return fmt.Errorf("%w: JoinData is what a client presents; a host checks it in Admit", netclock.ErrConfig)
	}
	return nil
}

// Serve takes over a new session, with which ctx ends. It calls admitted if the client gets in.
// It returns at once, except that a closed host waits for the session's Close.
func (h *Host) Serve(ctx context.Context, session Session, from net.Addr, admitted func()) {
	p := h.newPeer(session)
	p.addr, p.meter = from, newMeter(h.Limits.MessageRate)
	if shared, isShared := from.(SharedAddr); isShared {
		p.addr, p.sharesAddr = shared.Addr, true
	}
	if !h.greet(p) {
		session.Close(h.farewell)
		return
	}
	go func() {
		p, err := h.welcome(ctx, p)
		if err != nil {
			if h.Refused.Add(1); h.Router != nil {
				h.Router.NoteRefusal(err)
			}
			p.dismiss(ReasonFor(err, CodeProtocol))
			_, err = io.CopyN(io.Discard, session, maxGreeting) // until the client has read why, and closes
			p.finish(err)
			p.node.release(p)
			return
		}
		h.admitted.Add(1)
		admitted()
		go func() { // a new goroutine, so that the stack that the greeting grew is not kept for the whole session
			p.read()
			p.node.release(p)
		}()
	}()
}

// BeginJoin counts a connection in Joining, until it calls the result or ctx ends. It is false if there are too many.
func (h *Host) BeginJoin(ctx context.Context) (admitted func(), ok bool) {
	leave := func() { h.Joining.Add(-1) }
	if h.Joining.Add(1) > int64(h.Limits.MaxJoining) {
		leave()
		h.Refused.Add(1)
		return nil, false
	}
	stop := context.AfterFunc(ctx, leave)
	return func() {
		if stop() {
			leave()
		}
	}, true
}

// IsFull reports whether a new client would be refused for Limits.MaxPeers.
func (h *Host) IsFull() bool {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return len(h.peers)+int(h.routed.Load()) >= h.Limits.MaxPeers
}

// A TicketKey makes the proofs by which a host's clients keep their IDs.
type TicketKey string

// NewTicketKey returns a random one.
func NewTicketKey() TicketKey { return TicketKey(rand.Text()) }

// Ticket returns the proof of an ID.
func (k TicketKey) Ticket(id netclock.PeerID) []byte {
	mac := hmac.New(sha256.New, []byte(k))
	mac.Write(binary.BigEndian.AppendUint32(nil, uint32(id)))
	return mac.Sum(nil)[:tokenSize]
}

// Enrol is for a host that is one of a room's series, before its first Serve. It takes a key that the others can make tickets with.
func (h *Host) Enrol(key TicketKey, onNote NoteHandler) { h.tokenKey, h.onNote = key, onNote }

// SkipIDs makes new clients' IDs higher than one, and returns the highest that is in use.
func (h *Host) SkipIDs(last netclock.PeerID) netclock.PeerID {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.lastID = max(h.lastID, last)
	return h.lastID
}

// Counters returns a snapshot.
func (h *Host) Counters() netclock.Counters {
	c := netclock.Counters{
		Joining: int(h.Joining.Load()), Admitted: h.admitted.Load(), Refused: h.Refused.Load(),
		OverLimit: h.overLimit.Load(), Retried: h.Retried.Load(), BytesIn: h.bytesIn.Load(), BytesOut: h.bytesOut.Load(),
	}
	_ = h.each(netclock.Everyone, func(p *peer) error { // a closed host has no peers
		c.Peers = append(c.Peers, p.counters())
		return nil
	})
	slices.SortFunc(c.Peers, func(a, b netclock.PeerCounters) int { return cmp.Compare(a.ID, b.ID) })
	return c
}

// CloseWithReason is Close with a text for the clients.
func (h *Host) CloseWithReason(reason string) error {
	return h.ShutDown(NewReason(CodeHostLeft, reason))
}

// Close implements netclock.Conn.
func (h *Host) Close() error { return h.CloseWithReason("") }
