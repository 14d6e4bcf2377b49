package netplay_test

import (
	"errors"
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

func TestANewLevelCostsItsSizeAndShowsProgress(t *testing.T) {
	t.Parallel()
	const size = 40_000
	playMeadow(t, meadowOf(50, size, nil), func(t *testing.T, m *meadowMatch) {
		p, _ := joinMeadow(t, m, "mobile", meadowOf(50, size, nil))
		playUntil(t, m, 5*time.Second, "it has joined", func() bool { return p.View.Ready })
		m.Play(3 * time.Second)
		shown := map[float64]bool{}
		p.OnDraw = func(v netplay.View[meadow]) { shown[v.Progress] = true }
		_, before := p.Path.Carried()
		must(t, netplay.Command(p.Game, nextLevel{size + 1}))
		start := time.Now()
		playUntil(t, m, 5*time.Second, "it has the level", func() bool { w, _ := p.Game.Confirmed(); return len(w.tiles) == size+1 })
		took := time.Since(start)
		m.Play(time.Second)
		_, after := p.Path.Carried()
		if took > 2*time.Second || after.Bytes-before.Bytes > size*3/2 || len(shown) < 4 || p.View.Progress != 1 {
			t.Errorf("it took %v and %d bytes, with the progress %v", took, after.Bytes-before.Bytes, shown)
		}
		m.Settle()
	})
}

func TestAWholeStateIsCompressedAndTheGamesOwnTransferIsNoLoading(t *testing.T) {
	t.Parallel()
	for _, mode := range someOf(t, modes) {
		r := meadowOf(0, 0, nil)
		r.Mode, r.Start = mode, func() meadow { return meadow{tiles: make([]byte, 500_000)} }
		playMeadow(t, r, func(t *testing.T, m *meadowMatch) {
			p, _ := joinMeadow(t, m, "broadband", r)
			m.Play(time.Second)
			if _, down := p.Path.Carried(); !p.View.Ready || down.Bytes > 30_000 {
				t.Errorf("%v: it has taken %d bytes", mode, down.Bytes)
			}
			p.OnDraw = func(v netplay.View[meadow]) {
				if v.Progress != 1 {
					t.Fatalf("%v: the progress is %v", mode, v.Progress)
				}
			}
			_, err := m.Host.Conn.(netclock.Transferrer).Transfer(p.Conn.ID(), make([]byte, 100_000))
			must(t, err)
			m.Play(time.Second)
		})
	}
}

func slowLink(bytesPerSecond int) netsim.Profile {
	return netsim.Symmetric(netsim.Direction{Delay: 30 * ms, Bandwidth: 8 * bytesPerSecond, Queue: 200 * ms})
}

func TestALateJoinerPlaysSoonAfterADownloadThatOutlastsTheLog(t *testing.T) {
	t.Parallel()
	for _, mode := range someOf(t, modes) {
		t.Run(mode.String(), func(t *testing.T) {
			r := meadowOf(1, 360_000, nil)
			r.Mode = mode
			playMeadow(t, r, func(t *testing.T, m *meadowMatch) {
				var restive keys
				m.Join("lan", func() keys { restive.Move++; return restive }).FrameTime = time.Second / 10
				m.Play(time.Second)
				p := m.JoinWith(slowLink(7_000), right, r, netplay.Options{})
				p.FrameTime = time.Second / 30
				start := time.Now()
				playUntil(t, m, 4*time.Minute, "it has the state", func() bool { return p.View.Ready })
				download := time.Since(start)
				playUntil(t, m, 10*time.Second, "it plays", func() bool {
					_, tick := p.Game.Confirmed()
					return m.Host.Game.Clock().Tick()-tick < 30
				})
				if download < 61*time.Second || p.Game.Stats().StateBytes > 400_000 {
					t.Errorf("the download took %v and %d bytes", download, p.Game.Stats().StateBytes)
				}
				m.Settle()
			})
		})
	}
}

func TestALinkThatCannotCarryTheMatchIsToldSo(t *testing.T) {
	t.Parallel()
	for _, tiles := range []int{0, 300_000} {
		r := meadowOf(0, tiles, nil)
		r.Mode = netplay.Lockstep
		playMeadow(t, r, func(t *testing.T, m *meadowMatch) {
			talker := m.Join("lan", idle)
			talker.OnUpdate = func() { _ = netplay.Command(talker.Game, say{string(make([]byte, 400))}) } // as many as it may
			p := m.JoinWith(slowLink(6_000), idle, r, netplay.Options{})
			p.MayFail = true
			playUntil(t, m, 40*time.Second, "it is told", func() bool { return p.Game.Err() != nil })
			wantError(t, p.Game.Err(), netclock.ErrLimit, "too slow")
		})
	}
}

func TestALevelThatStandsStillIsNotKeptForEachTick(t *testing.T) {
	const size = 500_000
	heap := func() int64 {
		var memory runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&memory)
		return int64(memory.HeapAlloc)
	}
	for _, mode := range someOf(t, modes) {
		r, before := meadowOf(10, size, nil), heap()
		r.Mode, r.Blend = mode, func(_, to meadow, _ float64) meadow { return to }
		playMeadow(t, r, func(t *testing.T, m *meadowMatch) {
			p := m.Join("far", right)
			for i := 0; i < 30 && !p.View.Ready; i++ {
				m.Play(time.Second)
			}
			m.Play(7 * time.Second) // in which the buffers of its transfer are let go
			if copies := (heap() - before) / size; copies > 16 || !p.View.Ready {
				t.Errorf("%v: the host and a client keep %d times the level", mode, copies)
			}
		})
	}
}

// In virtual time a link's queue always drains before the host looks at it, so this runs on real sockets.
func TestTheGamesOwnMessagesHoldUpNoSnapshot(t *testing.T) {
	t.Parallel()
	for _, size := range []int{2, 1000} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			listening, err := quiclink.Listen("127.0.0.1:0", nil)
			must(t, err)
			defer func() { _ = listening.Close() }()
			conn, err := quiclink.Connect(listening.JoinString(), nil)
			must(t, err)
			defer func() { _ = conn.Close() }()
			start := func(conn netclock.Conn, read func() keys, also func(*meadow, netplay.Turn[keys])) *netplay.Game[meadow, keys] {
				clock, err := netclock.New(quiet)
				must(t, err)
				t.Cleanup(clock.Stop)
				game, err := netplay.New(clock, meadowOf(200, 0, also), read, nil)
				must(t, errors.Join(err, game.Start(conn)))
				return game
			}
			shake := func(w *meadow, t netplay.Turn[keys]) { // so that the snapshots are not small
				for i := range w.moths {
					w.moths[i].y += t.Rand.Float32()
				}
			}
			server, client := start(listening, nil, shake), start(conn, idle, nil)
			server.Clock().OnTick(func(netclock.Step) { _ = listening.Send(netclock.Everyone, make([]byte, size)) })
			// It counts the frames that run ticks, so that a busy machine changes nothing.
			frames := 0
			for end := time.Now().Add(time.Minute); frames < 90 && time.Now().Before(end); time.Sleep(2 * ms) {
				last := server.Clock().Tick()
				server.Clock().Advance()
				if client.Clock().Advance(); server.Clock().Tick() != last && client.Stats().States > 0 {
					frames++
				}
			}
			if states := client.Stats().States; states < 60 {
				t.Errorf("%d snapshots in %d frames", states, frames)
			}
		})
	}
}
