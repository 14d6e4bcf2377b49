package netplay_test

import (
	"slices"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netplay/netplaytest"
)

type cardMatch = netplaytest.Match[cardTable, struct{}]

func noInput() struct{} { return struct{}{} }

// A cardSeat is a peer, with all that it has sent, heard and seen in a match.
type cardSeat struct {
	*netplaytest.Peer[cardTable, struct{}]
	t      *testing.T
	sent   []int
	events []cardEvent
	held   map[card]bool
	moved  int // the turn after the last that it moved in
}

func sitDown(t *testing.T, p *netplaytest.Peer[cardTable, struct{}]) *cardSeat {
	s := &cardSeat{Peer: p, t: t, held: map[card]bool{}}
	netplay.OnEffect(p.Game, func(e cardEvent, _ time.Duration) { s.events = append(s.events, e) })
	p.Game.OnMismatch(func(m netplay.Mismatch) { t.Errorf("mismatch: %+v", m) })
	p.FrameTime = time.Second / 20
	p.OnDraw = func(v netplay.View[cardTable]) {
		s.inspect(v.Me, v.Predicted)
		s.inspect(v.Me, v.Interpolated)
		if w := v.Interpolated; v.Ready && w.current() == v.Me && w.Turn >= s.moved {
			s.moved = w.Turn + 1
			s.send(cardMove{Card: w.choice(v.Me)})
		}
	}
	return s
}

func (s *cardSeat) send(move cardMove) {
	move.Serial = len(s.sent)
	s.sent = append(s.sent, move.Serial)
	if err := netplay.Command(s.Game, move); err != nil {
		s.t.Fatal(err)
	}
}

func (s *cardSeat) inspect(me netplay.PlayerID, w cardTable) {
	if len(w.Deck) > 0 || slices.ContainsFunc(w.Log, func(e cardEvent) bool { return e.Kind != "played" && e.Player != me }) {
		s.t.Fatalf("%d sees the deck or another's draw: %+v", me, w)
	}
	for p, hand := range w.Hands {
		if p != me && len(hand) > 0 {
			s.t.Fatalf("%d sees the hand of %d: %v", me, p, hand)
		}
		for _, c := range hand {
			s.held[c] = true
		}
	}
}

// check compares a seat with the host's world, and readies it for the next match.
func (s *cardSeat) check(w cardTable) {
	me := s.View.Me
	want := slices.DeleteFunc(slices.Clone(w.Log), func(e cardEvent) bool { return e.Kind != "played" && e.Player != me })
	if !slices.Equal(s.events, want) {
		s.t.Errorf("%d got the effects\n%v, want\n%v", me, s.events, want)
	}
	if !slices.Equal(w.Heard[me], s.sent) {
		s.t.Errorf("%d sent the commands %v, and Step got %v", me, s.sent, w.Heard[me])
	}
	for c := range s.held {
		if !slices.Contains(w.Hands[me], c) && !slices.Contains(w.Log, cardEvent{"played", me, c}) {
			s.t.Errorf("%d was shown %d, which is not theirs", me, c)
		}
	}
}

func TestCardsStayHiddenThroughADropAndASecondMatch(t *testing.T) {
	t.Parallel()
	for name, hostInput := range map[string]func() struct{}{"server": nil, "host": noInput} {
		t.Run(name, func(t *testing.T) {
			netplaytest.Run(t, cardRules(), netplaytest.Setup[struct{}]{
				Config:    netclock.Config{StartInLobby: true},
				Options:   netplay.Options{Check: hostInput == nil, MaxPlayers: 4, Bots: 1},
				HostInput: hostInput,
			}, playCards)
		})
	}
}

func playCards(t *testing.T, m *cardMatch) {
	dealer, dropper, watcher := sitDown(t, m.Join("mobile", noInput)), sitDown(t, m.Join("mobile", noInput)), sitDown(t, m.Join("awful", nil))
	seats := []*cardSeat{dealer, dropper, watcher}
	m.Play(5 * time.Second)
	if m.Host.View.Me != netplay.Nobody {
		seats = append(seats, sitDown(t, m.Host))
	}
	for round := range 2 {
		if err := m.Host.Game.Control(func(h netclock.HostControls) {
			if err := h.StartMatch(0); err != nil {
				t.Error(err)
			}
		}); err != nil {
			t.Fatal(err)
		}
		m.Play(3 * time.Second)
		for _, s := range seats {
			s.sent, s.events, s.moved, s.held = nil, nil, 0, map[card]bool{}
		}
		watcher.send(cardMove{Deal: true})
		dealer.send(cardMove{Deal: true})
		dealer.send(cardMove{Card: deckSize + 1})
		m.Play(3 * time.Second)
		me := dropper.View.Me
		if round == 0 {
			dropper.Path.Cut(15 * time.Second)
			dropper.send(cardMove{Card: deckSize + 1})
			m.Play(25 * time.Second)
		}
		m.Play(5 * time.Second)
		for _, s := range seats {
			s.moved = 1 << 30
		}
		m.Play(3 * time.Second)
		w := m.Settle()
		for _, s := range seats {
			s.check(w)
		}
		if dropper.View.Me != me || w.Away[me] != 1-round {
			t.Errorf("%d is now %d, and has returned %d times", me, dropper.View.Me, w.Away[me])
		}
	}
}
