package netplay_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netplay/netplaytest"
)

func TestEachEffectComesOnce(t *testing.T) {
	t.Parallel()
	inEachSetup(t, setup{}, func(t *testing.T, m *match) {
		var started bool
		var heard []*[]bang
		for i, link := range []string{"lan", "wifi", "mobile", "far"} {
			player := restless(uint64(i))
			p := m.Join(link, func() keys {
				if !started {
					return keys{}
				}
				return player()
			})
			heard = append(heard, gather[bang](p.Game))
		}
		m.Play(3 * time.Second)
		started = true
		m.Play(15 * time.Second)
		started = false
		m.Play(time.Second)
		w := m.Settle()
		for i, got := range heard {
			if len(*got) != w.Fired || w.Fired < 50 {
				t.Errorf("client %d heard %d of %d shots", i, len(*got), w.Fired)
			}
		}
	})
}

func TestAnEffectComesAsItsTickIsDrawn(t *testing.T) {
	t.Parallel()
	inEachSetup(t, setup{}, func(t *testing.T, m *match) {
		var pad pad
		shooter, other := m.Join("mobile", pad.read), m.Join("broadband", idle)
		m.Play(5 * time.Second)
		ownBangs, otherBangs := gather[bang](shooter.Game), gather[bang](other.Game)
		shooter.OnDraw = func(v view) {
			if len(*ownBangs) != v.Predicted.Fired {
				t.Errorf("the shooter has heard %d and seen %d", len(*ownBangs), v.Predicted.Fired)
			}
		}
		other.OnDraw = func(v view) {
			if len(*otherBangs) != v.Interpolated.Fired {
				t.Errorf("the other has heard %d and seen %d", len(*otherBangs), v.Interpolated.Fired)
			}
		}
		pad.Fire = true
		m.Play(time.Second)
		if len(*otherBangs) != 1 {
			t.Errorf("the other heard %v", *otherBangs)
		}
	})
}

func TestEffectsOfAnOutageComeLateRatherThanNever(t *testing.T) {
	t.Parallel()
	inEachSetup(t, setup{}, func(t *testing.T, m *match) {
		var pad pad
		shooter, absent := m.Join("lan", pad.read), m.Join("broadband", idle)
		var lates []time.Duration
		netplay.OnEffect(absent.Game, func(_ bang, late time.Duration) { lates = append(lates, late) })
		m.Play(2 * time.Second)
		absent.Path.Cut(15 * time.Second)
		for range 14 {
			m.Play(time.Second)
			pad.Fire = true
		}
		m.Play(10 * time.Second)
		if len(lates) != 14 || lates[0] < 13*time.Second || shooter.View.Predicted.Fired != 14 {
			t.Errorf("of 14 shots it heard these, so late: %v", lates)
		}
	})
}

type whisper struct{ To netplay.PlayerID }

func (w whisper) VisibleTo(p netplay.PlayerID) bool { return p == w.To }

func TestAPrivateEffectReachesOnlyItsPlayer(t *testing.T) {
	t.Parallel()
	r := brawl()
	r.Step = func(_ *world, t netplay.Turn[keys]) {
		for from := range netplay.Commands[say](t) {
			netplay.EmitConfirmed(t, whisper{from})
		}
	}
	play(t, r, setup{}, func(t *testing.T, m *match) {
		asks, other := m.Join("wifi", idle), m.Join("wifi", idle)
		told, overheard := gather[whisper](asks.Game), gather[whisper](other.Game)
		m.Play(time.Second)
		must(t, netplay.Command(asks.Game, say{}))
		m.Play(time.Second)
		if len(*told) != 1 || len(*overheard) != 0 {
			t.Errorf("told %v, overheard %v", *told, *overheard)
		}
	})
}

