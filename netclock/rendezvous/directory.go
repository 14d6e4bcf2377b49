package rendezvous

import (
	"cmp"
	"crypto/hmac"
	"fmt"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/quota"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
)

// maxCalls is the most players who may be joining one room at once.
const maxCalls = 256

// A directory knows which code lives where. Any goroutine may use it.
type directory struct {
	places  *quota.Places
	guesses *quota.Rate
	started time.Time
	calls   atomic.Uint64

	mu    sync.Mutex
	rooms map[signal.Code]*room
	// closed has the codes that their hosts have ended while heirs could still bring rooms back.
	closed map[signal.Code]bool
}

func newDirectory(l Limits) *directory {
	return &directory{
		places: quota.NewPlaces(l.Rooms, l.RoomsPerAddress), started: time.Now(), rooms: map[signal.Code]*room{}, closed: map[signal.Code]bool{},
		guesses: quota.NewRate(int64(l.WrongCodesPerAddress), int64(l.WrongCodes), time.Minute),
	}
}

// A stay is one line of a room's host, or of an heir.
type stay struct {
	room *room
	name signal.Name
	line *line
}

// open gives a host a new room, or takes a line to the one whose token it has. An adopted room was at another instance. Call leave after it.
func (d *directory) open(l *line, opening signal.Message, isAdopted bool) (stay, signal.Reign, *refusal) {
	s, isOwnToken := stay{name: opening.Key.Name(), line: l}, opening.Token != ""
	if opening.Reign.Term == 0 {
		opening.Reign = signal.Reign{Term: 1, Host: s.name}
	}
	for {
		if !isOwnToken {
			opening.Token = signal.NewToken()
		}
		if reign, refused := d.claim(&s, opening, isOwnToken, isAdopted || d.isYoung()); refused != codeTaken || isOwnToken {
			return s, reign, refused
		}
	}
}

func (d *directory) claim(s *stay, opening signal.Message, isOwnToken, mayBeOld bool) (_ signal.Reign, refused *refusal) {
	code := opening.Token.Code()
	d.mu.Lock()
	defer d.mu.Unlock()
	if s.room = d.rooms[code]; s.room == nil || !hmac.Equal([]byte(s.room.opening.Token), []byte(opening.Token)) {
		// A claim shows whether a code is in use, so it counts as a guess. After a restart, every host must make one.
		if isOwnToken && !mayBeOld && !d.guesses.Spend(s.line.from, 1) {
			return signal.Reign{}, guessing
		}
		if s.room, refused = d.add(code, opening, *s, mayBeOld); refused != nil {
			return signal.Reign{}, refused
		}
	}
	return s.room.reign, s.room.connect(s.name, s.line)
}

// isYoung holds while a room that is not here may be one from before a restart.
func (d *directory) isYoung() bool { return time.Since(d.started) <= signal.RoomGrace }

func (d *directory) add(code signal.Code, opening signal.Message, by stay, mayBeOld bool) (*room, *refusal) {
	switch isHeir := opening.Reign.Host != by.name; {
	case d.rooms[code] != nil:
		return nil, codeTaken
	case isHeir && (!mayBeOld || d.closed[code]):
		return nil, wrongCode
	}
	release, ok := d.places.Take(by.line.from)
	if !ok {
		return nil, tooManyRooms
	}
	r := &room{
		code: code, ended: make(chan struct{}), release: release, reign: opening.Reign, lines: map[signal.Name]*line{},
		opening: signal.Message{Game: opening.Game, Link: opening.Link, RelayOnly: opening.RelayOnly, Token: opening.Token, Pass: opening.Pass},
	}
	if opening.Reign.Host != by.name {
		r.election.notBefore = time.Now().Add(reclaimWait)
	}
	r.expiry = time.AfterFunc(signal.RoomGrace, func() { d.expire(r) })
	d.rooms[code] = r
	return r, nil
}

func (d *directory) has(token signal.Token) bool {
	code := token.Code()
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.rooms[code] != nil && hmac.Equal([]byte(d.rooms[code].opening.Token), []byte(token))
}

// connected returns the openings of the rooms that have a line.
func (d *directory) connected() map[signal.Code]signal.Message {
	d.mu.Lock()
	defer d.mu.Unlock()
	openings := map[signal.Code]signal.Message{}
	for code, r := range d.rooms {
		if len(r.lines) > 0 {
			openings[code] = r.opening
		}
	}
	return openings
}

// with runs use under the lock, unless the stay's room has ended or its owner has another line by now.
func (d *directory) with(s stay, use func(*room)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.rooms[s.room.code] == s.room && s.room.lines[s.name] == s.line {
		use(s.room)
	}
}

// leave keeps a room for a host whose line has broken.
func (d *directory) leave(s stay) { d.with(s, func(r *room) { r.disconnect(s.name) }) }

// end closes a room, if the stay is its host's.
func (d *directory) end(s stay) {
	const mostClosed = 1 << 16
	d.with(s, func(r *room) {
		if r.reign.Host != s.name {
			return
		}
		if !d.isYoung() {
			clear(d.closed)
		} else if len(d.closed) < mostClosed {
			d.closed[r.code] = true
		}
		d.remove(r)
	})
}

func (d *directory) expire(r *room) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if r.host() == nil && d.rooms[r.code] == r {
		d.remove(r)
	}
}

func (d *directory) remove(r *room) {
	delete(d.rooms, r.code)
	for _, c := range r.calls {
		go c.caller.send(signal.Refuse(signal.NoRoom, ""))
	}
	for _, l := range r.lines {
		go l.close()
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

// A call is one caller's attempt to reach a host, or an heir.
type call struct {
	stay
	caller *line
	id     uint64
	reign  signal.Reign
}

// place begins a call. Call hangUp after it. One that is refused for a host that is away still has the reign.
func (d *directory) place(caller *line, join signal.Message) (call, *refusal) {
	d.mu.Lock()
	defer d.mu.Unlock()
	r, refused := d.find(caller.from, join)
	if refused != nil {
		return call{}, refused
	}
	name := cmp.Or(join.To, r.reign.Host)
	c := call{stay{r, name, r.lines[name]}, caller, r.lastCall + 1, r.reign}
	switch {
	case r.opening.Link != join.Link:
		return call{}, &refusal{"version", signal.OtherVersion, fmt.Sprintf("%d on the host, %d on the client", r.opening.Link, join.Link)}
	case c.line == nil && len(r.lines) > 0:
		return c, hostChanges
	case c.line == nil:
		return c, hostAway
	case len(r.calls) >= maxCalls:
		return call{}, tooManyCalls
	case r.calls == nil:
		r.calls = map[uint64]call{}
	}
	r.lastCall, r.calls[c.id] = c.id, c
	d.calls.Add(1)
	return c, nil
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
	delete(c.room.calls, c.id)
}

// take passes on what a host or an heir has said of its room. It returns the caller whom the message is for, if any.
func (d *directory) take(s stay, m signal.Message) (caller *line) {
	d.with(s, func(r *room) {
		if r.take(s.name, m); r.calls[m.Call].name == s.name {
			caller = r.calls[m.Call].caller
		}
	})
	return caller
}
