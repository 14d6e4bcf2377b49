package rendezvous

import (
	"crypto/hmac"
	"fmt"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
	"github.com/ebitempo/ebitempo/netclock/rendezvous/internal/quota"
)

// maxCalls is the most players who may be joining one room at once.
const maxCalls = 256

// A room is a code that is in use. Its last four fields are under the directory's lock.
type room struct {
	code    signal.Code
	opening signal.Message // with its token
	ended   chan struct{}
	release func()

	host     *line // nil while it is away
	expiry   *time.Timer
	callers  map[uint64]*line
	lastCall uint64
}

// A directory knows which code lives where. Any goroutine may use it.
type directory struct {
	places  *quota.Places
	guesses *quota.Rate
	started time.Time
	calls   atomic.Uint64

	mu    sync.Mutex
	rooms map[signal.Code]*room
}

func newDirectory(l Limits) *directory {
	return &directory{
		places: quota.NewPlaces(l.Rooms, l.RoomsPerAddress), started: time.Now(), rooms: map[signal.Code]*room{},
		guesses: quota.NewRate(int64(l.WrongCodesPerAddress), int64(l.WrongCodes), time.Minute),
	}
}

// open gives a host a new room, or the one that it has had.
func (d *directory) open(host *line, opening signal.Message) (*room, *refusal) {
	if opening.Token != "" {
		return d.claim(host, opening, true)
	}
	for {
		opening.Token = signal.NewToken()
		if r, refused := d.claim(host, opening, false); refused != codeTaken {
			return r, refused
		}
	}
}

func (d *directory) claim(host *line, opening signal.Message, isOwnToken bool) (*room, *refusal) {
	code := opening.Token.Code()
	d.mu.Lock()
	defer d.mu.Unlock()
	r := d.rooms[code]
	if r != nil && hmac.Equal([]byte(r.opening.Token), []byte(opening.Token)) {
		if r.expiry.Stop(); r.host != nil { // the host has noticed the loss before we have
			go r.host.close()
		}
		for _, caller := range r.callers { // their calls went to the old connection, and they need not wait to find that out
			go caller.send(signal.Refuse(signal.HostAway, ""))
		}
		r.host = host
		return r, nil
	}
	// A claim shows whether a code is in use, so it counts as a guess. After a restart, every host must make one.
	if isOwnToken && time.Since(d.started) > signal.RoomGrace && !d.guesses.Spend(host.from, 1) {
		return nil, guessing
	}
	if r != nil {
		return nil, codeTaken
	}
	release, ok := d.places.Take(host.from)
	if !ok {
		return nil, tooManyRooms
	}
	opening.Text, opening.From, opening.Cause, opening.Ticket = "", "", "", signal.Ticket{} // they could be long
	r = &room{code: code, opening: opening, ended: make(chan struct{}), release: release, host: host}
	r.expiry = time.AfterFunc(signal.RoomGrace, func() { d.end(r, nil) })
	r.expiry.Stop()
	d.rooms[code] = r
	return r, nil
}

// leave keeps a room for a host whose connection has broken.
func (d *directory) leave(r *room, host *line) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if r.host == host && d.rooms[r.code] == r {
		r.host = nil
		r.expiry.Reset(signal.RoomGrace)
	}
}

// end closes a room, unless it has another host by now.
func (d *directory) end(r *room, host *line) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if r.host == host && d.rooms[r.code] == r {
		d.remove(r)
	}
}

func (d *directory) remove(r *room) {
	delete(d.rooms, r.code)
	for _, caller := range r.callers {
		go caller.send(signal.Refuse(signal.NoRoom, ""))
	}
	r.expiry.Stop()
	r.release()
	close(r.ended)
}

func (d *directory) endAll() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, r := range d.rooms {
		d.remove(r)
	}
}

// A call is one caller's attempt to reach a host.
type call struct {
	room *room
	host *line
	id   uint64
}

// place begins a call. Call hangUp after it.
func (d *directory) place(caller *line, join signal.Message) (call, *refusal) {
	d.mu.Lock()
	defer d.mu.Unlock()
	r, refused := d.find(caller.from, join)
	switch {
	case refused != nil:
		return call{}, refused
	case r.opening.Link != join.Link:
		return call{}, &refusal{"version", signal.OtherVersion, fmt.Sprintf("%d on the host, %d on the client", r.opening.Link, join.Link)}
	case r.host == nil:
		return call{}, hostAway
	case len(r.callers) >= maxCalls:
		return call{}, tooManyCalls
	case r.callers == nil:
		r.callers = map[uint64]*line{}
	}
	r.lastCall++
	r.callers[r.lastCall] = caller
	d.calls.Add(1)
	return call{r, r.host, r.lastCall}, nil
}

// find counts wrong codes. A pass is too long to guess, so with one there is no limit, and no word of any room but its own.
func (d *directory) find(from netip.Addr, join signal.Message) (*room, *refusal) {
	r, isTyped := d.rooms[join.Code], len(join.Pass) == 0
	switch {
	case isTyped && !d.guesses.Spend(from, 1):
		return nil, guessing
	case r == nil || (!isTyped && !hmac.Equal(join.Pass, r.opening.Pass)):
		return nil, wrongCode
	case r.opening.Game != join.Game:
		return nil, otherGame
	case isTyped:
		d.guesses.Spend(from, -1)
	}
	return r, nil
}

func (d *directory) hangUp(c call) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(c.room.callers, c.id)
}

// callerOf returns nil once the call is over.
func (d *directory) callerOf(r *room, id uint64) *line {
	d.mu.Lock()
	defer d.mu.Unlock()
	return r.callers[id]
}