func TestCommandsRunOnceAndInOrderOnABadLink(t *testing.T) {
	t.Parallel()
	inEachSetup(t, setup{}, func(t *testing.T, m *match) {
		p, other := m.Join("awful", idle), m.Join("wifi", idle)
		confirmed := gather[knockout](other.Game)
		m.Play(5 * time.Second)
		want := []string{"joined"}
		for i := range 100 {
			want = append(want, fmt.Sprint(i))
			must(t, netplay.Command(p.Game, say{fmt.Sprint(i)}))
			m.Play(50 * time.Millisecond)
		}
		m.Play(5 * time.Second)
		wantStory(t, m.Settle(), p.View.Me, want...)
		if !slices.EqualFunc(*confirmed, want[1:], func(k knockout, text string) bool { return k.Text == text }) {
			t.Errorf("the other got %v", *confirmed)
		}
	})
}

func TestACommandWaitsThroughALobbyAndAPause(t *testing.T) {
	t.Parallel()
	inEachSetup(t, setup{Config: netclock.Config{StartInLobby: true}}, func(t *testing.T, m *match) {
		p := m.Join("wifi", idle)
		must(t, netplay.Command(p.Game, say{"before joining"}))
		m.Play(time.Second)
		control(t, m, func(h netclock.HostControls) error { return h.StartMatch(0) })
		m.Play(time.Second)
		control(t, m, pause)
		m.Play(2 * time.Second)
		must(t, netplay.Command(p.Game, say{"in the pause"}))
		m.Play(time.Second)
		control(t, m, netclock.HostControls.Resume)
		m.Play(2 * time.Second)
		wantStory(t, m.Settle(), p.View.Me, "joined", "before joining", "in the pause")
	})
}

func TestAServerCanGiveACommand(t *testing.T) {
	t.Parallel()
	play(t, brawl(), setup{}, func(t *testing.T, m *match) {
		m.Join("wifi", idle)
		must(t, netplay.Command(m.Host.Game, say{"from the console"}))
		m.Play(time.Second)
		wantStory(t, m.Settle(), netplay.Nobody, "from the console")
	})
}

func TestACommandThatCannotGoIsRefusedAtOnce(t *testing.T) {
	t.Parallel()
	play(t, brawl(), setup{}, func(t *testing.T, m *match) {
		p := m.Join("lan", idle)
		m.Play(time.Second)
		if err := netplay.Command(p.Game, say{strings.Repeat("x", 5000)}); !errors.Is(err, netclock.ErrTooLarge) {
			t.Errorf("a large one: %v", err)
		}
		if err := netplay.Command(p.Game, withFunc{}); !errors.Is(err, netplay.ErrType) {
			t.Errorf("a func: %v", err)
		}
		sent := 0
		for range 1000 {
			if netplay.Command(p.Game, say{"again"}) == nil {
				sent++
			}
		}
		m.Play(time.Second)
		w := m.Settle()
		if ran := len(w.story(p.View.Me)) - 1; sent != 64 || ran != sent {
			t.Errorf("of a flood, %d were taken and %d ran; want 64", sent, ran)
		}
	})
}

func TestNoEffectComesTwiceWhenAMatchStartsInAnOutage(t *testing.T) {
	t.Parallel()
	type beat struct {
		Match netplay.ID
		Count int
	}
	r := netplay.Rules[beat, keys]{Name: "beats", Step: func(w *beat, t netplay.Turn[keys]) {
		if w.Count++; w.Match == 0 {
			w.Match = t.NewID(netplay.Nobody)
		}
		for _, p := range t.Players {
			netplay.Emit(t, p.ID, *w)
		}
	}}
	for seed := range uint64(8) {
		netplaytest.Run(t, r, setup{Seed: seed, Config: quiet}, func(t *testing.T, m *netplaytest.Match[beat, keys]) {
			p := m.Join("awful", idle)
			heard := gather[beat](p.Game)
			m.Play(3 * time.Second)
			p.Path.Cut(time.Second)
			m.Play(500 * ms)
			control(t, m, startMatch)
			m.Play(3 * time.Second)
			isHeard := map[beat]bool{}
			for _, b := range *heard {
				if isHeard[b] {
					t.Fatalf("seed %d: %+v came twice", seed, b)
				}
				isHeard[b] = true
			}
			if len(isHeard) < 100 {
				t.Errorf("seed %d: only %d came", seed, len(isHeard))
			}
		})
	}
}
