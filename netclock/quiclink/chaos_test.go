package quiclink_test

import (
	"flag"
	"math/rand/v2"
	"net"
	"runtime"
	"testing"
	"time"

	"github.com/quic-go/quic-go/testutils/simnet"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

var chaosLength = flag.Duration("chaos", 6*time.Minute, "the simulated length of the chaos test")

// A victim is a peer that checks its own ticks while things happen to it.
type victim struct {
	*netclock.Clock
	crystal     netsim.Clock
	path        *netsim.Path
	frozenUntil time.Time
	leave       func()
}

func (w *world) newVictim(link netclock.Link) *victim {
	v := &victim{}
	v.Clock, _ = netclock.New(netclock.Config{Now: v.crystal.Now})
	var next, local netclock.Tick
	v.OnMatchStarted(func(netclock.MatchStart) { next = 0 })
	v.OnJump(func(j netclock.Jump) { next = j.To })
	v.OnTick(func(s netclock.Step) {
		if stretch := v.Stats().Stretch; (next != 0 && s.Tick != next) || (local != 0 && v.LocalTick() != local+1) || stretch < 0.8-1e-9 || stretch > 1.25+1e-9 {
			w.Fatalf("tick %d where %d was announced; local tick %d after %d; stretch %v", s.Tick, next, v.LocalTick(), local, stretch)
		}
		next, local = s.Tick+1, v.LocalTick()
	})
	linktest.Must(w, v.Start(link))
	return v
}

// arrive keeps nothing in the test's cleanups, which would look like a leak.
func (w *world) arrive(random *rand.Rand) *victim {
	w.sockets++
	addr, path := &net.UDPAddr{IP: net.IP{127, 0, 0, 1}, Port: 1000 + w.sockets}, netsim.NewPath(rtt80, random.Uint64())
	socket := path.Wrap(simnet.NewBlockingSimConn(addr, &w.router))
	conn, err := quiclink.Dial(w.Context(), w.host.JoinString(), &quiclink.Options{PacketConn: socket, Reconnect: time.Hour})
	linktest.Must(w, err)
	v := w.newVictim(conn)
	v.path = path
	v.crystal.SetDrift(200e-6 * (random.Float64() - 0.5))
	v.leave = func() {
		if random.IntN(2) == 0 { // in either order
			v.Stop()
		}
		_, _ = conn.Close(), socket.Close()
		v.Stop()
		w.router.RemoveNode(addr)
	}
	return v
}

func (v *victim) sleep(d time.Duration, paths ...*netsim.Path) {
	v.crystal.Suspend(d)
	v.frozenUntil = time.Now().Add(d)
	for _, path := range paths {
		path.Cut(d)
	}
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / (1 << 20)
}

func TestChaos(t *testing.T) {
	inWorld(t, quiclink.Options{}, func(w *world) {
		random, host := rand.New(rand.NewPCG(1, 6)), w.newVictim(w.host)
		defer host.Stop()
		clients := []*victim{w.arrive(random), w.arrive(random), w.arrive(random)}
		play := func(d time.Duration) {
			for end := time.Now().Add(d); time.Now().Before(end); time.Sleep(time.Second / 40) {
				for _, v := range append(clients[:3:3], host) {
					if !time.Now().Before(v.frozenUntil) {
						v.Advance()
					}
				}
			}
		}
		links, early := netsim.Profiles(), 0.0
		for start := time.Now(); time.Since(start) < *chaosLength; play(time.Duration(random.Int64N(int64(8 * time.Second)))) {
			i, d := random.IntN(len(clients)), time.Duration(random.Int64N(int64(16*time.Second))>>random.IntN(6))
			switch v := clients[i]; random.IntN(8) {
			case 0:
				v.leave()
				clients[i] = w.arrive(random)
			case 1:
				v.frozenUntil = time.Now().Add(d)
			case 2:
				host.frozenUntil = time.Now().Add(d)
			case 3:
				v.sleep(d, v.path)
			case 4:
				host.sleep(d, clients[0].path, clients[1].path, clients[2].path)
			case 5:
				v.path.Cut(d)
			default:
				v.path.Set(links[random.IntN(len(links))])
			}
			if early == 0 && time.Since(start) > *chaosLength/4 {
				early = liveHeap()
			}
		}
		for _, v := range clients {
			v.path.Set(rtt80)
		}
		play(2 * time.Minute)
		if late := liveHeap(); late > early+2 {
			w.Errorf("the heap grew from %.1f to %.1f MiB", early, late)
		} else {
			w.Logf("heap: %.1f MiB after a quarter, %.1f at the end; %d joins", early, late, w.host.Counters().Admitted)
		}
		for _, v := range clients {
			if off := v.TimeIn(0) - host.TimeIn(0); !v.Synced() || off.Abs() > v.Rate().TickLength() {
				w.Errorf("%v off: %+v", off, v.Stats())
			}
			v.leave()
		}
	})
}
