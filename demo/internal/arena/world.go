package arena

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

// The rules of a round.
const (
	MaxPlayers   = 8
	WinningScore = 25
	RoundTime    = time.Minute
	BreakTime    = 4 * time.Second

	gemPoints, hitPoints = 1, 2
	gemReach, shotReach  = ShipRadius + 10, ShipRadius + 5
)

// A Seat is a player's place in the arena, and their colour.
type Seat struct {
	Peer  netclock.PeerID // NoPeer for a bot
	Taken bool
	Ship  Ship
	Score int16
	Wins  uint16
	Gems  uint32 // only ever rises, as Ship.Shots does
}

// A World is the whole game at the end of a tick. It has a fixed size, and is its own snapshot.
type World struct {
	Tick  netclock.Tick
	Seats [MaxPlayers]Seat
	Gems  [3]Vec

	Round      uint16
	Start, End netclock.Tick // of the round that is on, or coming
	Playing    bool
	Winner     int8 // the last round's seat, or -1
}

// NewWorld returns an empty arena, waiting for its first round.
func NewWorld(rate netclock.Rate) World {
	w := World{Gems: [3]Vec{{120, 235}, {500, 235}, {310, 60}}}
	w.endRound(rate)
	return w
}

// SeatOf returns a peer's seat, or -1.
func (w *World) SeatOf(peer netclock.PeerID) int {
	return slices.IndexFunc(w.Seats[:], func(s Seat) bool { return s.Taken && s.Peer == peer })
}

// Join seats a peer, in a bot's place if it must, or a bot for NoPeer. It returns -1 if there is no room.
func (w *World) Join(peer netclock.PeerID) int {
	seat := slices.IndexFunc(w.Seats[:], func(s Seat) bool { return !s.Taken })
	if seat < 0 && peer != netclock.NoPeer {
		seat = w.SeatOf(netclock.NoPeer)
	}
	if seat >= 0 {
		corner := Polar(1, math.Pi*(1.25+0.75*float64(seat)))
		home := Center.Plus(Vec{corner.X * 285, corner.Y * 215})
		w.Seats[seat] = Seat{Peer: peer, Taken: true, Ship: Ship{At: home, Home: home, Angle: Center.Minus(home).angle(), Shield: shieldTime}}
	}
	return seat
}

// Move steps one seat's ship. seen is the world as its player saw it, which is what a shot is judged by.
func (w *World) Move(seat int, in Input, step Step, seen func() World) {
	s := &w.Seats[seat]
	before := s.Ship
	s.Ship = before.Move(in, step)
	if s.Ship.Crashes != before.Crashes {
		w.award(s, -1)
	}
	if s.Ship.Shots != before.Shots {
		past := seen()
		for i := range w.Seats {
			if target := &w.Seats[i]; i != seat && target.Ship.Vulnerable() && s.Ship.hits(past.Seats[i], target.Peer) {
				target.Ship.crash()
				w.award(s, hitPoints)
			}
		}
	}
	for i, gem := range w.Gems {
		if s.Ship.Flying() && s.Ship.At.Minus(gem).length() < gemReach {
			random := rand.New(rand.NewPCG(uint64(w.Tick), uint64(i)))
			w.Gems[i] = Vec{40 + random.Float64()*(Width-80), 40 + random.Float64()*(Height-80)}
			s.Gems++
			w.award(s, gemPoints)
		}
	}
}

func (s Ship) hits(seen Seat, peer netclock.PeerID) bool {
	at := seen.Ship.At
	return seen.Taken && seen.Peer == peer && seen.Ship.Flying() && at.Minus(at.nearestOn(s.At, s.Aim())).length() < shotReach
}

func (w *World) award(s *Seat, points int16) {
	if w.Playing {
		s.Score = max(s.Score+points, 0)
	}
}

// StartRound clears the scores.
func (w *World) StartRound() {
	w.Playing = true
	for i := range w.Seats {
		w.Seats[i].Score = 0
	}
}

// Referee ends a round that is won or out of time, and reports it. The next is due at the new Start.
func (w *World) Referee(rate netclock.Rate) (ended bool) {
	won := slices.ContainsFunc(w.Seats[:], func(s Seat) bool { return s.Score >= WinningScore })
	if ended = w.Playing && (won || w.Tick >= w.End); ended {
		w.endRound(rate)
	}
	return ended
}

func (w *World) endRound(rate netclock.Rate) {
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
	w.Round, w.Playing, w.Start = w.Round+1, false, w.Tick+rate.Ticks(BreakTime)
	w.End = w.Start + rate.Ticks(RoundTime)
}

// Blend returns the world a share of the way to its next state.
func (w World) Blend(next World, share float64) World {
	for i, s := range w.Seats {
		if s.Taken && s.Peer == next.Seats[i].Peer {
			next.Seats[i].Ship = s.Ship.Blend(next.Seats[i].Ship, share)
		}
	}
	return next
}

// Distance returns the farthest that Blend moves any ship.
func (w World) Distance(next World) (farthest float64) {
	for i, s := range w.Seats {
		if other := next.Seats[i]; s.Taken && s.Peer == other.Peer && s.Ship.leadsTo(other.Ship) {
			farthest = max(farthest, s.Ship.Distance(other.Ship))
		}
	}
	return farthest
}
