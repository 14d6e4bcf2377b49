package inputsync

import (
	"encoding/binary"
	"time"

	"golang.org/x/time/rate"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// Turns may take turnRoom bytes of a datagram, and one player's inputs runRoom. More turns go reliably,
	// with at most reliableRoom of them unacknowledged.
	turnRoom, runRoom, reliableRoom = 600, 300, 512 << 10
	// Nothing is sent to a client that has been silent for longer than mostSilence.
	mostSilence = 2 * time.Second
)

// A listener is a client, as the relay tells it of turns and inputs.
type listener struct {
	peer    netclock.PeerID
	seat    wire.Seat
	watches bool
	counts  bool // the others have had to wait for it, since it last departed

	needsState, hasState bool // of this match
	// lastOffer is the number of the last checkpoint that it was sent, and oldestValidOffer of the one that its turns follow.
	lastOffer, oldestValidOffer uint64
	heals                       *rate.Limiter
	report                      up
	heardAt                     time.Time
	acked, sentReliably         netclock.Tick

	toldKnown, toldTurn netclock.Tick
	doubling            doubling
	wasTold, wasHeard   bool // since the host's last frame
}

// take reports whether the datagram is from after the client got its state.
func (l *listener) take(report up, lastTurn netclock.Tick, now time.Time) bool {
	if l.needsState || report.offer < l.oldestValidOffer {
		return false
	}
	l.report, l.hasState, l.heardAt, l.wasHeard = report, true, now, true
	l.acked = min(max(l.acked, report.lastTurn.Tick), lastTurn)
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
		// The host's frame repeats what may have been lost, to a client that has not just been told.
		isRepeat := by == wire.Nobody && !l.wasTold && (l.acked < r.log.Last() || l.wasHeard)
		if learns || isRepeat {
			news := down{known: wire.Moment{Match: r.match, Tick: known}, delay: r.delay.Ticks, departures: r.departures}
			if known < r.tick {
				news.slowest = slowest[other]
			}
			r.tell(l, news, now)
			if learns && isNews && l.seat != by && l.doubling.allows(now) {
				r.tell(l, news, now)
			}
		}
		if by == wire.Nobody {
			l.wasTold, l.wasHeard = false, false
		}
	}
}

func (r *Relay[I]) tell(l *listener, news down, now time.Time) {
	if l.needsState || !r.log.Continues(l.acked) || now.Sub(l.heardAt) > mostSilence {
		return
	}
	if r.log.Fitting(max(l.acked, l.sentReliably), turnRoom) < r.log.Last() {
		r.tellReliably(l)
	}
	if own := r.sources[l.seat]; own != nil {
		news.lastInput = own.Last
	}
	after := max(l.acked, l.sentReliably)
	r.buffer = r.log.Append(news.append(r.buffer[:0]), after, r.log.Fitting(after, turnRoom))
	if r.settings.Forwards && !l.watches {
		r.buffer = r.appendOthersInputs(r.buffer, l.seat)
	}
	r.Out.Add(l.peer, wire.Datagram, r.buffer)
	l.toldKnown, l.toldTurn, l.wasTold = news.known.Tick, r.log.Last(), true
}

// appendOthersInputs adds those that fit. The map's order changes, so the rest get their chance.
func (r *Relay[I]) appendOthersInputs(b []byte, to wire.Seat) []byte {
	for seat, from := range r.sources {
		if seat == to || from.IsEmpty() {
			continue
		}
		if more := from.AppendRun(binary.AppendUvarint(b, uint64(seat)), 0, runRoom); len(more) <= netclock.MaxDatagramSize {
			b = more
		}
	}
	return b
}

func (r *Relay[I]) tellReliably(l *listener) {
	if !l.hasState || !r.log.Continues(l.acked) {
		return
	}
	after, last := max(l.acked, l.sentReliably), r.log.Fitting(l.acked, reliableRoom)
	if last > after {
		r.Out.Add(l.peer, wire.Reliable, r.log.Append(binary.BigEndian.AppendUint64(wire.Begin(wire.Turns), uint64(r.match)), after, last))
		l.sentReliably = last
	}
}
