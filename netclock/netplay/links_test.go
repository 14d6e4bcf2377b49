package netplay_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/netsim/quicsim"
)

func TestNoStallIsTakenForAnotherVersion(t *testing.T) {
	t.Parallel()
	inEachMode(t, tallySetup{}, nil, func(t *testing.T, m *tallyMatch) {
		p := m.Join("broadband", resting)
		m.Play(2 * time.Second)
		p.Path.Cut(11 * time.Second)
		p.FrameTime = 30 * time.Second
		m.Play(time.Second)
		p.FrameTime = time.Second / 60
		m.Play(35 * time.Second)

		m.Host.FrameTime = 12 * time.Second
		control(t, m, pause) // a server that ticks wakes for each tick
		m.Play(2 * time.Second)
		newcomer := m.Join("broadband", resting)
		m.Host.FrameTime = time.Second / 60
		m.Play(14 * time.Second)
		if m.Settle(); !p.View.Ready || !newcomer.View.Ready {
			t.Error("one has no picture")
		}
	})
}

func TestAHostThatCrashesIsAnErrorUnlessTheLinkReconnects(t *testing.T) {
	t.Parallel()
	for _, mode := range someOf(t, modes) {
		synctest.Test(t, func(t *testing.T) {
			network, err := quicsim.NewHost(nil)
			must(t, err)
			defer func() { _ = network.Close() }()
			path := netsim.NewPath(named(t, "broadband"), 1)
			conn, err := network.Connect(path, nil)
			must(t, err)
			var games []*netplay.Game[tally, clicker]
			for _, end := range []netclock.Conn{network, conn} {
				clock, err := netclock.New(quiet)
				must(t, err)
				defer clock.Stop()
				game, err := netplay.New(clock, tallying(mode, nil), resting, nil)
				must(t, errors.Join(err, game.Start(end)))
				games = append(games, game)
			}
			for frame := range 15 * 20 {
				if time.Sleep(50 * ms); frame == 40 {
					must(t, games[1].Err())
					path.Cut(time.Hour)
				}
				games[1].Clock().Advance()
			}
			wantError(t, games[1].Err(), netclock.ErrTimeout)
		})
	}
}

func TestTheGameCanSendAnyBytes(t *testing.T) {
	t.Parallel()
	for _, hostInput := range []func() clicker{nil, resting} {
		inEachMode(t, tallySetup{HostInput: hostInput}, nil, func(t *testing.T, m *tallyMatch) {
			p, spy := m.Join("lan", resting), m.Join("lan", resting)
			tap := &tappedConn{Conn: spy.Conn}
			rewire(t, spy, tap)
			got := map[*tallyPeer][]string{}
			for _, end := range []*tallyPeer{m.Host, p} {
				end.Game.Clock().OnMessage(func(m netclock.Message) { got[end] = append(got[end], string(m.Data)) })
			}
			m.Play(time.Second)
			want := []string{"", "\xe7", "\xe7n", "\xe7ntp", string(tap.got[:26])} // the last is netplay's own, to another client
			for kind := range 12 {
				want = append(want, fmt.Sprintf("\xe7ntp%c and more than any head", kind))
			}
			for _, text := range want {
				must(t, errors.Join(p.Conn.SendReliable(netclock.HostID, []byte(text)), m.Host.Conn.SendReliable(p.Conn.ID(), []byte(text))))
			}
			m.Play(time.Second)
			if m.Settle(); !slices.Equal(got[p], want) || !slices.Equal(got[m.Host], want) {
				t.Errorf("the client got %q, and the host %q", got[p], got[m.Host])
			}
		})
	}
}

func TestEitherEndCanStartAgainOnItsLinkAndTheGameGetsNothingOfNetplays(t *testing.T) {
	t.Parallel()
	inEachMode(t, tallySetup{}, nil, func(t *testing.T, m *tallyMatch) {
		p := m.Join("mobile", resting)
		heard := numbers(p.Game)
		for _, end := range []*tallyPeer{m.Host, p} {
			end.Game.Clock().OnMessage(func(m netclock.Message) { t.Errorf("the game got %q", m.Data) })
		}
		for n, end := range []*tallyPeer{p, m.Host, p, m.Host} {
			m.Play(2 * time.Second)
			end.Game.Clock().Stop()
			m.Play(time.Second)
			must(t, end.Game.Start(end.Conn))
			m.Play(2 * time.Second)
			must(t, netplay.Command(p.Game, order{n + 1}))
		}
		m.Play(2 * time.Second)
		m.Settle()
		wantNumbers(t, "heard", *heard, countTo(4))
	})
}

func TestWhatCannotWorkOnAGamesClockSaysWhatToCall(t *testing.T) {
	t.Parallel()
	inEachMode(t, tallySetup{HostInput: resting}, nil, func(t *testing.T, m *tallyMatch) {
		p := m.Join("lan", resting)
		m.Play(time.Second)
		wantError(t, pause(m.Host.Game.Clock().Host()), netclock.ErrNotHost, "Control")
		for _, end := range []*tallyPeer{m.Host, p} {
			wantError(t, end.Game.Clock().Handover(netclock.Offline()), netclock.ErrConfig, "Stop", "Start")
		}
		m.Settle()
		p.MayFail = true
		m.Host.Game.Clock().Link().Disconnect(p.Conn.ID(), errors.New("enough"))
		m.Play(time.Second)
		wantError(t, p.Game.Err(), netclock.ErrRemoved, "enough")
	})
}

func TestATestMayEndWhileALeaverWaitsForTheHost(t *testing.T) {
	t.Parallel()
	playTally(t, tallying(netplay.Snapshots, nil), tallySetup{}, func(_ *testing.T, m *tallyMatch) {
		p := m.Join("far", resting)
		m.Play(2 * time.Second)
		p.Leave()
		m.Play(220 * ms) // the host has its goodbye, and the answer is on its way
	})
}
