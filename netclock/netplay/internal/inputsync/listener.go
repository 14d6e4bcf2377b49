package inputsync

import (
	"encoding/binary"
	"time"

	"golang.org/x/time/rate"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// Turns may take turnRoom bytes of a datagram, and one player's inputs runRoom. More turns go reliably,
	// with at most reliableRoom of them unacknowledged.
	turnRoom, runRoom, reliableRoom = 600, 300, 512 << 10
	// Nothing is sent to a client that has been silent for longer than mostSilence.
	mostSilence = 2 * time.Second
	// One that waits for a checkpoint is sent the turns after it, once in earlyGap.
	earlyGap = 500 * time.Millisecond
)

// A listener is a client, as the relay tells it of turns and inputs.
type listener struct {
	peer       netclock.PeerID
	seat       wire.Seat
	watches    bool
	isPresumed bool // it has yet to say hello
	counts     bool // the others have had to wait for it, since it last departed

	needsState, hasState bool // of this match
	// lastOffer is the number of the last checkpoint that it was sent, and oldestValidOffer of the one that its turns follow.
	lastOffer, oldestValidOffer uint64
	heals                       *rate.Limiter
	report                      up
	heardAt                     time.Time
	acked, sentReliably         netclock.Tick

	toldKnown, toldTurn netclock.Tick
	toldEarlyAt         time.Time
	way                 way
	pace                reminder[pace]
	wasHeard            bool // since it was last told
}

// take reports whether the datagram is from after the client got its state.
func (l *listener) take(report up, lastTurn netclock.Tick, now time.Time) bool {
	if !report.hasMore {
		report.status = l.report.status
	}
	if l.needsState || report.offer < l.oldestValidOffer {
		return false
	}
	l.way.take(report.lead)
	if !l.hasState {
		l.pace = reminder[pace]{}
	}
	l.report, l.hasState, l.heardAt, l.wasHeard = report, true, now, true
	l.acked = min(max(l.acked, report.lastTurn), lastTurn)
	return true
}

// tellAll sends to each client that would learn something. isNews says that a player has done what nobody has guessed.
func (r *Relay[I]) tellAll(isNews bool, by wire.Seat, now time.Time) {
	slowest, ticks := r.slowest()
	for _, l := range r.listeners {
		other := 0
		if slowest[0] == l.seat {
			other = 1
		}
		known := max(ticks[other], r.log.Last())
		learns := l.toldTurn < r.log.Last()
		if r.settings.Forwards && !l.watches {
			learns = l.toldKnown < known || (isNews && l.seat != by)
		}
		// The host's frame repeats what may have been lost.
		isRepeat := by == wire.Nobody && (l.acked < r.log.Last() || l.wasHeard) && l.way.mayRepeat(r.rate, now)
		if learns || isRepeat {
			news := down{known: known, pace: pace{r.delay.Ticks, r.departures}}
			if known < r.tick {
				news.slowest = slowest[other]
			}
			r.tell(l, news, now)
			if learns && isNews && l.seat != by && l.way.doubles(now) {
				r.tell(l, news, now)
			}
		}
		if by == wire.Nobody && !l.hasState && !l.needsState && now.Sub(l.toldEarlyAt) > earlyGap {
			l.toldEarlyAt = now
			r.tellReliably(l)
		}
	}
}

func (r *Relay[I]) tell(l *listener, news down, now time.Time) {
	if !l.hasState || !r.log.Continues(l.acked) || now.Sub(l.heardAt) > mostSilence {
		return
	}
	if r.log.Fitting(max(l.acked, l.sentReliably), turnRoom) < r.log.Last() {
		r.tellReliably(l)
	}
	if own := r.sources[l.seat]; own != nil {
		news.lastInput = own.Last
	}
	after := max(l.acked, l.sentReliably)
	news.lead = l.way.next(r.match, now)
	news.hasMore = l.pace.isDue(news.pace, 4) || news.slowest != wire.Nobody
	r.buffer = r.log.Append(news.append(r.buffer[:0]), after, r.log.Fitting(after, turnRoom), news.known)
	if r.settings.Forwards && !l.watches {
		r.buffer = r.appendOthersInputs(r.buffer, l.seat, news.known)
	}
	r.Out.Add(l.peer, wire.Datagram, r.buffer)
	l.toldKnown, l.toldTurn, l.wasHeard = news.known, r.log.Last(), false
}

// appendOthersInputs adds those that a client would not guess, as far as they fit. The map's order changes, so the rest get their chance.
func (r *Relay[I]) appendOthersInputs(b []byte, to wire.Seat, near netclock.Tick) []byte {
	for seat, from := range r.sources {
		if i, plays := turn.Find(r.players, seat); seat == to || from.IsEmpty() || (plays && from.GoesOnFrom(&r.players[i].Action)) {
			continue
		}
		if more := from.AppendRun(binary.AppendUvarint(b, uint64(seat)), 0, near, runRoom); len(more) <= netclock.MaxDatagramSize {
			b = more
		}
	}
	return b
}

func (r *Relay[I]) tellReliably(l *listener) {
	after, unacked := max(l.acked, l.sentReliably), l.acked
	if !l.hasState { // it cannot acknowledge, so the link's own queue is the limit
		unacked = after
	}
	if l.needsState || !r.log.Continues(unacked) {
		return
	}
	last := r.log.Fitting(unacked, reliableRoom)
	if last > after {
		r.Out.Add(l.peer, wire.Reliable, r.log.Append(binary.BigEndian.AppendUint64(wire.Begin(wire.Turns), uint64(r.match)), after, last, 0))
		l.sentReliably = last
	}
}
