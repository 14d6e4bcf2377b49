package inputsync

import (
	"fmt"
	"maps"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// maxUnrunBytes of turns may wait for a client that cannot keep up.
	maxUnrunBytes = 64 << 20
	// What is not acknowledged is sent again after repeatGap, and with nothing to say a datagram goes after quietGap.
	repeatGap, quietGap = 12 * time.Millisecond, 250 * time.Millisecond
)

// An exchange is a client's side of the relay, in one match: the inputs that it sends, and the inputs and turns that it gets.
type exchange[I any] struct {
	match   netclock.MatchID
	log     turnLog
	own     turn.Queue[I]
	others  map[wire.Seat]*turn.Queue[I]
	news    down // the newest
	hasNews bool
	heardAt time.Time

	sentAt   time.Time
	sent     netclock.Tick // the last own input
	ackIsDue bool
	newest   turn.Input[I]
	changed  bool // since the last was sent
	doubling doubling
	buffer   []byte
}

func newExchange[I any](from wire.Moment) exchange[I] {
	return exchange[I]{match: from.Match, log: newLog(from.Tick), others: map[wire.Seat]*turn.Queue[I]{}}
}

func (e *exchange[I]) lastTurn() wire.Moment { return wire.Moment{Match: e.match, Tick: e.log.Last()} }

func (e *exchange[I]) addOwn(tick netclock.Tick, a turn.Action[I]) {
	e.changed = e.changed || a.Data != e.newest.Repeat().Data
	e.newest = a.Input
	e.own.Add(tick, a)
}

func (e *exchange[I]) takeDatagram(data []byte, now time.Time) error {
	r := wire.Reader{Rest: data}
	news := readDown(&r)
	if r.Err() != nil || news.known.Match != e.match {
		return r.Err()
	}
	if !e.news.known.After(news.known) {
		e.news, e.hasNews = news, true
	}
	e.heardAt = now
	if err := e.takeTurns(&r); err != nil {
		return err
	}
	for len(r.Rest) > 0 {
		e.takeRun(r.Seat(), &r)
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

func (e *exchange[I]) takeRun(seat wire.Seat, r *wire.Reader) {
	q := e.others[seat]
	if q == nil {
		q = &turn.Queue[I]{}
	}
	for tick, a := range turn.ReadRun[I](r, max(q.Last, e.log.Last()), e.log.Last()+turn.MaxQueued) {
		q.Add(tick, a)
	}
	if !q.IsEmpty() && len(e.others) < 2*MaxPlayers {
		e.others[seat] = q
	}
}

// guess moves a player on to what they are expected to do in a tick.
func (e *exchange[I]) guess(p *turn.Player[I], tick netclock.Tick, me wire.Seat) {
	q := e.others[p.ID]
	if p.ID == me {
		q = &e.own
	}
	if q != nil && !p.Away {
		if a, isKnown := q.At(tick); isKnown {
			p.Action = a
			return
		}
	}
	p.GuessNext()
}

// forget drops what a confirmed tick has made needless.
func (e *exchange[I]) forget(confirmed netclock.Tick, rate netclock.Rate) {
	e.log.Trim(rate.Ticks(logLength), logBytes, confirmed)
	e.own.DropThrough(min(confirmed, e.lastUnwanted(rate)))
	maps.DeleteFunc(e.others, func(_ wire.Seat, q *turn.Queue[I]) bool {
		q.DropThrough(confirmed)
		return q.Last < confirmed-netclock.Tick(rate)
	})
}

// lastUnwanted returns the last of this player's inputs that the host has, or that is over a second old.
func (e *exchange[I]) lastUnwanted(rate netclock.Rate) netclock.Tick {
	return max(e.news.lastInput, e.own.Last-netclock.Tick(rate))
}

func (e *exchange[I]) send(report up, rate netclock.Rate, now time.Time, out *wire.Outbox) {
	silence := now.Sub(e.sentAt)
	repeats := (e.ackIsDue || e.news.lastInput < e.own.Last) && silence >= repeatGap
	if e.sent == e.own.Last && !repeats && silence < quietGap {
		return
	}
	report.lastTurn = e.lastTurn()
	b := report.append(e.buffer[:0])
	e.buffer = e.own.AppendRun(b, e.lastUnwanted(rate), netclock.MaxDatagramSize-len(b))
	out.Add(netclock.HostID, wire.Datagram, e.buffer)
	if e.changed && e.doubling.allows(now) {
		out.Add(netclock.HostID, wire.Datagram, e.buffer)
	}
	e.sentAt, e.sent, e.ackIsDue, e.changed = now, e.own.Last, false, false
}

// stopInputs is for a match that has ended.
func (e *exchange[I]) stopInputs() { e.own, e.sent = turn.Queue[I]{}, 0 }
