package netclock_test

import (
	"errors"
	"math"
	"testing"
	"time"
	"unsafe"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

func TestNoDelayAndCoarseClocks(t *testing.T) {
	for _, resolution := range []time.Duration{0, 100 * time.Microsecond, ms, 15625 * time.Microsecond} {
		inWorld(t, netclock.Config{}, func(w *world) {
			client := w.join(netclock.Config{}, rtt(0))
			w.host.crystal.SetResolution(resolution)
			client.crystal.SetResolution(resolution)
			client.crystal.Shift(7 * ms)
			client.crystal.SetDrift(40e-6)
			w.each = func() {
				s := client.Stats()
				if s.RTT < 0 || s.Jitter < 0 || s.ErrorBound < 0 || !(math.Abs(s.Stretch-1+s.Drift+s.Loss) < 0.1) {
					w.Fatalf("resolution %v: %+v", resolution, s)
				}
			}
			w.play(time.Minute)
			wantNear(w, "tick", client.Tick(), 1800, 1)
			want(w, "panics", len(client.panics), 0)
			w.wantJumps(client)
		})
	}
}

func TestNoFrameRateEntersTheRoundTrip(t *testing.T) {
	for _, hertz := range [][2]float64{{10, 30}, {10, 144}, {240, 30}, {240, 144}} {
		inWorld(t, netclock.Config{}, func(w *world) {
			client := w.join(netclock.Config{}, rtt(40*ms))
			w.host.hertz, client.hertz = hertz[0], hertz[1]
			w.play(5 * time.Second)
			wantNear(w, "round trip", client.Stats().RTT, 40*ms, 2*ms)
			want(w, "the host's stats", w.host.Stats(), netclock.Stats{Synced: true, Stretch: 1})
		})
	}
}

// sleep suspends a player's machine: its clock, its frames and its network.
func (w *world) sleep(sleeper *player, path *netsim.Path, d time.Duration) {
	sleeper.crystal.Suspend(d)
	path.Cut(d)
	w.freeze(sleeper, d)
}

func TestASleepIsOneJump(t *testing.T) {
	for _, hostSleeps := range []bool{false, true} {
		inWorld(t, netclock.Config{}, func(w *world) {
			client := w.join(netclock.Config{}, rtt(80*ms))
			sleeper, offset := client, 5*time.Second
			if hostSleeps {
				sleeper, offset = w.host, -offset
			}
			var newest netclock.Tick
			client.OnTick(func(s netclock.Step) {
				want(w, "first", s.FirstTime, s.Tick > newest)
				newest = max(newest, s.Tick)
			})
			w.play(10 * time.Second)
			w.sleep(sleeper, client.path, 5*time.Second)
			w.play(3 * time.Second)
			w.wantInStep(client)
			w.wantJumps(client, netclock.JumpRecalibration)
			w.wantJumps(w.host)
			if len(client.panics) != 1 || (client.panics[0]-offset).Abs() > 10*ms {
				w.Errorf("panics: %v, want one of %v", client.panics, offset)
			}
		})
	}
}

func TestASmallStepIsStretchedAway(t *testing.T) {
	for _, step := range []time.Duration{100 * ms, -100 * ms, 480 * ms, -480 * ms} {
		inWorld(t, netclock.Config{}, func(w *world) {
			client := w.join(netclock.Config{}, rtt(80*ms))
			w.play(20 * time.Second)
			w.host.crystal.Shift(step)
			var remote, local, stretch float64
			w.each = func() {
				s := client.Stats()
				wantNear(w, "stretch", s.Stretch, 1.025, 0.225+1e-9)
				remote = max(remote, float64(s.RemoteOffset)/float64(step))
				local = max(local, float64(s.ClockOffset)/float64(step))
				stretch = max(stretch, (s.Stretch-1)/step.Seconds())
			}
			w.play(8 * time.Second)
			wantNear(w, "error", w.errorOf(client), 0, 10*ms)
			w.wantJumps(client)
			if len(client.panics) > 0 || local < 0.5 || stretch < 0.3 {
				w.Errorf("step %v: panics %v; peaks, by the step: %v, %v, %v", step, client.panics, remote, local, stretch)
			}
		})
	}
}

func TestASleepPastTheTimeoutIsOneDisconnect(t *testing.T) {
	for _, hostSleeps := range []bool{false, true} {
		inWorld(t, netclock.Config{}, func(w *world) {
			w.link.Timeout = 0
			client := w.join(netclock.Config{}, rtt(80*ms))
			sleeper := client
			if hostSleeps {
				sleeper = w.host
			}
			w.play(time.Second)
			w.sleep(sleeper, client.path, 15*time.Second)
			w.play(20 * time.Second)
			if len(client.errors) != 1 || !errors.Is(client.errors[0], netclock.ErrTimeout) || client.Synced() {
				w.Errorf("errors: %v", client.errors)
			}
		})
	}
}

// stepWall moves the wall reading of t and leaves its monotonic one, as setting the date does.
func stepWall(t time.Time, d time.Duration) time.Time {
	type layout struct {
		_         uint64
		monotonic int64
	}
	stepped := t.Add(d)
	(*layout)(unsafe.Pointer(&stepped)).monotonic -= int64(d)
	return stepped
}

func TestTheWallClockDoesNotMatter(t *testing.T) {
	base := time.Now() // from outside the bubble, where times have no monotonic reading
	if stepped := stepWall(base, time.Hour); stepped.Sub(base) != 0 || stepped.Unix() != base.Unix()+3600 {
		t.Fatal("time.Time has a new layout")
	}
	inWorld(t, netclock.Config{}, func(w *world) {
		start := time.Now()
		now := func(at, step time.Duration) func() time.Time {
			return func() time.Time {
				if time.Since(start) < at {
					return base.Add(time.Since(start))
				}
				return stepWall(base.Add(time.Since(start)), step)
			}
		}
		w.host.Stop()
		host := linktest.Start(w, netclock.Config{Now: now(2*time.Second, time.Hour)}, w.link)
		conn := linktest.CloseLater(w, w.link.Connect(netsim.NewPath(rtt(80*ms), 1)))
		client := linktest.Start(w, netclock.Config{Now: now(4*time.Second, -time.Hour)}, conn)
		client.OnJump(func(j netclock.Jump) { w.Errorf("jumped: %v", j) })
		linktest.Play(10*time.Second, nil, host, client)
		wantNear(w, "the host's tick", host.Tick(), 300, 1)
		wantNear(w, "the client's tick", client.Tick(), 300, 1)
	})
}

func TestTheThreeClocksAgreeOnASteadyLink(t *testing.T) {
	inWorld(t, netclock.Config{}, func(w *world) {
		client := w.join(netclock.Config{}, rtt(80*ms))
		w.play(5 * time.Second)
		for _, p := range w.players {
			reference, _ := p.Synchronizer().ReferenceTime()
			remote, _ := p.Synchronizer().RemoteTime()
			wantNear(w, "reference time", reference, 5*time.Second, 10*time.Microsecond)
			wantNear(w, "remote time", remote, 5*time.Second, 10*time.Microsecond)
		}
		wantNear(w, "stretch", client.Stats().Stretch, 1, 1e-5)
	})
}

func TestSamplesIsTheWindowOfTheRoundTrip(t *testing.T) {
	inWorld(t, netclock.Config{}, func(w *world) {
		short, long := w.join(netclock.Config{Samples: 1}, rtt(40*ms)), w.join(netclock.Config{Samples: 16}, rtt(40*ms))
		w.play(10 * time.Second)
		short.path.Set(rtt(120 * ms))
		long.path.Set(rtt(120 * ms))
		w.play(2200 * ms)
		want(w, "short window", [2]time.Duration{short.Stats().RTT, short.Stats().Jitter}, [2]time.Duration{120 * ms, 0})
		wantNear(w, "long window's round trip", long.Stats().RTT, 80*ms, 5*ms)
		wantNear(w, "long window's jitter", long.Stats().Jitter, 40*ms, 5*ms)
	})
}

func TestAdjustStepsSetsTheReferenceClocksPace(t *testing.T) {
	inWorld(t, netclock.Config{}, func(w *world) {
		var clients []*player
		for _, steps := range []int{1, 8, 1024} {
			// Slower one way at first, so that the estimate moves by 10 ms once that ends.
			lopsided := netsim.Profile{Up: netsim.Direction{Delay: 60 * ms}, Down: netsim.Direction{Delay: 40 * ms}}
			clients = append(clients, w.join(netclock.Config{AdjustSteps: steps}, lopsided))
		}
		w.play(time.Minute)
		for _, p := range clients {
			p.path.Set(rtt(80 * ms))
		}
		w.play(2 * time.Second)
		quick, usual, slow := clients[0].Stats().RemoteOffset, clients[1].Stats().RemoteOffset, clients[2].Stats().RemoteOffset
		if quick.Abs() > 10*time.Microsecond || usual > -ms || slow > usual-ms {
			w.Errorf("offsets left: %v, %v, %v", quick, usual, slow)
		}
		w.play(5 * time.Minute)
		for _, p := range clients {
			// Each of the 1170 pongs since has closed its share, with no overshoot.
			left := math.Pow(1-1/float64(p.Config().AdjustSteps), 1170)
			wantNear(w, "error", w.errorOf(p), time.Duration(left*float64(10*ms)), 100*time.Microsecond)
		}
	})
}

func TestEachThresholdHasItsEffect(t *testing.T) {
	inWorld(t, netclock.Config{}, func(w *world) {
		touchy := w.join(netclock.Config{PanicThreshold: 100 * ms}, rtt(80*ms))
		jumpy := w.join(netclock.Config{RecalibrateThreshold: 100 * ms}, rtt(80*ms))
		gentle := w.join(netclock.Config{MaxStretch: 1.01}, rtt(80*ms))
		brittle := w.join(netclock.Config{StallThreshold: 100 * ms}, rtt(80*ms))
		w.play(5 * time.Second)
		w.freeze(brittle, 200*ms)
		w.host.crystal.Shift(300 * ms)
		w.play(3 * time.Second)
		want(w, "panics", [2]int{len(touchy.panics), len(jumpy.panics)}, [2]int{1, 0})
		w.wantJumps(touchy)
		w.wantJumps(jumpy, netclock.JumpRecalibration)
		w.wantJumps(brittle, netclock.JumpStall)
		wantNear(w, "stretch", gentle.Stats().Stretch, 1.01, 1e-9)
	})
}

// A tap counts the datagrams that a link is given.
type tap struct {
	netclock.Conn
	sent chan struct{}
}

func (t tap) SendDatagram(to netclock.PeerID, channel netclock.Channel, data []byte) error {
	if channel == netclock.ClockChannel && data[1] == 1 { // a ping
		t.sent <- struct{}{}
	}
	return t.Conn.SendDatagram(to, channel, data)
}

func TestPingsKeepToTheirInterval(t *testing.T) {
	for interval, most := range map[time.Duration]int{0: 16 + 240, time.Second: 16 + 60} {
		inWorld(t, netclock.Config{}, func(w *world) {
			conn := tap{linktest.CloseLater(w, w.link.Connect(netsim.NewPath(rtt(80*ms), 1))), make(chan struct{}, 1000)}
			w.add(netclock.Config{PingInterval: interval}, conn)
			w.play(time.Minute)
			wantNear(w, "pings", len(conn.sent), most-most/20, most/20)
		})
	}
}

// A holder asks for every pong to be held for 50 ms, as a browser does for a random time.
type holder struct{ netclock.Conn }

func (h holder) SendDatagram(to netclock.PeerID, channel netclock.Channel, data []byte) error {
	data[len(data)-1] = 50
	return h.Conn.SendDatagram(to, channel, data)
}

func TestAHeldPongCountsAsAPromptOne(t *testing.T) {
	inWorld(t, netclock.Config{}, func(w *world) {
		client := w.add(netclock.Config{}, holder{linktest.CloseLater(w, w.link.Connect(netsim.NewPath(rtt(80*ms), 1)))})
		w.play(5 * time.Second)
		want(w, "round trip", client.Stats().RTT, 80*ms)
		wantNear(w, "error", w.errorOf(client), 0, 10*time.Microsecond)
	})
}

func TestAMalformedDatagramIsCountedAndHarmless(t *testing.T) {
	inWorld(t, netclock.Config{}, func(w *world) {
		client := w.join(netclock.Config{}, rtt(80*ms))
		w.play(time.Second)
		unknownKind := []byte{2, 200, 0}
		for _, data := range [][]byte{{}, {2}, {9, 1}, {2, 1, 0}, {2, 3, 0, 0}, {2, 4, 255}, unknownKind} {
			must(w, client.conn.SendDatagram(netclock.HostID, netclock.ClockChannel, data))
			must(w, w.link.SendDatagram(netclock.Everyone, netclock.ClockChannel, data))
		}
		w.play(time.Second)
		want(w, "dropped by the host", w.host.Stats().Dropped, 6)
		want(w, "dropped by the client", client.Stats().Dropped, 6)
		w.wantInStep(client)
	})
}

func TestHeldPongsCauseNoPanic(t *testing.T) {
	inWorld(t, netclock.Config{}, func(w *world) {
		link := netsim.Symmetric(netsim.Direction{Delay: 40 * ms, Jitter: ms})
		link.Down.Episodes = []netsim.Episode{{Start: 10 * time.Second, Length: 5 * time.Second, Hold: true}}
		client := w.join(netclock.Config{}, link)
		client.crystal.SetDrift(50e-6)
		w.play(time.Second)
		w.each = func() { wantNear(w, "error", w.errorOf(client), 0, 5*ms) }
		w.play(14100 * ms)
		want(w, "the pongs were held", client.Stats().RTT > 500*ms, true)
		w.play(2900 * ms)
		wantNear(w, "round trip", client.Stats().RTT, 82*ms, 2*ms)
		want(w, "panics", len(client.panics), 0)
		w.wantJumps(client)
	})
}

func TestTheRemoteClockMovesFirstAndOnlyAPanicTakesTheReferenceAlong(t *testing.T) {
	inWorld(t, netclock.Config{}, func(w *world) {
		calm := w.join(netclock.Config{AdjustSteps: 1024}, rtt(80*ms))
		touchy := w.join(netclock.Config{AdjustSteps: 1024, PanicThreshold: 100 * ms}, rtt(80*ms))
		w.play(time.Minute)
		w.host.crystal.Shift(300 * ms)
		w.play(3 * time.Second)
		now, clocks := w.host.TimeIn(0), calm.Synchronizer()
		remote, _ := clocks.RemoteTime()
		tick, _ := clocks.RemoteTick()
		reference, _ := clocks.ReferenceTime()
		wantNear(w, "remote time", remote, now, ms)
		wantNear(w, "remote tick", tick, calm.Rate().Ticks(now), 1)
		want(w, "the reference clock lags", reference < now-100*ms, true)
		wantNear(w, "remote offset", calm.Stats().RemoteOffset, remote-reference, ms)
		reference, _ = touchy.Synchronizer().ReferenceTime()
		wantNear(w, "reference time after a panic", reference, now, ms)
		want(w, "panics", len(touchy.panics), 1)
	})
}

func TestUnderNeverSkipTheTimeWaitsAsTheTicksDo(t *testing.T) {
	for name, mislead := range map[string]func(*world, *player){
		"its clock leaps": func(_ *world, p *player) { p.crystal.Shift(3 * time.Second) },
		"it hears late of a pause": func(w *world, p *player) {
			p.path.Cut(3 * time.Second)
			must(w, pause(w.host.Host()))
			w.play(4 * time.Second)
			must(w, w.host.Host().Resume())
		},
	} {
		inWorld(t, netclock.Config{}, func(w *world) {
			client := w.join(netclock.Config{NeverSkip: true}, rtt(60*ms))
			w.play(5 * time.Second)
			var last time.Duration
			w.each = func() {
				if client.Time() < last || client.TimeIn(0) < client.Time() || client.TimeIn(-ms) < client.Time()-2*ms {
					w.Fatalf("%s: the time is %v, drawn at %v, after %v", name, client.Time(), client.TimeIn(-ms), last)
				}
				last = client.Time()
			}
			mislead(w, client)
			w.play(8 * time.Second)
			w.wantInStep(client)
			w.wantJumps(client)
		})
	}
}
