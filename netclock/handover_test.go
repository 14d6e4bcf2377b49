package netclock_test

import (
	"errors"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

// handOver stops the host, and has the other clients follow a successor.
func (w *world) handOver(successor *player, others ...*player) {
	w.host.Stop()
	w.host, w.players = successor, append([]*player{successor}, others...)
	w.link = linktest.CloseLater(w, netsim.NewHost())
	must(w, successor.Handover(w.link))
	for _, p := range others {
		must(w, p.Handover(linktest.CloseLater(w, w.link.Connect(netsim.NewPath(rtt(60*ms), 1)))))
	}
}

func TestASuccessorWithAnotherRateRenumbersTheTicksInOneJump(t *testing.T) {
	for _, config := range []netclock.Config{{TickRate: 15}, {TickRate: 60}, {TickRate: 29, NeverSkip: true}} {
		inWorld(t, netclock.Config{}, func(w *world) {
			config.MismatchAction = netclock.MismatchWarn
			successor, client := w.join(config, rtt(60*ms)), w.join(netclock.Config{NeverSkip: config.NeverSkip}, rtt(60*ms))
			client.OnTick(func(s netclock.Step) { want(w, "first time", s.FirstTime, true) })
			w.play(20 * time.Second)
			w.handOver(successor, client)
			w.play(500 * ms)
			want(w, "rate", client.Rate(), successor.Rate())
			w.wantInStep(client)
			w.wantJumps(client, netclock.JumpRecalibration)
			w.wantJumps(successor)
		})
	}
}

func TestEachNewHostsRateIsChecked(t *testing.T) {
	inWorld(t, netclock.Config{}, func(w *world) {
		other := netclock.Config{TickRate: 20, MismatchAction: netclock.MismatchWarn}
		strict := w.join(netclock.Config{MismatchAction: netclock.MismatchDisconnect}, rtt(60*ms))
		second, third := w.join(other, rtt(60*ms)), w.join(other, rtt(60*ms))
		w.play(time.Second)
		w.handOver(second, strict, third)
		w.play(time.Second)
		w.handOver(third, strict)
		w.play(time.Second)
		if len(strict.errors) != 2 || !errors.Is(strict.errors[1], netclock.ErrTickRate) || strict.Synced() {
			w.Errorf("errors: %v", strict.errors)
		}
	})
}

func TestTheScaleToResumeAtIsHandedOver(t *testing.T) {
	for _, setInPause := range []bool{false, true} {
		inWorld(t, netclock.Config{}, func(w *world) {
			successor, host := w.join(netclock.Config{}, rtt(60*ms)), w.host.Host()
			w.play(time.Second)
			if setInPause {
				must(w, errors.Join(pause(host), host.SetScale(0.25)))
			} else {
				must(w, errors.Join(host.SetScale(0.25), pause(host)))
			}
			w.play(10 * time.Second)
			w.handOver(successor)
			must(w, successor.Host().Resume())
			w.play(100 * ms)
			want(w, "scale", successor.Scale(), 0.25)
		})
	}
}

func TestASuccessorThatWaitsAheadGoesOnFromItsOwnTime(t *testing.T) {
	inWorld(t, netclock.Config{}, func(w *world) {
		successor := w.join(netclock.Config{NeverSkip: true}, rtt(60*ms))
		w.play(5 * time.Second)
		successor.crystal.Shift(10 * time.Second)
		w.play(2 * time.Second)
		then := successor.Time()
		w.handOver(successor)
		w.play(time.Second)
		wantNear(w, "time", successor.Time(), then+time.Second, 20*ms)
		wantNear(w, "tick", successor.Tick(), successor.Rate().Ticks(then)+30, 1)
	})
}

func TestATimelineThatChangesInAFrameRunsNoTickEarly(t *testing.T) {
	inWorld(t, netclock.Config{SuppressOfflineWarning: true}, func(w *world) {
		client := w.join(netclock.Config{}, rtt(60*ms))
		w.play(time.Second)
		w.freeze(client, 700*ms)
		client.Schedule(client.Tick()+1, func(netclock.Tick) {
			must(w, errors.Join(client.Handover(netclock.Offline()), pause(client.Host()), client.Host().Resume()))
		})
		client.OnTick(func(s netclock.Step) { want(w, "due", client.Rate().Duration(s.Tick) <= client.Time(), true) })
		w.play(time.Second)
	})
}
