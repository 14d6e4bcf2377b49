package netplay

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/relay"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// maxInbox datagrams may wait for a frame. The next ones repeat what any more had.
	maxInbox = 256
	// maxUnrunBytes of turns may wait for a client that cannot keep up.
	maxUnrunBytes = 64 << 20
	// What is not acknowledged is sent again after repeatGap, and with nothing to say a datagram goes after quietGap.
	repeatGap, quietGap = 12 * time.Millisecond, 250 * time.Millisecond
)

// An exchange is a client's side of the relay, in one match: the inputs that it sends, and the inputs and turns that it gets.
type exchange[I any] struct {
	match   netclock.MatchID
	log     relay.Log
	own     inputQueue[I]
	others  map[PlayerID]*inputQueue[I]
	news    relay.Down // the newest
	hasNews bool
	heardAt time.Time

	sentAt   time.Time
	sent     netclock.Tick // the last own input
	ackIsDue bool
	newest   input[I]
	changed  bool // since the last was sent
	doubling doubling
	buffer   []byte
}

func newExchange[I any](from wire.Moment) exchange[I] {
	return exchange[I]{match: from.Match, log: relay.NewLog(from.Tick), others: map[PlayerID]*inputQueue[I]{}}
}

// A doubling picks the datagrams to send twice: those with a change of input, since only their loss deepens a rollback.
// It picks one in 50 ms at most, so that a stick which never rests costs little.
type doubling struct{ last time.Time }

func (d *doubling) allows(now time.Time) bool {
	if now.Sub(d.last) < 50*time.Millisecond {
		return false
	}
	d.last = now
	return true
}

func (e *exchange[I]) addOwn(tick netclock.Tick, in queuedInput[I]) {
	e.changed = e.changed || in.encoded != e.newest.Repeat().encoded
	e.newest = in.input
	e.own.add(tick, in)
}

// An inbox passes datagrams from the link's goroutines to the game's.
type inbox chan []byte

func (in inbox) put(from netclock.PeerID, data []byte) {
	if from != netclock.HostID {
		return
	}
	select {
	case in <- slices.Clone(data):
	default:
	}
}

func (e *exchange[I]) takeDatagram(data []byte, now time.Time) error {
	r := wire.Reader{Rest: data}
	down := relay.ReadDown(&r)
	if r.Err() != nil || down.Known.Match != e.match {
		return r.Err()
	}
	if !e.news.Known.After(down.Known) {
		e.news, e.hasNews = down, true
	}
	e.heardAt = now
	if err := e.takeTurns(&r); err != nil {
		return err
	}
	for len(r.Rest) > 0 {
		e.takeRun(PlayerID(r.Uvarint()), &r)
	}
	return r.Err()
}

func (e *exchange[I]) takeTurns(r *wire.Reader) error {
	e.ackIsDue = e.log.Read(r) || e.ackIsDue
	if e.log.Size() > maxUnrunBytes {
		return fmt.Errorf("%w: this end is over %d MiB of turns behind the host", netclock.ErrLimit, maxUnrunBytes>>20)
	}
	return r.Err()
}

func (e *exchange[I]) takeRun(player PlayerID, r *wire.Reader) {
	q := e.others[player]
	if q == nil {
		q = &inputQueue[I]{}
	}
	for tick, in := range readRun[I](r, max(q.last, e.log.Last()), e.log.Last()+maxQueuedInputs) {
		q.add(tick, in)
	}
	if len(q.inputs) > 0 && len(e.others) < 2*maxRelayedPlayers {
		e.others[player] = q
	}
}

// guess returns what a player is expected to do in a tick, after what they did in the one before.
func (e *exchange[I]) guess(p *Player[I], tick netclock.Tick, me PlayerID) {
	q := e.others[p.ID]
	if p.ID == me {
		q = &e.own
	}
	if q != nil && !p.Away {
		if in, isKnown := q.at(tick); isKnown {
			p.setInput(in.input, in.missing)
			return
		}
	}
	p.guessNext()
}

// forget drops what a confirmed tick has made needless.
func (e *exchange[I]) forget(confirmed netclock.Tick, rate netclock.Rate) {
	e.log.Trim(rate.Ticks(logLength), logBytes, confirmed)
	e.own.dropThrough(min(confirmed, max(e.news.Heard, e.own.last-netclock.Tick(rate))))
	maps.DeleteFunc(e.others, func(_ PlayerID, q *inputQueue[I]) bool {
		q.dropThrough(confirmed)
		return q.last < confirmed-netclock.Tick(rate)
	})
}

// send leaves out inputs that are over a second old.
func (e *exchange[I]) send(conn netclock.Conn, up relay.Up, rate netclock.Rate, now time.Time) {
	silence := now.Sub(e.sentAt)
	repeats := (e.ackIsDue || e.news.Heard < e.own.last) && silence >= repeatGap
	if e.sent == e.own.last && !repeats && silence < quietGap {
		return
	}
	up.Heard = wire.Moment{Match: e.match, Tick: e.log.Last()}
	b := up.Append(e.buffer[:0])
	e.buffer = e.own.appendRun(b, max(e.news.Heard, e.own.last-netclock.Tick(rate)), netclock.MaxDatagramSize-len(b))
	_ = conn.SendDatagram(netclock.HostID, netclock.PredictChannel, e.buffer) // the clock reports a lost host
	if e.changed && e.doubling.allows(now) {
		_ = conn.SendDatagram(netclock.HostID, netclock.PredictChannel, e.buffer)
	}
	e.sentAt, e.sent, e.ackIsDue = now, e.own.last, false
	e.changed = false
}
