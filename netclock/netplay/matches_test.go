package netplay_test

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

func named(t *testing.T, link string) netsim.Profile {
	t.Helper()
	profile, err := netsim.Named(link)
	must(t, err)
	return profile
}

func TestTheSameGameRunsOffline(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		clock, err := netclock.New(quiet)
		must(t, err)
		game, err := netplay.New(clock, brawl(), right, &netplay.Options{Bots: 1})
		must(t, err)
		for range 2 { // and again after Stop
			must(t, game.Start(netclock.Offline()))
			for range 60 {
				time.Sleep(time.Second / 60)
				clock.Advance()
			}
			w, tick := game.Confirmed()
			if len(w.Ships) != 2 || tick < 58 || tick > 60 || w.ship(1).X < 45*shipSpeed || game.Err() != nil {
				t.Errorf("after a second: tick %d, %v, %v", tick, w.Ships, game.Err())
			}
			clock.Stop()
		}
	})
}

func TestASecondMatchBeginsAfresh(t *testing.T) {
	t.Parallel()
	inEachSetup(t, setup{}, func(t *testing.T, m *match) {
		p := m.Join("mobile", right)
		p.Path.Set(steady(t, "mobile"))
		m.Play(5 * time.Second)
		p.OnDraw = func(v view) {
			if !v.Ready {
				t.Error("the picture has gone")
			}
		}
		control(t, m, netclock.HostControls.EndMatch)
		m.Play(time.Second)
		control(t, m, func(h netclock.HostControls) error { return h.StartMatch(0) })
		m.Play(time.Second)
		if x := own(p.View).X; x > 75*shipSpeed || x < 30*shipSpeed {
			t.Errorf("a second into the next match, the ship is at %d", x)
		}
		w := m.Settle()
		wantStory(t, w, p.View.Me, "joined")
		if w.Ticks > 150 {
			t.Errorf("%d ticks", w.Ticks)
		}
	})
}

func TestAPauseShowsEveryoneTheSamePicture(t *testing.T) {
	t.Parallel()
	inEachSetup(t, setup{}, func(t *testing.T, m *match) {
		m.Join("mobile", restless(1))
		m.Join("far", restless(2))
		m.Play(3 * time.Second)
		w := m.Settle()
		m.Join("wifi", nil)
		m.Play(2 * time.Second)
		for i, p := range m.Clients {
			if !slices.Equal(p.View.Predicted.Ships, w.Ships) || !slices.Equal(p.View.Interpolated.Ships, w.Ships) {
				t.Errorf("client %d draws %v and %v, want %v", i, p.View.Predicted.Ships, p.View.Interpolated.Ships, w.Ships)
			}
		}
	})
}

func TestAScaleNeedsNoCode(t *testing.T) {
	t.Parallel()
	inEachSetup(t, setup{}, func(t *testing.T, m *match) {
		p := m.Join("wifi", right)
		for _, scale := range []float64{4, 0.25, 1} {
			control(t, m, func(h netclock.HostControls) error { return h.SetScale(scale) })
			m.Play(4 * time.Second)
			before := own(p.View).X
			m.Play(2 * time.Second)
			if speed := float64(own(p.View).X-before) / (2 * 60 * shipSpeed); speed < 0.9*scale || speed > 1.1*scale {
				t.Errorf("at scale %v the ship flies at %.2f", scale, speed)
			}
		}
		m.Settle()
	})
}

func TestAHostsFrozenWindowStopsNobodyElse(t *testing.T) {
	t.Parallel()
	play(t, brawl(), setup{HostInput: idle}, func(t *testing.T, m *match) {
		p := m.Join("broadband", right)
		m.Play(2 * time.Second)
		m.Host.FrameTime = 20 * time.Second
		_, before := p.Game.Confirmed()
		m.Play(19 * time.Second)
		if _, tick := p.Game.Confirmed(); tick-before < 19*60-20 {
			t.Errorf("%d ticks in 19 s", tick-before)
		}
		m.Host.FrameTime = time.Second / 60
		m.Play(3 * time.Second)
		wantStory(t, m.Settle(), m.Host.View.Me, "joined")
	})
}

func TestAServerThatStallsPlaysOn(t *testing.T) {
	t.Parallel()
	play(t, brawl(), setup{}, func(t *testing.T, m *match) {
		p := m.Join("broadband", right)
		m.Play(2 * time.Second)
		time.Sleep(3 * time.Second) // nobody runs a frame
		m.Play(3 * time.Second)
		moves := steps(p, own)
		m.Play(time.Second)
		if least, most := slices.Min(*moves), slices.Max(*moves); least < 0.8 || most > 1.2 {
			t.Errorf("afterwards it moves by %v to %v", least, most)
		}
		m.Settle()
	})
}

func TestTheGameCanSendItsOwnMessages(t *testing.T) {
	t.Parallel()
	inEachSetup(t, setup{}, func(t *testing.T, m *match) {
		p := m.Join("lan", restless(1))
		var got []string
		for _, end := range []*peer{m.Host, p} {
			end.Game.Clock().OnMessage(func(m netclock.Message) { got = append(got, string(m.Data)) })
		}
		m.Play(time.Second)
		must(t, p.Conn.SendReliable(netclock.HostID, []byte("up")))
		m.Play(time.Second)
		must(t, m.Host.Conn.SendReliable(netclock.Everyone, []byte("down")))
		m.Play(time.Second)
		if !slices.Equal(got, []string{"up", "down"}) {
			t.Errorf("got %q", got)
		}
	})
}

func TestOnlyAHostHasControl(t *testing.T) {
	t.Parallel()
	play(t, brawl(), setup{}, func(t *testing.T, m *match) {
		if err := m.Join("lan", idle).Game.Control(func(netclock.HostControls) {}); !errors.Is(err, netclock.ErrNotHost) {
			t.Errorf("got %v", err)
		}
	})
}

func startOffline(t *testing.T, r rules, options *netplay.Options) *netplay.Game[world, keys] {
	t.Helper()
	clock, err := netclock.New(quiet)
	must(t, err)
	game, err := netplay.New(clock, r, idle, options)
	must(t, err)
	must(t, game.Start(netclock.Offline()))
	t.Cleanup(clock.Stop)
	return game
}
