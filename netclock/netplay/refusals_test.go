package netplay_test

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netplay/netplaytest"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

func wantError(t *testing.T, err, kind error, words ...string) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Fatalf("got %v, want %v", err, kind)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q does not say %q", err, word)
		}
	}
}

func newGameOf[W, I any](t *testing.T) error {
	t.Helper()
	clock, err := netclock.New(quiet)
	must(t, err)
	_, err = netplay.New(clock, netplay.Rules[W, I]{Name: "any", Step: func(*W, netplay.Turn[I]) {}}, nil, nil)
	return err
}

type (
	withFunc struct {
		OnHit map[int]func()
		Ships []struct{ News chan int }
	}
	withPointer struct{ Boss *ship }
	oddClone    struct{ X []int }
)

func (oddClone) Clone() *oddClone { return nil }

func TestNewNamesEachFieldThatCannotBeSent(t *testing.T) {
	t.Parallel()
	wantError(t, newGameOf[withFunc, keys](t), netplay.ErrType, "withFunc.OnHit[]", "withFunc.Ships[].News", "local")
	wantError(t, newGameOf[*world, keys](t), netplay.ErrType, "pointer")
	wantError(t, newGameOf[oddClone, keys](t), netplay.ErrType, "Clone")
	wantError(t, newGameOf[int, []int8](t), netplay.ErrType, "[]int8", "no largest size")
	wantError(t, newGameOf[int, [17]float32](t), netplay.ErrType, "68 bytes", "limit 64")
}

func TestNewNamesTheSettingThatIsWrong(t *testing.T) {
	t.Parallel()
	clock, err := netclock.New(quiet)
	must(t, err)
	_, err = netplay.New(clock, rules{}, idle, &netplay.Options{Bots: 1, InputDelay: -1, PlayerName: "\xff"})
	wantError(t, err, netclock.ErrConfig, "Name and a Step", "Rules.Bot", "InputDelay", "PlayerName")
}

func TestStartingTheClockAloneIsAnError(t *testing.T) {
	t.Parallel()
	clock, err := netclock.New(quiet)
	must(t, err)
	game, err := netplay.New(clock, brawl(), idle, nil)
	must(t, err)
	must(t, clock.Start(netclock.Offline()))
	clock.Advance()
	wantError(t, game.Err(), netclock.ErrConfig, "Start")
}

func TestOtherRulesAreRefusedNamingBoth(t *testing.T) {
	t.Parallel()
	inEachSetup(t, setup{}, func(t *testing.T, m *match) {
		newer := brawl()
		newer.Name = "brawl 2"
		stranger, friend := m.JoinWith(named(t, "wifi"), idle, newer, netplay.Options{}), m.Join("wifi", idle)
		stranger.MayFail = true
		m.Play(2 * time.Second)
		wantError(t, stranger.Game.Err(), netclock.ErrVersion, `"brawl 1"`, `"brawl 2"`)
		if w := m.Settle(); len(w.Notes) != len(w.Ships) || w.ship(friend.View.Me) == nil {
			t.Errorf("notes %v", w.Notes)
		}
	})
}

// pairUp runs two clocks on an in-memory link for a time.
func pairUp(t *testing.T, d time.Duration, start func(host, client *netclock.Clock, hostConn, clientConn netclock.Conn)) {
	t.Helper()
	network := netsim.NewHost()
	host, err := netclock.New(quiet)
	must(t, err)
	client, err := netclock.New(quiet)
	must(t, err)
	t.Cleanup(func() {
		host.Stop()
		client.Stop()
		must(t, network.Close())
	})
	start(host, client, network, network.Connect(nil))
	for end := time.Now().Add(d); time.Now().Before(end); time.Sleep(time.Second / 60) {
		host.Advance()
		client.Advance()
	}
}

func startGame[W any](t *testing.T, clock *netclock.Clock, conn netclock.Conn, read func() keys) *netplay.Game[W, keys] {
	t.Helper()
	game, err := netplay.New(clock, netplay.Rules[W, keys]{Name: "brawl 1", Step: func(*W, netplay.Turn[keys]) {}}, read, nil)
	must(t, err)
	must(t, game.Start(conn))
	return game
}

