package netplay_test

import (
	"maps"
	"slices"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
)

const (
	deckSize  = 52
	handSize  = 7
	turnTicks = 60
	botTicks  = 10
)

// A card is 1 to deckSize, or 0 for none.
type card int

func (c card) fits(top card) bool { return c%4 == top%4 || c%13 == top%13 }

// A cardTable is a game of shedding: play a card that fits the top one, or draw.
type cardTable struct {
	Seats  []netplay.PlayerID // empty in the lobby
	Hands  map[netplay.PlayerID][]card
	Deck   []card
	Top    card
	Turn   int
	Began  netclock.Tick // of this turn
	Winner netplay.PlayerID

	// These are for the tests to compare with.
	Away  map[netplay.PlayerID]int
	Heard map[netplay.PlayerID][]int
	Log   []cardEvent
}

// A cardMove is the only command, so that its order is kept. With no card it draws.
type cardMove struct {
	Serial int
	Deal   bool
	Card   card
}

// A cardEvent is the only effect. Only a play is public.
type cardEvent struct {
	Kind   string // "played", "drew" or "refused"
	Player netplay.PlayerID
	Card   card
}

func (e cardEvent) VisibleTo(p netplay.PlayerID) bool { return e.Kind == "played" || p == e.Player }

type cardTurn = netplay.Turn[struct{}]

func cardRules() netplay.Rules[cardTable, struct{}] {
	return netplay.Rules[cardTable, struct{}]{
		Name: "cards 1",
		Start: func() cardTable {
			return cardTable{
				Hands: map[netplay.PlayerID][]card{},
				Away:  map[netplay.PlayerID]int{},
				Heard: map[netplay.PlayerID][]int{},
			}
		},
		Step: (*cardTable).step,
		Hide: (*cardTable).hide,
		Bot:  func(*cardTable, netplay.PlayerID) struct{} { return struct{}{} },
	}
}

func (w *cardTable) hide(from netplay.PlayerID) {
	w.Deck = nil
	maps.DeleteFunc(w.Hands, func(p netplay.PlayerID, _ []card) bool { return p != from })
	w.Log = slices.DeleteFunc(w.Log, func(e cardEvent) bool { return !e.VisibleTo(from) })
}

func (w *cardTable) step(t cardTurn) {
	for _, id := range t.Returned {
		w.Away[id]++
	}
	for from, move := range netplay.Commands[cardMove](t) {
		w.Heard[from] = append(w.Heard[from], move.Serial)
		if !w.try(t, from, move) {
			w.announce(t, cardEvent{"refused", from, move.Card})
		}
	}
	if w.current() == netplay.Nobody {
		return
	}
	// Rules.Bot cannot give a command, so the bot plays here.
	switch p, _ := t.Player(w.current()); {
	case p.Bot && t.Tick >= w.Began+botTicks:
		w.try(t, p.ID, cardMove{Card: w.choice(p.ID)})
	case t.Tick >= w.Began+turnTicks:
		w.try(t, w.current(), cardMove{})
	}
}

func (w *cardTable) current() netplay.PlayerID {
	if len(w.Seats) == 0 || w.Winner != netplay.Nobody {
		return netplay.Nobody
	}
	return w.Seats[w.Turn%len(w.Seats)]
}

func (w *cardTable) choice(p netplay.PlayerID) card {
	if i := slices.IndexFunc(w.Hands[p], w.Top.fits); i >= 0 {
		return w.Hands[p][i]
	}
	return 0
}

// try makes a move if it is legal.
func (w *cardTable) try(t cardTurn, p netplay.PlayerID, move cardMove) bool {
	if move.Deal {
		return w.deal(t, p)
	}
	if p == netplay.Nobody || p != w.current() {
		return false
	}
	switch i := slices.Index(w.Hands[p], move.Card); {
	case i >= 0 && move.Card.fits(w.Top):
		w.Hands[p], w.Top = slices.Delete(w.Hands[p], i, i+1), move.Card
		w.announce(t, cardEvent{"played", p, move.Card})
		if len(w.Hands[p]) == 0 {
			w.Winner = p
		}
	case move.Card != 0:
		return false
	case len(w.Deck) > 0: // a client's is always empty
		w.announce(t, cardEvent{"drew", p, w.Deck[0]})
		w.Hands[p], w.Deck = append(w.Hands[p], w.Deck[0]), w.Deck[1:]
	}
	w.Turn++
	w.Began = t.Tick
	return true
}

func (w *cardTable) deal(t cardTurn, by netplay.PlayerID) bool {
	if _, plays := t.Player(by); !plays || len(w.Seats) > 0 || len(t.Players) < 2 {
		return false
	}
	for _, c := range t.Rand.Perm(deckSize) {
		w.Deck = append(w.Deck, card(c+1))
	}
	for _, p := range t.Players {
		w.Seats = append(w.Seats, p.ID)
		w.Hands[p.ID], w.Deck = slices.Clone(w.Deck[:handSize]), w.Deck[handSize:]
	}
	w.Top, w.Deck, w.Began = w.Deck[0], w.Deck[1:], t.Tick
	return true
}

func (w *cardTable) announce(t cardTurn, e cardEvent) {
	w.Log = append(w.Log, e)
	netplay.EmitConfirmed(t, e)
}
