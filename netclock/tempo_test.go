package netclock_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

// inParty gives a test three clients with their own crystals, on wifi and then on mobile.
func inParty(t *testing.T, test func(*world, netsim.Profile)) {
	for _, name := range []string{"wifi", "mobile"} {
		link, _ := netsim.Named(name)
		inWorld(t, netclock.Config{}, func(w *world) {
			for _, drift := range []float64{50e-6, -80e-6, 0} {
				w.join(netclock.Config{}, link).crystal.SetDrift(drift)
			}
			w.play(20 * time.Second)
			test(w, link)
		})
	}
}

func (w *world) wantAllAt(tick netclock.Tick) {
	w.Helper()
	for _, p := range w.players {
		if p.Tick() != tick || !p.Paused() || !p.Synced() || p.Stats().Stale {
			w.Errorf("at tick %d and scale %v, want a pause at %d; %+v", p.Tick(), p.Scale(), tick, p.Stats())
		}
	}
}

func TestAllPauseOnOneTickAndResumeTogether(t *testing.T) {
	inParty(t, func(w *world, link netsim.Profile) {
		w.join(netclock.Config{}, rtt(400*ms))
		w.play(2 * time.Second)
		last, err := w.host.Host().Pause()
		must(w, err)
		w.play(1020 * ms)
		w.wantAllAt(last)
		late := w.join(netclock.Config{}, link)
		w.play(time.Minute)
		w.wantAllAt(last)

		for range 3 {
			last, err = w.host.Host().TickOnce()
			must(w, err)
		}
		w.play(1200 * ms)
		w.wantAllAt(last)
		want(w, "ticks since joining in the pause", len(late.ticks), 4)

		must(w, w.host.Host().Resume())
		w.play(time.Second + 55*ms) // the notice, a tick and a frame
		for _, p := range w.players {
			wantNear(w, "error", w.errorOf(p), 0, 2*ms)
			want(w, "running", p.Tick() > last && p.Scale() == 1, true)
			want(w, "ticks in a frame", p.mostPerFrame, 1)
			w.wantJumps(p)
		}
	})
}

func TestOneWhoHearsTooLateReturnsByOneJump(t *testing.T) {
	inParty(t, func(w *world, _ netsim.Profile) {
		deaf := w.players[1]
		deaf.path.Cut(3 * time.Second)
		last, _ := w.host.Host().Pause()
		w.play(5 * time.Second)
		w.wantAllAt(last)
		w.wantJumps(deaf, netclock.JumpRecalibration)
	})
}

func TestSlowMotionGivesFewerTicksOfTheSameLength(t *testing.T) {
	inParty(t, func(w *world, _ netsim.Profile) {
		for _, scale := range []float64{0.25, 4, 1} {
			must(w, w.host.Host().SetScale(scale))
			w.play(1020 * ms)
			for _, p := range w.players {
				p.ticks = p.ticks[len(p.ticks)-1:]
				p.OnTick(func(s netclock.Step) { want(w, "delta", s.Delta, time.Second/30) })
			}
			w.play(10 * time.Second)
			for _, p := range w.players {
				wantNear(w, "ticks", float64(len(p.ticks)-1), 300*scale, max(1, scale/2))
				w.wantJumps(p)
			}
		}
	})
}

func TestAPauseMenuWorksOffline(t *testing.T) {
	clock := newManual(t, netclock.Config{TickRate: 10})
	clock.after(250 * ms)
	must(t, clock.Host().SetScale(0.01))
	last, err := clock.Host().Pause()
	must(t, err)
	clock.OnJump(func(j netclock.Jump) { t.Errorf("jumped: %v", j) })
	clock.after(time.Second)
	want(t, "paused within a second, even in the slowest motion", clock.Paused() && clock.Tick() == 3 && last == 3, true)
	clock.after(time.Hour)
	must(t, errors.Join(clock.Host().SetScale(2), clock.Host().Resume(), clock.Host().Resume()))
	clock.after(100 * ms)
	want(t, "tick", clock.Tick(), 5)
}

