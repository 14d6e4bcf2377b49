package arena_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/demo/internal/arena"
	"github.com/ebitempo/ebitempo/demo/internal/long"
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netplay/netplaytest"
)

type (
	match = netplaytest.Match[arena.World, arena.Input]
	peer  = netplaytest.Peer[arena.World, arena.Input]
)

func play(t *testing.T, bots int, test func(t *testing.T, m *match)) {
	setup := netplaytest.Setup[arena.Input]{Options: netplay.Options{Bots: bots, MaxPlayers: arena.MaxPlayers}}
	for _, mode := range []netplay.Mode{netplay.Snapshots, netplay.Rollback, netplay.Lockstep} {
		t.Run(mode.String(), func(t *testing.T) { netplaytest.Run(t, arena.Rules(mode), setup, test) })
	}
}

func joinOnAutopilot(m *match, link string) (p *peer) {
	p = m.Join(link, func() arena.Input { return p.View.Predicted.Autopilot(p.View.Me) })
	p.FrameTime = time.Second / 30
	return p
}

func seatOf(m *match, p *peer) arena.Seat {
	w, _ := m.Host.Game.Confirmed()
	return w.Seats[w.SeatOf(p.View.Me)]
}

func playUntil(t *testing.T, m *match, what string, done func() bool) {
	t.Helper()
	for range 1800 {
		if done() {
			return
		}
		m.Play(100 * time.Millisecond)
	}
	t.Fatal("waited three minutes for", what)
}

func TestAMatchOverMobileEndsWithAllAgreeing(t *testing.T) {
	long.Only(t)
	play(t, 2, func(t *testing.T, m *match) {
		leaver := joinOnAutopilot(m, "mobile")
		joinOnAutopilot(m, "mobile")
		m.Play(10 * time.Second)
		gone := leaver.View.Me
		leaver.Leave()
		late := joinOnAutopilot(m, "mobile")
		m.Play(time.Minute)
		if w := m.Settle(); w.Round < 2 || w.SeatOf(gone) >= 0 || seatOf(m, late).Ship.Shots == 0 {
			t.Errorf("%+v", w)
		}
	})
}

func TestACutOfFifteenSecondsCostsNeitherScoreNorPlace(t *testing.T) {
	play(t, 0, func(t *testing.T, m *match) {
		var stands bool
		var p *peer
		p = m.Join("broadband", func() arena.Input {
			if stands {
				return arena.Input{}
			}
			return p.View.Predicted.Autopilot(p.View.Me)
		})
		m.Play(time.Second)
		playUntil(t, m, "two points", func() bool { return seatOf(m, p).Score >= 2 })
		stands = true
		p.Path.Cut(15 * time.Second)
		m.Play(time.Second)
		before := seatOf(m, p)
		m.Play(14 * time.Second)
		playUntil(t, m, "its return", func() bool { return !seatOf(m, p).Absent() })
		if after := seatOf(m, p); after.Score == 0 || after.Score != before.Score || after.Ship.At != before.Ship.At {
			t.Errorf("was %+v, is %+v", before, after)
		}
	})
}

func TestAtOneFrameASecondTheArenaIsNeverEmpty(t *testing.T) {
	play(t, 2, func(t *testing.T, m *match) {
		p := joinOnAutopilot(m, "broadband")
		m.Play(2 * time.Second)
		p.FrameTime = 1100 * time.Millisecond
		p.OnDraw = func(v netplay.View[arena.World]) {
			if v.Interpolated.SeatOf(v.Me) < 0 || v.Predicted.SeatOf(v.Me) < 0 {
				t.Fatalf("%+v", v)
			}
		}
		m.Play(10 * time.Second)
		if shown := p.View.Interpolated.Time; shown < 9*time.Second {
			t.Errorf("the picture is from %v", shown)
		}
	})
}

func TestPeopleTakeTheBotsSeatsAndANinthIsToldWhy(t *testing.T) {
	play(t, 3, func(t *testing.T, m *match) {
		for range arena.MaxPlayers {
			joinOnAutopilot(m, "lan")
		}
		m.Play(time.Second)
		ninth := joinOnAutopilot(m, "lan")
		ninth.MayFail = true
		m.Play(time.Second)
		if err := ninth.Game.Err(); !errors.Is(err, netclock.ErrRefused) || !strings.Contains(err.Error(), "places are taken") {
			t.Errorf("got %v", err)
		}
		for _, p := range m.Clients[:arena.MaxPlayers] {
			if p.View.Interpolated.SeatOf(p.View.Me) < 0 {
				t.Errorf("player %d has no seat", p.View.Me)
			}
		}
	})
}
