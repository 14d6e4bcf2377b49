package netclock_test

import (
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/core/wire"
)

// A timelineCounter counts the timelines that a host sends unasked.
type timelineCounter struct {
	netclock.Conn
	sent *atomic.Int64
}

func (c timelineCounter) SendDatagram(to netclock.PeerID, channel netclock.Channel, data []byte) error {
	if channel == netclock.ClockChannel && wire.Kind(data[1]) == wire.KindTimeline {
		c.sent.Add(1)
	}
	return c.Conn.SendDatagram(to, channel, data)
}

func pause(h netclock.HostControls) error {
	_, err := h.Pause()
	return err
}

// inEveryFrame has a 144 Hz host with one client use a control in every frame, from now on.
func (w *world) inEveryFrame(control func(netclock.HostControls) error) {
	w.host.hertz = 144
	w.host.OnAdvance(func() { must(w, control(w.host.Host())) })
}

func TestAControlThatChangesNothingSendsNothing(t *testing.T) {
	for name, control := range map[string]func(netclock.HostControls) error{
		"Pause": pause, "EndMatch": netclock.HostControls.EndMatch, "Resume": netclock.HostControls.Resume,
		"SetScale":            func(h netclock.HostControls) error { return h.SetScale(2) },
		"SetScale in a pause": func(h netclock.HostControls) error { return errors.Join(pause(h), h.SetScale(2)) },
	} {
		inWorld(t, netclock.Config{}, func(w *world) {
			link := timelineCounter{w.link, new(atomic.Int64)}
			w.host.Stop()
			must(w, w.host.Start(link))
			w.join(netclock.Config{}, rtt(60*ms))
			w.play(time.Second)
			w.inEveryFrame(control)
			w.play(time.Second)
			link.sent.Store(0)
			w.play(5 * time.Second)
			want(w, "timelines sent by "+name, link.sent.Load(), 0)
		})
	}
}

func TestNoUseOfTheControlsDropsAClient(t *testing.T) {
	inWorld(t, netclock.Config{}, func(w *world) {
		client := w.join(netclock.Config{}, rtt(60*ms))
		w.play(time.Second)
		w.inEveryFrame(func(h netclock.HostControls) error { return errors.Join(h.StartMatch(0), pause(h), h.EndMatch()) })
		w.host.hertz = 500
		w.play(20 * time.Second)
		want(w, "why it was dropped", errors.Join(client.errors...), nil)
	})
}

func TestAFadeInEveryFrameNeverFailsAndEndsOnTheLastScale(t *testing.T) {
	for _, roundTrip := range []time.Duration{0, 60 * ms, 500 * ms} {
		inWorld(t, netclock.Config{}, func(w *world) {
			if roundTrip > 0 {
				w.join(netclock.Config{}, rtt(roundTrip))
			}
			w.play(2 * time.Second)
			scale := 1.0
			w.inEveryFrame(func(h netclock.HostControls) error {
				scale = max(scale-0.001, 0.2)
				return h.SetScale(scale)
			})
			w.each = func() {
				for _, p := range w.players {
					wantNear(w, "the scale, which follows within a second", p.Scale(), scale+0.08, 0.081)
					wantNear(w, "error", w.errorOf(p), 0, ms)
				}
			}
			w.play(4 * time.Second)
			last, drawnLate := w.players[len(w.players)-1], max(roundTrip, 100*ms)
			then := last.TimeIn(0)
			w.play(drawnLate)
			wantNear(w, "the past that is drawn", last.TimeIn(-drawnLate), then, ms/10)
			w.play(3 * time.Second)
			for _, p := range w.players {
				want(w, "the last scale", p.Scale(), 0.2)
				w.wantJumps(p)
			}
		})
	}
}

func TestEveryScaleKeepsUpWithTheDefaultCap(t *testing.T) {
	inWorld(t, netclock.Config{TickRate: 60}, func(w *world) {
		client := w.join(netclock.Config{}, rtt(60*ms))
		w.play(time.Second)
		must(w, w.host.Host().SetScale(10))
		w.play(10 * time.Second)
		w.freeze(client, 900*ms) // 540 ticks, but under the stall threshold
		w.play(time.Second)
		must(w, pause(w.host.Host()))
		w.freeze(client, 900*ms) // what it owes fell due at the old scale
		w.play(300 * ms)
		w.wantAllAt(w.host.Tick())
		want(w, "ticks in a frame", client.mostPerFrame, 80)
		w.wantJumps(client)
		w.wantJumps(w.host)
	})
}

func TestAPauseWithNoClientsDropsTheBacklog(t *testing.T) {
	for _, pausesIn := range []netclock.Tick{0, 3, 12} { // before the frame, in it, and in the next
		clock := newManual(t, netclock.Config{})
		clock.OnJump(func(j netclock.Jump) { t.Errorf("jumped: %v", j) })
		var last netclock.Tick
		pauseIfDue := func(s netclock.Step) {
			if s.Tick == pausesIn {
				last, _ = clock.Host().Pause()
			}
		}
		clock.OnTick(pauseIfDue)
		clock.after(0)
		clock.now.Add(700 * ms)
		pauseIfDue(netclock.Step{})
		for range 10 {
			clock.after(16 * ms)
		}
		want(t, "ticks", [2]netclock.Tick{last, clock.Tick()}, [2]netclock.Tick{pausesIn + 1, pausesIn + 1})
		want(t, "time", clock.Time(), clock.Rate().Duration(last))
		must(t, clock.Host().Resume())
		clock.after(100 * ms)
		want(t, "tick after resuming", clock.Tick(), last+3)
	}
}

func TestAPauseAndAResumeInOneBacklogSkipNothing(t *testing.T) {
	clock := newManual(t, netclock.Config{})
	clock.OnJump(func(j netclock.Jump) { t.Errorf("jumped: %v", j) })
	clock.Schedule(3, func(netclock.Tick) { must(t, errors.Join(pause(clock.Host()), clock.Host().Resume())) })
	clock.after(700 * ms)
	clock.after(100 * ms)
	want(t, "tick", clock.Tick(), 7)
}

func TestANewMatchPausesAtItsOwnStart(t *testing.T) {
	clock := newManual(t, netclock.Config{})
	clock.after(time.Minute)
	must(t, errors.Join(clock.Host().StartMatch(100), pause(clock.Host())))
	clock.after(2 * time.Second)
	want(t, "time", clock.Time(), clock.Rate().Duration(100))
}
