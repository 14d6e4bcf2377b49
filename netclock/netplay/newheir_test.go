//go:build !js

package netplay_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/long"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netplay/netplaytest"
	"github.com/ebitempo/ebitempo/netclock/netsim/roomsim"
)

// playWithFirstFriend has a friend begin to join a host that has played alone, at some moments of the host's frames and timers.
func playWithFirstFriend(t *testing.T, test func(e *evening, host, first *friend)) {
	t.Helper()
	t.Parallel()
	for i := range long.Or(24, 3) {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			setup := eveningSetup{rules: tallying(modes[i%3], nil), links: []string{}, room: roomsim.Room{IsBrowser: i%4 > 1}}
			playEvening(t, setup, func(e *evening) {
				e.Play(time.Duration(i) * 7 * ms)
				test(e, e.players[0], e.arriveOn(steady(e.T, []string{"lan", "wifi"}[i%2])))
			})
		})
	}
}

func TestWhoHasJustGotTheWorldTakesOverAfterACrash(t *testing.T) {
	playWithFirstFriend(t, func(e *evening, host, first *friend) {
		playUntil(e.T, e.tallyMatch, 5*time.Second, "the world", func() bool { return first.View.Ready })
		e.kill(host)
		e.busy(3 * time.Second)
		if w := e.settle(2); w.Places[1] < 100 {
			e.Errorf("the first host's five seconds of play are gone: %+v", w)
		}
	})
}

func TestWhoHasJustBeenSeatedTakesOverFromAHostThatQuits(t *testing.T) {
	playWithFirstFriend(t, func(e *evening, host, _ *friend) {
		playUntil(e.T, e.tallyMatch, 5*time.Second, "a seat", func() bool { return len(host.View.Here) == 2 })
		host.Leave()
		e.busy(3 * time.Second)
		if e.settle(2); len(e.Host.View.Here) != 1 {
			e.Errorf("the first host has not left: %+v", e.Host.View.Here)
		}
	})
}

func TestANewcomerWhoTakesOverHasTheEffectsThatAnAbsentPlayerLacks(t *testing.T) {
	t.Parallel()
	inEachEvening(t, eveningSetup{links: []string{"wifi"}}, func(e *evening) {
		e.cut(e.players[1], 10*time.Second)
		e.busy(4 * time.Second)
		newcomer := e.join("broadband")
		e.Play(time.Second)
		e.kill(e.players[0])
		e.busy(15 * time.Second)
		e.settle(newcomer.View.Me)
	})
}

// playWhileLoading stops at a first friend who has a seat, and needs many seconds more for the level.
func playWhileLoading(t *testing.T, test func(t *testing.T, m *meadowMatch, first *meadowPeer)) {
	t.Helper()
	t.Parallel()
	for _, mode := range someOf(t, modes) {
		r := meadowOf(10, 500_000, nil)
		r.Mode = mode
		netplaytest.Run(t, r, setup{Config: netclock.Config{Logger: quiet.Logger}, HostInput: restless(9), Network: &roomsim.Room{}}, func(t *testing.T, m *meadowMatch) {
			m.Play(2 * time.Second)
			link := steady(t, "broadband")
			link.Down.Delay = 300 * ms
			first, _ := joinMeadowOn(m, link, r)
			playUntil(t, m, 15*time.Second, "a seat", func() bool { return first.View.Me != netplay.Nobody })
			test(t, m, first)
		})
	}
}

func TestWhoHasNoWorldYetTakesNothingFromAHostThatIsCutOff(t *testing.T) {
	playWhileLoading(t, func(t *testing.T, m *meadowMatch, first *meadowPeer) {
		host, match := m.Host, m.Host.Game.Clock().Match()
		host.Path.Cut(20 * time.Second)
		m.Play(50 * time.Second)
		if m.Settle(); m.Host != host || first.Game.Clock().Match() != match {
			t.Errorf("player %d hosts match %d, after %d", m.Host.View.Me, first.Game.Clock().Match(), match)
		}
	})
}

func TestWhoHasNoWorldYetIsToldThatTheHostHasQuit(t *testing.T) {
	playWhileLoading(t, func(t *testing.T, m *meadowMatch, first *meadowPeer) {
		first.MayFail = true
		m.Host.Leave()
		playUntil(t, m, 5*time.Second, "the news", func() bool { return errors.Is(first.View.Lost, netclock.ErrHostLeft) })
	})
}
