package netplay

import (
	"encoding/binary"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/relay"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// Turns may take turnRoom bytes of a datagram, and one player's inputs runRoom. More turns go reliably,
	// with at most reliableRoom of them unacknowledged.
	turnRoom, runRoom, reliableRoom = 600, 300, 512 << 10
	// Nothing is sent to a client that has been silent for longer than mostSilence.
	mostSilence = 2 * time.Second
)

// A listener is a client, as the sequencer tells it of turns and inputs.
type listener struct {
	peer    netclock.PeerID
	watches bool
	err     error // for the host's goroutine to remove it with

	needsState, hasState bool   // of this match
	state, firstState    uint64 // the numbers of the last that it was sent, and of the one that its turns follow
	report               relay.Up
	heardAt              time.Time
	acked, sentReliably  netclock.Tick

	toldKnown, toldTurn netclock.Tick
	doubling            doubling
	wasTold, wasHeard   bool // since the host's last frame
}

// take reports whether the datagram is from after the client got its state.
func (l *listener) take(up relay.Up, lastTurn netclock.Tick, now time.Time) bool {
	if l.needsState || up.State < l.firstState {
		return false
	}
	l.report, l.hasState, l.heardAt, l.wasHeard = up, true, now, true
	l.acked = min(max(l.acked, up.Heard.Tick), lastTurn)
	return true
}

// tellAll sends to each client that would learn something. isNews says that a player has done what nobody has guessed.
func (s *sequencer[W, I]) tellAll(isNews bool, by PlayerID) {
	slowest, ticks := s.slowest()
	for player, l := range s.listeners {
		other := 0
		if slowest[0] == player {
			other = 1
		}
		known := max(ticks[other], s.log.Last())
		learns := l.toldTurn < s.log.Last()
		if s.rules.Mode == Rollback && !l.watches {
			learns = l.toldKnown < known || (isNews && player != by)
		}
		// The host's frame repeats what may have been lost, to a client that has not just been told.
		isRepeat := by == Nobody && !l.wasTold && (l.acked < s.log.Last() || l.wasHeard)
		if learns || isRepeat {
			down := relay.Down{Known: wire.Moment{Match: s.match, Tick: known}, Delay: s.delay.Ticks}
			if known < s.tick {
				down.Slowest = uint32(slowest[other])
			}
			s.tell(player, l, down)
			if learns && isNews && player != by && l.doubling.allows(s.now()) {
				s.tell(player, l, down)
			}
		}
		if by == Nobody {
			l.wasTold, l.wasHeard = false, false
		}
	}
}

func (s *sequencer[W, I]) tell(player PlayerID, l *listener, down relay.Down) {
	if l.needsState || !s.log.Continues(l.acked) || s.now().Sub(l.heardAt) > mostSilence {
		return
	}
	if s.log.Fitting(max(l.acked, l.sentReliably), turnRoom) < s.log.Last() {
		s.tellReliably(l)
	}
	if own := s.sources[player]; own != nil {
		down.Heard = own.last
	}
	after := max(l.acked, l.sentReliably)
	b := s.log.Append(down.Append(s.buffer[:0]), after, s.log.Fitting(after, turnRoom))
	if s.rules.Mode == Rollback && !l.watches {
		b = s.appendOthersInputs(b, player)
	}
	s.buffer = b
	_ = s.link.SendDatagram(l.peer, netclock.PredictChannel, b) // the next repeats it
	l.toldKnown, l.toldTurn, l.wasTold = down.Known.Tick, s.log.Last(), true
}

// appendOthersInputs adds those that fit. The map's order changes, so the rest get their chance.
func (s *sequencer[W, I]) appendOthersInputs(b []byte, to PlayerID) []byte {
	for player, from := range s.sources {
		if player == to || len(from.inputs) == 0 {
			continue
		}
		if more := from.appendRun(binary.AppendUvarint(b, uint64(player)), 0, runRoom); len(more) <= netclock.MaxDatagramSize {
			b = more
		}
	}
	return b
}

func (s *sequencer[W, I]) tellReliably(l *listener) {
	if !l.hasState || !s.log.Continues(l.acked) {
		return
	}
	after, last := max(l.acked, l.sentReliably), s.log.Fitting(l.acked, reliableRoom)
	if last <= after {
		return
	}
	head := binary.BigEndian.AppendUint64(wire.Begin(nil, wire.Turns), uint64(s.match))
	if s.link.SendReliable(l.peer, s.log.Append(head, after, last)) == nil {
		l.sentReliably = last
	}
}
