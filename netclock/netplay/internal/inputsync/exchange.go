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
	// With nothing to say, a datagram goes after quietGap.
	quietGap = 250 * time.Millisecond
)

var errBehind = fmt.Errorf("%w: this end is over %d MiB of turns behind the host", netclock.ErrLimit, maxUnrunBytes>>20)

// An exchange is a client's side of the relay, in one match: the inputs that it sends, and the inputs and turns that it gets.
type exchange[I any] struct {
	match   netclock.MatchID
	log     turnLog
	own     turn.Queue[I]
	others  map[wire.Seat]*turn.Queue[I]
	news    down // the newest
	hasNews bool
	heardAt time.Time

	way      way
	sent     netclock.Tick // the last own input
	ackIsDue bool
	newest   turn.Input[I]
	changed  bool // since the last was sent
	status   reminder[status]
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
	if r.Err() != nil || news.match != uint8(e.match) {
		return r.Err()
	}
	if e.way.take(news.lead); !news.hasMore {
		news.pace = e.news.pace
	}
	if news.known >= e.news.known {
		e.news, e.hasNews = news, e.hasNews || news.hasMore
	}
	e.heardAt = now
	if err := e.takeTurns(&r, news.known); err != nil {
		return err
	}
	for len(r.Rest) > 0 {
		e.takeRun(r.Seat(), &r, news.known)
	}
	return r.Err()
}

func (e *exchange[I]) takeTurns(r *wire.Reader, near netclock.Tick) error {
	e.ackIsDue = e.log.Read(r, near) || e.ackIsDue
	if e.log.Size() > maxUnrunBytes {
		return errBehind
	}
	return r.Err()
}

func (e *exchange[I]) takeRun(seat wire.Seat, r *wire.Reader, near netclock.Tick) {
	q := e.others[seat]
	if q == nil {
		q = &turn.Queue[I]{}
	}
	for tick, a := range turn.ReadRun[I](r, near, max(q.Last, e.log.Last()), e.log.Last()+turn.MaxQueued) {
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

// forget drops what a confirmed tick has made needless. A state that is on its way may be older than the log is long.
func (e *exchange[I]) forget(confirmed netclock.Tick, rate netclock.Rate, isLoading bool) {
	if isLoading {
		e.log.Trim(confirmed, maxUnrunBytes/2, confirmed)
	} else {
		e.log.Trim(rate.Ticks(logLength), logBytes, confirmed)
	}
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
	// Until the host answers, it may not know that this end has its state, and the match cannot begin here.
	repeats := (!e.hasNews || e.ackIsDue || e.news.lastInput < e.own.Last) && e.way.mayRepeat(rate, now)
	if e.sent == e.own.Last && !repeats && now.Sub(e.way.sentAt) < quietGap {
		return
	}
	copies := 1
	if e.changed && e.way.doubles(now) {
		copies = 2
	}
	for range copies {
		report.lead, report.lastTurn = e.way.next(e.match, now), e.log.Last()
		report.hasMore = e.status.isDue(report.status, 1) || e.way.isLossy || !e.hasNews
		b := report.append(e.buffer[:0])
		e.buffer = e.own.AppendRun(b, e.lastUnwanted(rate), report.lastTurn, netclock.MaxDatagramSize-len(b))
		out.Add(netclock.HostID, wire.Datagram, e.buffer)
	}
	e.sent, e.ackIsDue, e.changed = e.own.Last, false, false
}

// stopInputs is for a match that has ended.
func (e *exchange[I]) stopInputs() { e.own, e.sent = turn.Queue[I]{}, 0 }
