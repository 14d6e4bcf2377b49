package arena

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock/netplay"
)

var tick = span{Delta: time.Second / 30, Physics: 2}

func duel() World {
	w := World{Round: 1, Playing: true, End: roundTime}
	w.join(netplay.Player[Input]{ID: 2})
	w.join(netplay.Player[Input]{ID: 3})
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
		w.shoot(0, &seen)
		if hit := w.Seats[0].Score == hitPoints && !w.Seats[1].Ship.Flying(); hit != sawItInLine {
			t.Errorf("saw it in line: %v, but hit: %v", sawItInLine, hit)
		}
	}
}

func TestNoInputIsFasterThanAFullStick(t *testing.T) {
	start := Ship{At: Vec{20, 20}}
	honest, cheat := start.move(Input{X: 127}, tick), start.move(Input{X: -128, Y: -128}, tick)
	if cheat.Velocity.length() > honest.Velocity.length()+1e-9 || honest.Velocity.X <= 0 {
		t.Errorf("%v against %v", cheat.Velocity, honest.Velocity)
	}
}

func TestARoundEndsByScoreOrTime(t *testing.T) {
	w := duel()
	w.Seats[1].Score = WinningScore - 1
	if w.referee(); !w.Playing {
		t.Fatal("ended early")
	}
	w.Seats[1].Score++
	if w.referee(); w.Playing || w.Winner != 1 || w.Seats[1].Wins != 1 {
		t.Errorf("winner %d", w.Winner)
	}
	w.Time = w.Start
	w.referee()
	w.Time = w.End
	if w.referee(); w.Playing || w.Winner != -1 || w.Round != 3 {
		t.Errorf("winner %d before round %d", w.Winner, w.Round)
	}
}

func TestANameStaysShortPlainText(t *testing.T) {
	for given, want := range map[string]string{
		"  Zoë  Ann ": "Zoë Ann", "": "Pilot", "\x00\xff\u202e": "Pilot", "a\nlevel=ERROR x": "a level=ERRO",
		"\x1b[31mred": "[31mred", strings.Repeat("é", 5000): strings.Repeat("é", 12), "z\u0301\u0301\u0301": "z",
	} {
		if got := CleanName(given); got != want {
			t.Errorf("%.20q became %q, want %q", given, got, want)
		}
	}
}

func TestTheAutopilotReachesAGemWhereverItsOwnLies(t *testing.T) {
	const delta, patience = time.Second / 30, 30 * time.Second
	for x := 40.0; x <= Width-40; x += 5 {
		for y := 40.0; y <= Height-40; y += 5 {
			w := World{Gems: [3]Vec{{x, y}, {500, 235}, {310, 60}}}
			w.Seats[0] = Seat{Player: 1, Ship: Ship{At: Vec{60, 60}, Home: Vec{60, 60}}}
			ship := &w.Seats[0].Ship
			for ; w.Time < patience && !slices.ContainsFunc(w.Gems[:], func(gem Vec) bool { return gem.Minus(ship.At).length() < gemReach }); w.Time += delta {
				*ship = ship.move(w.Autopilot(1), span{End: w.Time.Seconds(), Delta: delta, Physics: 2})
			}
			if w.Time >= patience {
				t.Errorf("with its gem at %v, it hovers at %.0f", w.Gems[0], ship.At)
			}
		}
	}
}