func TestOtherFieldsUnderOneNameAreRefused(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var game *netplay.Game[withPointer, keys]
		pairUp(t, time.Second, func(host, client *netclock.Clock, hostConn, clientConn netclock.Conn) {
			startGame[world](t, host, hostConn, nil)
			game = startGame[withPointer](t, client, clientConn, idle)
		})
		wantError(t, game.Err(), netclock.ErrVersion, "world has other fields")
	})
}

func TestAnEndWithoutNetplayIsToldThatTheVersionsDiffer(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var reason error
		pairUp(t, 6*time.Second, func(host, client *netclock.Clock, hostConn, clientConn netclock.Conn) {
			startGame[world](t, host, hostConn, nil)
			client.OnDisconnected(func(err error) { reason = err })
			must(t, client.Start(clientConn))
		})
		wantError(t, reason, netclock.ErrVersion, "brawl 1")

		var game *netplay.Game[world, keys]
		pairUp(t, 11*time.Second, func(host, client *netclock.Clock, hostConn, clientConn netclock.Conn) {
			must(t, host.Start(hostConn))
			game = startGame[world](t, client, clientConn, idle)
		})
		wantError(t, game.Err(), netclock.ErrVersion, "brawl 1")
	})
}

type heap struct{ Bytes []byte }

func heapRules(start, growth int) netplay.Rules[heap, keys] {
	return netplay.Rules[heap, keys]{
		Name: "heap",
		Start: func() heap {
			h := heap{make([]byte, start)}
			_, _ = rand.NewChaCha8([32]byte{}).Read(h.Bytes)
			return h
		},
		Step: func(h *heap, _ netplay.Turn[keys]) { h.Bytes = append(h.Bytes, make([]byte, growth)...) },
	}
}

func TestAStatePastItsLimitEndsTheGameWithItsSize(t *testing.T) {
	t.Parallel()
	s := setup{Config: quiet, Options: netplay.Options{MaxStateSize: 2000}}
	netplaytest.Run(t, heapRules(0, 10), s, func(t *testing.T, m *netplaytest.Match[heap, keys]) {
		p := m.Join("broadband", nil)
		m.Host.MayFail, p.MayFail = true, true
		m.Play(5 * time.Second)
		wantError(t, m.Host.Game.Err(), netclock.ErrLimit, "limit 2000", "MaxStateSize")
		wantError(t, p.Game.Err(), netclock.ErrLimit, "limit 2000")
	})
}

func TestAClientHoldsToItsOwnLimit(t *testing.T) {
	t.Parallel()
	r := heapRules(5000, 0)
	netplaytest.Run(t, r, setup{Config: quiet}, func(t *testing.T, m *netplaytest.Match[heap, keys]) {
		small := m.JoinWith(netsim.Profile{}, idle, r, netplay.Options{MaxStateSize: 2000})
		small.MayFail = true
		m.Join("lan", idle)
		m.Play(time.Second)
		wantError(t, small.Game.Err(), netclock.ErrLimit, "limit 2000")
		m.Settle()
	})
}

func TestALargeStateComesWithProgress(t *testing.T) {
	t.Parallel()
	s := setup{Config: quiet, Options: netplay.Options{SnapshotRate: 2}}
	netplaytest.Run(t, heapRules(400_000, 0), s, func(t *testing.T, m *netplaytest.Match[heap, keys]) {
		m.Play(100 * time.Millisecond)
		p := m.Join("mobile", nil)
		stages := map[int]bool{}
		p.OnDraw = func(v netplay.View[heap]) { stages[int(v.Progress*10)] = true }
		for range 200 {
			if m.Play(100 * time.Millisecond); p.View.Ready {
				break
			}
		}
		if len(stages) < 6 || len(p.View.Interpolated.Bytes) != 400_000 {
			t.Errorf("tenths shown: %v; %d bytes", stages, len(p.View.Interpolated.Bytes))
		}
	})
}

func TestAnEffectThatCannotBeSentEndsTheGame(t *testing.T) {
	t.Parallel()
	r := brawl()
	r.Step = func(_ *world, t netplay.Turn[keys]) { netplay.Emit(t, netplay.Nobody, withFunc{}) }
	play(t, r, setup{}, func(t *testing.T, m *match) {
		m.Host.MayFail = true
		m.Play(time.Second)
		wantError(t, m.Host.Game.Err(), netplay.ErrType, "OnHit")
	})
}
