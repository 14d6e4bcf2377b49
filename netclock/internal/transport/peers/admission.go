package peers

import (
	"cmp"
	"context"
	"crypto/hmac"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/succession"
)

// A Router gives each client of one listener to the Host of a room. Any goroutine may call it.
type Router interface {
	// Find returns the room that has a name now, or nil. It must not block.
	Find(room string) *Host
	// Enter follows the listener's own Admit. It may make a room.
	Enter(room string, request netclock.JoinRequest) (Entry, error)
	NoteRefusal(error)
}

// An Entry is a client's place in a room.
type Entry struct {
	Host *Host
	Room string // to come back by
	// Undo is called unless that Host announces the client.
	Undo func()
}

var errListenerFull = NewReason(CodeFull, "the server has all the players that it takes")

// welcome returns the session's peer, which is another once a room has taken that over.
func (h *Host) welcome(ctx context.Context, p *peer) (_ *peer, err error) {
	timer := time.AfterFunc(helloWait, func() { p.session.Close(NewReason(CodeTimeout, "no hello")) })
	hello, err := readGreeting(p.session, frameHello)
	timer.Stop()
	if err != nil {
		return p, err
	}
	request, known := netclock.JoinRequest{Data: hello.data, Addr: p.addr}, h
	if h.Router != nil {
		known = h.Router.Find(hello.room)
	}
	if known != nil && hello.id != netclock.NoPeer && hmac.Equal(hello.token, known.tokenKey.Ticket(hello.id)) {
		request.Resumes = hello.id
	}
	entry := Entry{Host: h}
	defer func() {
		if err != nil && entry.Undo != nil {
			entry.Undo()
		}
	}()
	approval := h.askApproval(ctx, request, func() (err error) {
		entry, err = h.enter(hello.room, request)
		return err
	})
	// A client that gave up while it waited must not displace its own next attempt.
	if err := cmp.Or(approval, ctx.Err()); err != nil {
		return p, err
	}
	room := entry.Host
	if room != known {
		request.Resumes = netclock.NoPeer
	}
	if p.freePlace, err = h.gate.takePlace(IPOf(p.addr), p.sharesAddr, request.Resumes != netclock.NoPeer); err != nil {
		return p, err
	}
	room.endFormer(request.Resumes)
	if room != h {
		if p, err = h.pass(p, room); err != nil {
			return p, err
		}
	}
	p.theirMaxTransfer = hello.maxTransfer
	return p, room.admit(p, func() error { return room.assignID(p, request.Resumes, entry.Room) })
}

func (h *Host) enter(room string, request netclock.JoinRequest) (Entry, error) {
	if h.approve != nil {
		if err := h.approve(request); err != nil {
			return Entry{}, err
		}
	}
	switch {
	case h.Router == nil:
		return Entry{Host: h}, nil
	case request.Resumes == netclock.NoPeer && h.IsFull(): // before a room is made for it
		return Entry{}, errListenerFull
	}
	return h.Router.Enter(room, request)
}

func (h *Host) askApproval(ctx context.Context, request netclock.JoinRequest, check func() error) error {
	if h.approve == nil && h.Router == nil {
		return check()
	}
	defer h.approving.Add(-1)
	if h.approving.Add(1) > int64(h.Limits.MaxJoining) {
		return ErrBusy
	}
	if request.Resumes != netclock.NoPeer { // it has been let in before, and must not wait behind a guesser at its address
		return refusalBy(check)
	}
	return h.gate.ask(ctx, IPOf(request.Addr), func() error { return refusalBy(check) })
}

func refusalBy(check func() error) (err error) {
	defer func() { // this goroutine is ours, so nobody else could keep a stranger's data from ending the process
		if cause := recover(); cause != nil {
			slog.Error("netclock: Admit has panicked, so the client is refused", "cause", cause, "stack", string(debug.Stack()))
			err = NewReason(CodeRefused, "its check of this player has failed")
		}
	}()
	if err := check(); err != nil {
		return ReasonFor(err, CodeRefused)
	}
	return nil
}

// endFormer is for a client that has noticed the loss of its last connection before we have.
func (h *Host) endFormer(id netclock.PeerID) {
	h.mu.RLock()
	former := h.peers[id]
	h.mu.RUnlock()
	if former != nil {
		former.abort(NewReason(CodeTimeout, "it has reconnected"))
		<-former.done
	}
}

// pass gives a session to a room, along with its places.
func (h *Host) pass(p *peer, room *Host) (*peer, error) {
	freePlace := p.freePlace
	p.freePlace = func() {
		freePlace()
		h.routed.Add(-1)
	}
	if h.routed.Add(1) > int64(h.Limits.MaxPeers) {
		return p, errListenerFull
	}
	next := room.newPeer(p.session)
	if !room.greet(next) {
		return p, room.farewell
	}
	next.addr, next.meter, next.freePlace, p.freePlace = p.addr, p.meter, p.freePlace, nil
	h.release(p)
	return next, nil
}

// assignID gives a peer its ID and queues its welcome, under the node's lock.
func (h *Host) assignID(p *peer, id netclock.PeerID, room string) error {
	switch {
	case len(h.peers) >= h.Limits.MaxPeers:
		return NewReason(CodeFull, fmt.Sprintf("it has %d players", len(h.peers)))
	case h.inbox.departures() >= max(h.Limits.MaxPeers, minBacklog):
		return NewReason(CodeRefused, "it is too busy")
	case h.peers[id] != nil:
		return NewReason(CodeRefused, "this player is connected already")
	case id == netclock.NoPeer && h.lastID >= succession.Founder-1:
		return NewReason(CodeRefused, "it is out of peer IDs")
	case id == netclock.NoPeer:
		h.lastID++
		id = h.lastID
	}
	p.id = id
	return p.out.frame(frameWelcome, greeting{id: id, token: h.tokenKey.Ticket(id), maxTransfer: h.maxTransfer, room: room}.encode())
}
