package netplay_test

import (
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netplay/netplaytest"
)

func TestTheManualsTest(t *testing.T) {
	t.Parallel()
	netplaytest.Run(t, brawl(), netplaytest.Setup[keys]{}, func(t *testing.T, m *netplaytest.Match[world, keys]) {
		pilot := m.Join("mobile", func() keys { return keys{Move: 1} })
		m.Join("awful", func() keys { return keys{Fire: true} })
		m.Play(5 * time.Second)
		if w := m.Settle(); w.ship(pilot.View.Me).X <= 0 {
			t.Error("the pilot has not moved")
		}
	})
}

// A snake is a single-player game.
type snake struct{ length int }

func newSnake() *snake { return &snake{length: 1} }

func (s *snake) Update(k keys) { s.length += int(k.Move) }

type snakes map[netplay.PlayerID]*snake

func stepSnakes(w *snakes, t netplay.Turn[keys]) {
	for player, s := range netplay.Each(t, w, newSnake) {
		s.Update(player.Input)
	}
}

func TestEachKeepsOneThingForEachPlayer(t *testing.T) {
	t.Parallel()
	r := netplay.Rules[snakes, keys]{Name: "snakes", Step: stepSnakes}
	netplaytest.Run(t, r, setup{HostInput: idle, Options: netplay.Options{Check: true}}, func(t *testing.T, m *netplaytest.Match[snakes, keys]) {
		stays, leaves := m.Join("wifi", right), m.Join("wifi", right)
		m.Play(3 * time.Second)
		leaves.Leave()
		m.Play(time.Second)
		if w := m.Settle(); len(w) != 2 || w[1].length != 1 || w[stays.View.Me].length < 60 {
			t.Errorf("the snakes are %v", w)
		}
	})
}
