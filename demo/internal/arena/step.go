package arena

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock/netplay"
)

const (
	gemPoints, hitPoints = 1, 2
	gemReach, shotReach  = ShipRadius + 10, ShipRadius + 5
	// A ship whose player has been silent for mostSilence stands still and is safe, so that a lost link costs no points.
	mostSilence = 300 * time.Millisecond
)

// A Game is one end of a match.
type Game = netplay.Game[World, Input]

// Rules returns all that netplay needs.
func Rules(mode netplay.Mode) netplay.Rules[World, Input] {
	return netplay.Rules[World, Input]{
		Name:   "arena 2",
		Mode:   mode,
		Start:  func() World { return World{Gems: [3]Vec{{120, 235}, {500, 235}, {310, 60}}} },
		Step:   step,
		Worlds: netplay.TwoWorlds, // its shots hit at once, and are aimed at other players
		Bot:    (*World).Autopilot,
	}
}

// The effects.
type (
	// A Shot is a ship firing.
	Shot struct {
		Seat     uint8
		From, To Vec
		Time     float64 // in seconds. As a float it may differ, so that a late shot stands for its prediction.
	}
	// A Crash is a ship going down.
	Crash struct {
		Seat uint8
		At   Vec
	}
	// A Pickup is a gem being taken.
	Pickup struct{ At Vec }
	// A Fanfare starts a round.
	Fanfare struct{}
)

func step(w *World, t netplay.Turn[Input]) {
	w.Time = time.Duration(t.Tick) * t.Delta
	for _, id := range t.Left {
		if seat := w.SeatOf(id); seat >= 0 {
			w.Seats[seat] = Seat{}
		}
	}
	for _, id := range t.Joined {
		p, _ := t.Player(id)
		w.join(p)
	}
	for seat := range w.Seats {
		if p, plays := t.Player(w.Seats[seat].Player); plays {
			w.fly(seat, p, t)
		}
	}
	if started := w.referee(); started {
		netplay.Emit(t, netplay.Nobody, Fanfare{})
	}
}

// Absent reports whether the seat's player has stopped sending inputs.
func (s Seat) Absent() bool { return s.Silence > mostSilence }

func (w *World) fly(seat int, p netplay.Player[Input], t netplay.Turn[Input]) {
	s := &w.Seats[seat]
	s.Silence += t.Delta
	if !p.Missing {
		s.Silence = 0
	}
	if s.Absent() {
		s.Ship.Velocity, s.Ship.Shield = Vec{}, shieldTime
		return
	}
	before := s.Ship
	s.Ship = before.move(p.Input, span{End: w.Time.Seconds(), Delta: t.Delta, Physics: t.Physics})
	if s.Ship.Crashes != before.Crashes {
		w.award(s, -1)
		netplay.Emit(t, p.ID, Crash{uint8(seat), s.Ship.At})
	}
	if s.Ship.Shots != before.Shots {
		netplay.Emit(t, p.ID, Shot{uint8(seat), s.Ship.At, s.Ship.Aim(), w.Time.Seconds()})
		for _, hit := range w.shoot(seat, netplay.Seen(t, w, p.ID)) {
			netplay.EmitConfirmed(t, hit)
		}
	}
	for i, gem := range w.Gems {
		if s.Ship.Flying() && s.Ship.At.Minus(gem).length() < gemReach {
			w.Gems[i] = Vec{float64(40 + t.Rand.IntN(Width-80)), float64(40 + t.Rand.IntN(Height-80))}
			w.award(s, gemPoints)
			netplay.Emit(t, netplay.Nobody, Pickup{gem})
		}
	}
}

// shoot judges a shot by the world that its player saw.
func (w *World) shoot(seat int, seen *World) (hits []Crash) {
	s := &w.Seats[seat]
	for i := range w.Seats {
		if target := &w.Seats[i]; i != seat && target.Ship.Vulnerable() && s.Ship.hits(seen.Seats[i], target.Player) {
			target.Ship.crash()
			w.award(s, hitPoints)
			hits = append(hits, Crash{uint8(i), target.Ship.At})
		}
	}
	return hits
}

func (s Ship) hits(seen Seat, player netplay.PlayerID) bool {
	at := seen.Ship.At
	return seen.Taken() && seen.Player == player && seen.Ship.Flying() && at.Minus(at.nearestOn(s.At, s.Aim())).length() < shotReach
}
