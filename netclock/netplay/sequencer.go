package netplay

import (
	"sync"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/relay"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// maxRelayedPlayers is the most players with inputs alone, where each one's go to every other.
	maxRelayedPlayers = 64
	// Host and clients keep the turns of logLength, up to logBytes, for one who must run them again.
	logLength, logBytes = time.Minute, 8 << 20
)

// A sequencer confirms each tick's inputs, and passes them on. It works as they arrive, on the link's
// goroutines, so that none waits for the host's next tick. Hold mu for everything but receive.
type sequencer[W, I any] struct {
	mu    sync.Mutex
	rules *Rules[W, I]
	link  wire.Link
	now   func() time.Time

	constants
	tick, overdue netclock.Tick // the host's, and the last whose deadline has passed
	delay         relay.Delay
	log           relay.Log
	players       []Player[I] // of its last turn
	plans         []plan[I]   // of the ticks after that
	sources       map[PlayerID]*source[I]
	listeners     map[PlayerID]*listener
	buffer        []byte
}

// A plan is the host's part of a turn.
type plan[I any] struct {
	seated    []Player[I]
	commands  []wire.Record
	isChecked bool
}

func (s *sequencer[W, I]) restart(c constants, tick netclock.Tick, players []Player[I]) {
	s.constants, s.tick, s.overdue = c, tick, tick
	s.log, s.players, s.plans = relay.NewLog(tick), players, nil
	s.sources = map[PlayerID]*source[I]{}
	for _, l := range s.listeners {
		l.hasState, l.needsState = false, true
	}
}

func (s *sequencer[W, I]) planned() netclock.Tick { return s.log.Last() + netclock.Tick(len(s.plans)) }

func (s *sequencer[W, I]) source(player PlayerID) *source[I] {
	if s.sources[player] == nil {
		s.sources[player] = &source[I]{}
	}
	return s.sources[player]
}

// receive takes a client's datagram.
func (s *sequencer[W, I]) receive(from netclock.PeerID, data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	player := playerOf(from)
	l := s.listeners[player]
	if l == nil {
		return
	}
	r := wire.Reader{Rest: data}
	up := relay.ReadUp(&r)
	if r.Err() == nil && up.Heard.Match == s.match && l.take(up, s.log.Last(), s.now()) && !l.watches {
		isNews := s.takeInputs(s.source(player), &r)
		s.confirm()
		s.tellAll(isNews, player)
	}
	if r.Err() != nil {
		l.err = r.Err()
	}
}

// takeInputs reports whether any is not what the others have guessed.
func (s *sequencer[W, I]) takeInputs(from *source[I], r *wire.Reader) (isNews bool) {
	for tick, in := range readRun[I](r, from.last, s.planned()+netclock.Tick(s.rate)) {
		if in.missing || !s.rules.isLegal(in.value) {
			in = queuedInput[I]{missing: true}
		}
		isNews = isNews || in.encoded != from.newest.Repeat().encoded
		from.take(tick, in, s.log.Last(), s.rate)
	}
	from.judge(s.tick, s.overdue, s.rate)
	return isNews
}

// slowest returns the two awaited players whose inputs end soonest, and where. With fewer, the rest is Nobody at the last plan.
func (s *sequencer[W, I]) slowest() (players [2]PlayerID, ticks [2]netclock.Tick) {
	ticks = [2]netclock.Tick{s.planned(), s.planned()}
	for player, from := range s.sources {
		switch {
		case !from.isAwaited:
		case from.last < ticks[0]:
			players, ticks = [2]PlayerID{player, players[0]}, [2]netclock.Tick{from.last, ticks[0]}
		case from.last < ticks[1]:
			players[1], ticks[1] = player, from.last
		}
	}
	return players, ticks
}

// confirm logs each planned turn that has all its inputs, or is overdue.
func (s *sequencer[W, I]) confirm() {
	_, complete := s.slowest()
	for s.log.Last() < min(max(complete[0], s.overdue), s.planned()) {
		next := s.plans[0]
		s.plans[0] = plan[I]{}
		s.plans = s.plans[1:]
		t := nextTurn(s.log.Last()+1, s.players, next.seated)
		t.commands, t.isChecked = next.commands, next.isChecked
		for i := range t.Players {
			p, in := &t.Players[i], queuedInput[I]{missing: true}
			if from := s.sources[p.ID]; from != nil && !p.Away {
				in = from.confirm(t.Tick, s.rate)
			}
			p.setInput(in.input, in.missing)
		}
		s.log.Add(appendTurn(nil, s.players, 0, t))
		s.players = t.Players
	}
}

// expire passes the deadlines up to a tick.
func (s *sequencer[W, I]) expire(overdue netclock.Tick) {
	s.overdue = max(s.overdue, overdue)
	for player, from := range s.sources {
		if s.listeners[player] != nil {
			from.judge(s.tick, s.overdue, s.rate)
		} else if from.last < s.log.Last() {
			delete(s.sources, player)
		}
	}
	s.confirm()
	for _, from := range s.sources {
		from.dropThrough(s.log.Last())
	}
}
