package netplay_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

func TestPlayersJoinAndLeaveInsideStep(t *testing.T) {
	t.Parallel()
	inEachSetup(t, setup{}, func(t *testing.T, m *match) {
		stays, leaves := m.Join("wifi", right), m.Join("mobile", restless(1))
		m.Play(2 * time.Second)
		left := leaves.View.Me
		leaves.Leave()
		late := m.Join("far", restless(2))
		m.Play(3 * time.Second)
		w := m.Settle()
		wantStory(t, w, stays.View.Me, "joined")
		wantStory(t, w, left, "joined", "left")
		wantStory(t, w, late.View.Me, "joined")
		if x := w.ship(stays.View.Me).X; x < 4*60*shipSpeed {
			t.Errorf("five seconds to the right led to %d", x)
		}
	})
}

func TestAPlayerWhoReconnectsKeepsTheirPlace(t *testing.T) {
	t.Parallel()
	inEachSetup(t, setup{}, func(t *testing.T, m *match) {
		p := m.Join("broadband", idle)
		m.Play(time.Second)
		me := p.View.Me
		must(t, netplay.Command(p.Game, leap{777}))
		m.Play(time.Second)
		p.Path.Cut(15 * time.Second)
		m.Play(14 * time.Second)
		if p.View.Lost == nil || p.View.Predicted.ship(me) == nil {
			t.Errorf("in the cut: lost is %v, and the picture has %v", p.View.Lost, p.View.Predicted.Ships)
		}
		must(t, netplay.Command(p.Game, say{"from the dark"}))
		m.Play(10 * time.Second)
		w := m.Settle()
		if p.View.Me != me || p.View.Lost != nil || w.ship(me).X != 777 {
			t.Errorf("back as %d at %d, lost %v; want %d at 777", p.View.Me, w.ship(me).X, p.View.Lost, me)
		}
		wantStory(t, w, me, "joined", "returned", "from the dark")
	})
}

func TestAPlaceIsGivenUpAfterKeepPlace(t *testing.T) {
	t.Parallel()
	inEachSetup(t, setup{Options: netplay.Options{KeepPlace: 2 * time.Second}}, func(t *testing.T, m *match) {
		p := m.Join("broadband", idle)
		m.Play(time.Second)
		p.Path.Cut(20 * time.Second)
		m.Play(30 * time.Second)
		wantStory(t, m.Settle(), p.View.Me, "joined", "left", "joined")
	})
}

func TestAMissingInputRepeatsForHalfASecond(t *testing.T) {
	t.Parallel()
	inEachSetup(t, setup{}, func(t *testing.T, m *match) {
		p := m.Join("lan", right)
		m.Play(2 * time.Second)
		before := p.View.Predicted.ship(p.View.Me).X
		p.Path.Cut(5 * time.Second)
		m.Play(3 * time.Second)
		w, _ := m.Host.Game.Confirmed()
		s := w.ship(p.View.Me)
		if ticks := (s.X - before) / shipSpeed; ticks < 28 || ticks > 36 || !s.Missing {
			t.Errorf("it flew on for %d ticks, missing %v; want about 30", ticks, s.Missing)
		}
	})
}

func TestASpectatorSeesAllAndIsNoPlayer(t *testing.T) {
	t.Parallel()
	inEachSetup(t, setup{}, func(t *testing.T, m *match) {
		player, spectator := m.Join("wifi", restless(1)), m.Join("mobile", nil)
		m.Play(2 * time.Second)
		must(t, netplay.Command(spectator.Game, say{"go on"}))
		m.Play(time.Second)
		w := m.Settle()
		wantStory(t, w, spectator.View.Me, "go on")
		if got, want := *spectator.View.Predicted.ship(player.View.Me), *w.ship(player.View.Me); got.X != want.X {
			t.Errorf("the spectator sees %v, want %v", got, want)
		}
	})
}

func TestBotsPlayAndGiveUpTheirPlaces(t *testing.T) {
	t.Parallel()
	inEachSetup(t, setup{Options: netplay.Options{Bots: 3, MaxPlayers: 3}}, func(t *testing.T, m *match) {
		m.Play(2 * time.Second)
		p := m.Join("wifi", idle)
		m.Play(2 * time.Second)
		w := m.Settle()
		if len(w.Ships) != 3 || w.ship(p.View.Me) == nil || w.Fired < 5 {
			t.Errorf("ships %v, which fired %d times", w.Ships, w.Fired)
		}
	})
}

func TestAFullMatchRefusesAPlayerButNoSpectator(t *testing.T) {
	t.Parallel()
	play(t, brawl(), setup{HostInput: idle, Options: netplay.Options{MaxPlayers: 1}}, func(t *testing.T, m *match) {
		m.Play(time.Second)
		player, spectator := m.Join("lan", idle), m.Join("lan", nil)
		player.MayFail = true
		m.Play(time.Second)
		if err := player.Game.Err(); !errors.Is(err, netclock.ErrRefused) || !strings.Contains(err.Error(), "places are taken") {
			t.Errorf("the player got %v", err)
		}
		if !spectator.View.Ready {
			t.Error("the spectator sees nothing")
		}
	})
}

func TestStepGetsEachPlayersName(t *testing.T) {
	t.Parallel()
	r := brawl()
	r.Step = func(w *world, t netplay.Turn[keys]) {
		for _, id := range t.Joined {
			p, _ := t.Player(id)
			w.Notes = append(w.Notes, note{Text: p.Name})
		}
	}
	play(t, r, setup{HostInput: idle, Options: netplay.Options{PlayerName: "Host", Bots: 1}}, func(t *testing.T, m *match) {
		m.Play(time.Second)
		m.JoinWith(netsim.Profile{}, idle, r, netplay.Options{PlayerName: "さくら"})
		m.Play(time.Second)
		w := m.Settle()
		if got := slices.Sorted(slices.Values(w.story(netplay.Nobody))); !slices.Equal(got, []string{"Bot 1", "Host", "さくら"}) {
			t.Errorf("names %q", got)
		}
	})
}

func TestAnIllegalInputOfACheatOrABotCountsAsMissing(t *testing.T) {
	t.Parallel()
	for _, mode := range someOf(t, modes) {
		r := brawlIn(mode)
		r.Legal = func(k keys) bool { return -1 <= k.Move && k.Move <= 1 }
		r.Bot = func(*world, netplay.PlayerID) keys { return keys{Move: 100} }
		play(t, r, setup{Options: netplay.Options{Bots: 1}}, func(t *testing.T, m *match) {
			cheat := m.JoinWith(netsim.Profile{}, func() keys { return keys{Move: 100} }, brawlIn(mode), netplay.Options{})
			fair := m.Join("lan", right)
			m.Play(2 * time.Second)
			w := m.Settle()
			if s := w.ship(cheat.View.Me); s.X != 0 || !s.Missing || w.ship(1<<31).X != 0 || w.ship(fair.View.Me).X == 0 {
				t.Errorf("%v: ships %v", mode, w.Ships)
			}
		})
	}
}
