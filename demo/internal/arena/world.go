package arena

import (
	"math"
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock/netplay"
)

// The rules of a round.
const (
	MaxPlayers   = 8
	WinningScore = 25
	roundTime    = time.Minute
	breakTime    = 4 * time.Second
)

// botNames are by seat.
var botNames = [MaxPlayers]string{"Bot Largo", "Bot Presto", "Bot Adagio", "Bot Vivace", "Bot Lento", "Bot Allegro", "Bot Grave", "Bot Rubato"}

// A Seat is a player's place in the arena, and their colour.
type Seat struct {
	Player netplay.PlayerID `netplay:"id"`
	Name   string
	Bot    bool
	Ship   Ship
	Score  int16
	Wins   uint16
	// Silence is for how long no input has come.
	Silence time.Duration
}

// Taken reports whether anyone has the seat.
func (s Seat) Taken() bool { return s.Player != netplay.Nobody }

// A World is the whole game at the end of a tick.
type World struct {
	Time  time.Duration `netplay:"glide"`
	Seats [MaxPlayers]Seat
	Gems  [3]Vec

	Round      uint16
	Start, End time.Duration // of the round that is on, or coming
	Playing    bool
	Winner     int8 // the last round's seat, or -1
}

// SeatOf returns a player's seat, or -1.
func (w *World) SeatOf(player netplay.PlayerID) int {
	return slices.IndexFunc(w.Seats[:], func(s Seat) bool { return s.Taken() && s.Player == player })
}

func (w *World) join(p netplay.Player[Input]) {
	seat := slices.IndexFunc(w.Seats[:], func(s Seat) bool { return !s.Taken() })
	if seat < 0 {
		return
	}
	name := CleanName(p.Name)
	if p.Bot {
		name = botNames[seat]
	}
	home := Center.Plus(Polar(1, math.Pi*float64(5+3*seat)/4).stretched(285, 215))
	w.Seats[seat] = Seat{Player: p.ID, Name: name, Bot: p.Bot, Ship: Ship{At: home, Home: home, Angle: Center.Minus(home).angle(), Shield: shieldTime}}
}

func (w *World) award(s *Seat, points int16) {
	if w.Playing {
		s.Score = max(s.Score+points, 0)
	}
}

// referee ends a round that is won or out of time, and starts the next.
func (w *World) referee() (started bool) {
	won := slices.ContainsFunc(w.Seats[:], func(s Seat) bool { return s.Score >= WinningScore })
	if w.Round == 0 || (w.Playing && (won || w.Time >= w.End)) {
		w.endRound()
	}
	if w.Playing || w.Time < w.Start {
		return false
	}
	w.Playing = true
	for i := range w.Seats {
		w.Seats[i].Score = 0
	}
	return true
}

func (w *World) endRound() {
	var best int16
	w.Winner = -1
	for i, s := range w.Seats {
		if s.Score > best {
			w.Winner, best = int8(i), s.Score
		} else if s.Score == best {
			w.Winner = -1 // a draw
		}
	}
	if w.Winner >= 0 {
		w.Seats[w.Winner].Wins++
	}
	w.Round++
	w.Playing = false
	w.Start = w.Time + breakTime
	w.End = w.Start + roundTime
}
