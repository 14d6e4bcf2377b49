package peers

import (
	"io"
	"sync/atomic"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

// helloWait is how long a new session may take to say hello.
const helloWait = 5 * time.Second

// A Host is the netclock.Conn of a host, over any number of sessions.
type Host struct {
	node
	lastID atomic.Uint64
}

// NewHost returns a host with no peers. It starts no goroutine.
func NewHost() *Host {
	h := &Host{}
	h.init()
	h.id.Store(uint32(netclock.HostID))
	h.lastID.Store(uint64(netclock.HostID))
	return h
}

// Serve takes over a new session and returns at once.
func (h *Host) Serve(session Session) {
	p := h.newPeer(session)
	if !h.greet(p) {
		session.Close(Reason{Code: CodeClosed})
		return
	}
	go func() {
		defer h.release(p)
		if err := h.welcome(p); err != nil {
			p.dismiss(ReasonFor(err, CodeProtocol))
			_, err = io.CopyN(io.Discard, session, maxGreeting) // until the client has read why, and closes
			p.finish(err)
			return
		}
		p.read()
	}()
}

func (h *Host) welcome(p *peer) error {
	timer := time.AfterFunc(helloWait, func() { p.session.Close(NewReason(CodeTimeout, "no hello")) })
	_, err := readGreeting(p.session, frameHello)
	timer.Stop()
	if err != nil {
		return err
	}
	id := h.lastID.Add(1)
	if id >= uint64(netclock.Everyone) {
		return NewReason(CodeRefused, "out of peer IDs")
	}
	p.id = netclock.PeerID(id)
	if err := p.out.frame(frameWelcome, greeting{id: p.id}.encode()); err != nil {
		return err
	}
	if !h.admit(p) {
		return netclock.ErrClosed
	}
	return nil
}

// Close implements netclock.Conn.
func (h *Host) Close() error { return h.shutDown(Reason{Code: CodeClosed}) }