func TestOnlyAHostSetsTheTempoAndOnlyWithinRange(t *testing.T) {
	inWorld(t, netclock.Config{}, func(w *world) {
		client, host := w.join(netclock.Config{}, rtt(80*ms)), w.host.Host()
		w.play(time.Second)
		_, pause := client.Host().Pause()
		_, step := client.Host().TickOnce()
		for _, err := range []error{pause, step, client.Host().Resume(), client.Host().SetScale(2)} {
			want(w, "on a client", errors.Is(err, netclock.ErrNotHost), true)
		}
		// A timeline with a pause in it, as a host would send it.
		forged := "\x02\x04\x00\x00\x00\x00\x00\x00\x00\x09" + strings.Repeat("\x00", 8) + "\x00\x1e" + strings.Repeat("\x00", 8) + "\x01\x01" + strings.Repeat("\x00", 24)
		must(w, client.conn.SendDatagram(netclock.HostID, netclock.ClockChannel, []byte(forged)))
		for _, scale := range []float64{0, -1, 0.009, 11, math.NaN(), math.Inf(1)} {
			want(w, fmt.Sprint("scale ", scale), errors.Is(host.SetScale(scale), netclock.ErrConfig), true)
		}
		w.play(2 * time.Second)
		want(w, "scale", [2]float64{w.host.Scale(), float64(w.host.Stats().Dropped)}, [2]float64{1, 0})

		var err error
		var last, next netclock.Tick
		for n := 0; n < 100 && err == nil; n++ {
			last = next
			next, err = host.TickOnce()
		}
		want(w, "a flood of steps", errors.Is(err, netclock.ErrTooManyChanges), true)
		w.play(3 * time.Second)
		w.wantAllAt(last)
		must(w, host.EndMatch())
		want(w, "in the lobby", errors.Is(host.Resume(), netclock.ErrNoMatch), true)
	})
}

func TestAScheduledCallbackFiresOnceAndSaysHowLate(t *testing.T) {
	inWorld(t, netclock.Config{}, func(w *world) {
		client := w.join(netclock.Config{}, rtt(80*ms))
		var calls []string
		schedule := func(tick netclock.Tick) func() {
			return client.Schedule(tick, func(late netclock.Tick) {
				want(w, "its tick", client.Tick()-late, tick)
				calls = append(calls, fmt.Sprint(tick, "+", min(late, 20)))
			})
		}
		for _, tick := range []netclock.Tick{180, 30, 90, 400} {
			schedule(tick)
		}
		schedule(40)()
		w.play(2 * time.Second)
		w.freeze(client, 3*time.Second)
		w.sleep(w.host, client.path, 3*time.Second) // the client runs past tick 180, and then again
		w.play(3 * time.Second)
		must(w, w.host.Host().StartMatch(390))
		w.host.Schedule(391, func(netclock.Tick) { calls = append(calls, "new match") })
		w.play(time.Second)
		want(w, "calls", strings.Join(calls, " "), "30+0 90+20 180+0 new match")
		want(w, "match", client.Match(), w.host.Match())
	})
}

func TestAHandoverBreaksNobodysTicks(t *testing.T) {
	for _, paused := range []bool{false, true} {
		inParty(t, func(w *world, link netsim.Profile) {
			if paused {
				_, err := w.host.Host().Pause()
				must(w, err)
				w.play(2 * time.Second)
			}
			want(w, "a host's handover", errors.Is(w.host.Handover(netclock.Offline()), netclock.ErrNotStarted), true)
			match := w.host.Match()
			w.host.Stop()
			w.play(2 * time.Second)

			w.host, w.players, w.link = w.players[1], w.players[1:], linktest.CloseLater(w, netsim.NewHost())
			want(w, "to no link", errors.Is(w.host.Handover(nil), netclock.ErrNoLink), true)
			w.host.events = nil
			must(w, w.host.Handover(w.link))
			for i, p := range w.players[1:] {
				p.events = nil
				must(w, p.Handover(linktest.CloseLater(w, w.link.Connect(netsim.NewPath(link, uint64(i))))))
			}
			w.play(3 * time.Second)
			must(w, w.host.Host().Resume())
			w.play(20 * time.Second)
			want(w, "the successor's clients", strings.Count(strings.Join(w.host.events, " "), "client"), 2)
			for _, p := range w.players[1:] {
				w.wantEvents(p, "joined synced")
				wantNear(w, "error", w.errorOf(p), 0, 2*ms)
			}
			for _, p := range w.players {
				w.wantJumps(p)
				want(w, "the match goes on", p.Match() == match && p.Tick() > 1150, true)
			}
		})
	}
}

func TestAHandoverFromTheDisconnectHandler(t *testing.T) {
	for _, polite := range []bool{false, true} {
		inWorld(t, netclock.Config{SuppressOfflineWarning: true}, func(w *world) {
			client := w.join(netclock.Config{}, rtt(80*ms))
			client.OnDisconnected(func(error) { must(w, client.Handover(netclock.Offline())) })
			w.play(time.Second)
			if w.host.Stop(); polite {
				must(w, w.link.Close())
			}
			w.play(19 * time.Second)
			wantNear(w, "tick", client.Tick(), 600, 1)
			want(w, "it hosts", client.Synced() && client.Host().SetScale(1) == nil, true)
			w.wantJumps(client)
		})
	}
}
