package arena

import (
	"testing"
	"time"
)

var tick = Step{Delta: time.Second / 30, Physics: 2}

func duel() World {
	w := NewWorld(30)
	w.Join(2)
	w.Join(3)
	w.StartRound()
	w.Seats[0].Ship, w.Seats[1].Ship = Ship{At: Vec{20, 20}}, Ship{At: Vec{200, 20}}
	return w
}

func TestAShotIsJudgedByWhatTheShooterSaw(t *testing.T) {
	for _, sawItInLine := range []bool{true, false} {
		w, seen := duel(), duel()
		if sawItInLine {
			w.Seats[1].Ship.At.Y = 90
		} else {
			seen.Seats[1].Ship.At.Y = 90
		}
		w.Move(0, Input{Fire: true}, tick, func() World { return seen })
		if hit := w.Seats[0].Score == hitPoints && !w.Seats[1].Ship.Flying(); hit != sawItInLine {
			t.Errorf("saw it in line: %v, but hit: %v", sawItInLine, hit)
		}
	}
}

func TestNoInputIsFasterThanAFullStick(t *testing.T) {
	start := Ship{At: Vec{20, 20}}
	honest, cheat := start.Move(Input{X: 127}, tick), start.Move(Input{X: -128, Y: -128}, tick)
	if cheat.Velocity.length() > honest.Velocity.length()+1e-9 || honest.Velocity.X <= 0 {
		t.Errorf("%v against %v", cheat.Velocity, honest.Velocity)
	}
}

func TestAPersonTakesABotsSeatButNotAnotherPersons(t *testing.T) {
	w := duel()
	for range MaxPlayers {
		w.Join(0)
	}
	for peer := range 7 {
		if seat := w.Join(10); (seat >= 2) != (peer < 6) {
			t.Errorf("newcomer %d got seat %d", peer, seat)
		}
	}
}

func TestARoundEndsByScoreOrTime(t *testing.T) {
	w := duel()
	if w.Seats[1].Score = WinningScore - 1; w.Referee(30) {
		t.Fatal("ended early")
	}
	if w.Seats[1].Score++; !w.Referee(30) || w.Winner != 1 || w.Seats[1].Wins != 1 {
		t.Errorf("winner %d", w.Winner)
	}
	w.StartRound()
	if w.Tick = w.End; !w.Referee(30) || w.Winner != -1 || w.Round != 3 {
		t.Errorf("winner %d before round %d", w.Winner, w.Round)
	}
}
