package netclock_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

func TestJoiningAnOldHostBeginsAtItsTick(t *testing.T) {
	inWorld(t, netclock.Config{}, func(w *world) {
		w.freeze(w.host, 6*time.Hour)
		client := w.join(netclock.Config{}, rtt(200*ms))
		_, known := client.Synchronizer().RemoteTick()
		want(w, "remote tick known before sync", known, false)
		client.OnTick(func(netclock.Step) {
			want(w, "synced", client.Synced(), true)
			w.wantInStep(client)
		})
		w.play(time.Second)
		want(w, "ticks in a frame", client.mostPerFrame, 1)
		want(w, "local tick", client.LocalTick(), client.Tick())
		w.wantJumps(client)
		w.wantEvents(client, "joined initial synced start")
		w.wantEvents(w.host, "synced start joined client")
	})
}

func TestNothingOfTheFirstMatchSurvives(t *testing.T) {
	for _, sameLink := range []bool{false, true} {
		inWorld(t, netclock.Config{TickRate: 60}, func(w *world) {
			client := w.join(netclock.Config{}, rtt(80*ms))
			w.play(time.Minute)
			client.path.Set(rtt(5 * time.Second)) // these pongs land in the second match
			w.play(3 * time.Second)
			client.path.Set(rtt(80 * ms))
			client.Stop()
			if client.Tick() != 0 || client.LocalTick() != 0 || client.Rate() != 30 || client.Stats() != (netclock.Stats{Stretch: 1}) {
				w.Errorf("after Stop: tick %d, rate %d, %+v", client.Tick(), client.Rate(), client.Stats())
			}
			conn := client.conn
			if sameLink {
				w.host.Stop()
				must(w, w.host.Start(w.link))
			} else {
				link := linktest.CloseLater(w, netsim.NewHost())
				w.host = w.add(netclock.Config{}, link)
				conn = linktest.CloseLater(w, link.Connect(netsim.NewPath(rtt(80*ms), 1)))
			}
			w.play(2 * time.Second)
			client.ticks = nil
			must(w, client.Start(conn))
			w.play(5 * time.Second)
			w.wantInStep(client)
			w.wantJumps(client)
			want(w, "panics", len(client.panics), 0)
			want(w, "local tick", client.LocalTick(), client.Tick())
		})
	}
}

func TestEachMismatchAction(t *testing.T) {
	type action = netclock.MismatchAction
	mismatch := func(host, client action, check func(w *world, client *player)) {
		inWorld(t, netclock.Config{TickRate: 60, MismatchAction: host}, func(w *world) {
			p := w.join(netclock.Config{TickRate: 30, MismatchAction: client}, rtt(80*ms))
			p.OnTick(func(s netclock.Step) { want(w, "delta", s.Delta, p.Rate().TickLength()) })
			w.play(2 * time.Second)
			check(w, p)
		})
	}
	mismatch(netclock.MismatchAdjust, netclock.MismatchAdjust, func(w *world, p *player) {
		want(w, "rate", p.Rate(), 60)
		want(w, "physics factor", p.Physics(), 1)
		w.wantInStep(p)
	})
	mismatch(netclock.MismatchWarn, netclock.MismatchWarn, func(w *world, p *player) {
		wantNear(w, "tick", p.Tick(), 60, 1)
		remote, _ := p.Synchronizer().RemoteTick()
		wantNear(w, "remote tick", remote, 120, 1)
		want(w, "client's warnings", strings.Count(p.log.String(), "theirs=60 ours=30"), 1)
		want(w, "host's warnings", strings.Count(w.host.log.String(), "theirs=30 ours=60"), 1)
	})
	mismatch(netclock.MismatchSignal, netclock.MismatchSignal, func(w *world, p *player) {
		w.wantEvents(p, "joined initial mismatch synced start")
		w.wantEvents(w.host, "synced start joined mismatch client")
	})
	refused := func(w *world, p *player) {
		if len(p.errors) != 1 || !errors.Is(p.errors[0], netclock.ErrTickRate) || len(p.ticks) > 0 ||
			!strings.Contains(p.errors[0].Error(), "60 on the host, 30 on the client") {
			w.Errorf("%d ticks, errors %v", len(p.ticks), p.errors)
		}
		w.wantEvents(w.host, "synced start joined left")
	}
	mismatch(netclock.MismatchDisconnect, netclock.MismatchAdjust, refused)
	mismatch(netclock.MismatchAdjust, netclock.MismatchDisconnect, refused)
}

// A stutter loses the first three datagrams that it is given, and sends the rest twice.
type stutter struct {
	netclock.Conn
	lose chan struct{}
}

func stuttering(conn netclock.Conn) stutter { return stutter{conn, make(chan struct{}, 3)} }

func (s stutter) SendDatagram(to netclock.PeerID, channel netclock.Channel, data []byte) error {
	select {
	case s.lose <- struct{}{}:
		return nil
	default:
		return errors.Join(s.Conn.SendDatagram(to, channel, data), s.Conn.SendDatagram(to, channel, data))
	}
}

func TestAClientIsAnnouncedOnce(t *testing.T) {
	inWorld(t, netclock.Config{}, func(w *world) {
		w.host.Stop()
		must(w, w.host.Start(stuttering(w.link)))
		client := w.add(netclock.Config{}, stuttering(w.link.Connect(netsim.NewPath(rtt(80*ms), 1))))
		synced := func() bool {
			synced, err := w.host.Host().ClientSynced(client.conn.ID())
			must(w, err)
			return synced
		}
		w.play(100 * ms)
		want(w, "at first", synced(), false)
		w.play(5 * time.Second)
		want(w, "in play", synced(), true)
		_, err := client.Host().ClientSynced(netclock.HostID)
		want(w, "asked of a client", errors.Is(err, netclock.ErrNotHost), true)
		must(w, client.conn.Close())
		w.play(time.Second)
		want(w, "after it left", synced(), false)
		w.wantEvents(w.host, "synced start joined client left")
		w.wantEvents(client, "joined initial synced start left disconnected")
	})
}

func TestAClientWaitsForItsHostsClock(t *testing.T) {
	inWorld(t, netclock.Config{}, func(w *world) {
		w.host.Stop()
		client := w.join(netclock.Config{}, rtt(80*ms))
		w.play(time.Minute)
		w.wantEvents(client, "joined")
		must(w, w.host.Start(w.link))
		w.play(time.Second)
		w.wantEvents(client, "initial synced start")
		w.wantInStep(client)
	})
}

func TestEveryClientFollowsIntoEachMatch(t *testing.T) {
	inWorld(t, netclock.Config{StartInLobby: true}, func(w *world) {
		steady, deaf := w.join(netclock.Config{}, rtt(80*ms)), w.join(netclock.Config{}, rtt(80*ms))
		w.play(time.Second)
		for _, p := range []*player{steady, deaf} {
			w.wantEvents(p, "joined initial synced")
			want(w, "ticking in the lobby", p.InMatch() || len(p.ticks) > 0, false)
		}
		must(w, w.host.Host().StartMatch(0))
		w.play(5 * time.Second)
		deaf.path.Cut(3 * time.Second)
		must(w, w.host.Host().EndMatch())
		w.play(3 * time.Second)
		want(w, "ticking between matches", steady.InMatch(), false)
		steady.ticks = nil
		must(w, w.host.Host().StartMatch(0))
		w.play(150 * ms)
		want(w, "first tick", steady.ticks[0], 1)
		for _, p := range []*player{steady, deaf} {
			w.wantInStep(p)
			w.wantEvents(p, "start end start")
			want(w, "jumps", len(p.jumps), 0)
		}
	})
}

func TestMessagesComeBetweenJoinedAndLeftAndBeforeTheTicks(t *testing.T) {
	inWorld(t, netclock.Config{}, func(w *world) {
		w.play(ms)
		w.host.events = nil
		w.host.OnMessage(func(m netclock.Message) { w.host.events = append(w.host.events, string(m.Data)) })
		w.host.OnBeforeLoop(func() { w.host.events = append(w.host.events, "ticks") })
		conn := w.link.Connect(nil)
		time.Sleep(50 * ms)
		must(w, errors.Join(conn.SendReliable(netclock.HostID, []byte("one")), conn.SendReliable(netclock.HostID, []byte("two")), conn.Close()))
		time.Sleep(ms)
		w.host.frame()
		w.wantEvents(w.host, "joined one two left ticks")
	})
}

func TestEachEventSaysWhomAndWhatItIsAbout(t *testing.T) {
	config := netclock.Config{TickRate: 60, MismatchAction: netclock.MismatchSignal}
	inWorld(t, config, func(w *world) {
		w.join(config, rtt(80*ms))
		w.play(time.Second)
		config.TickRate = 20
		client := w.join(config, rtt(80*ms))
		var synced []netclock.PeerID
		var hosts, clients netclock.Mismatch
		var start netclock.MatchStart
		w.host.OnClientSynced(func(peer netclock.PeerID) { synced = append(synced, peer) })
		w.host.OnTickRateMismatch(func(m netclock.Mismatch) { hosts = m })
		client.OnTickRateMismatch(func(m netclock.Mismatch) { clients = m })
		client.OnMatchStarted(func(s netclock.MatchStart) { start = s })
		w.each = func() {
			known, _ := w.host.Host().ClientSynced(3)
			want(w, "ClientSynced agrees with its event", known, len(synced) > 0)
		}
		w.play(time.Second)
		want(w, "the synced client", synced[0], client.conn.ID())
		want(w, "the host's mismatch", hosts, netclock.Mismatch{Peer: 3, Rate: 20})
		want(w, "the client's mismatch", clients, netclock.Mismatch{Peer: netclock.HostID, Rate: 60})
		want(w, "the match's start", start, netclock.MatchStart{Match: w.host.Match(), Tick: client.ticks[0]})
		want(w, "who hosts", [2]bool{w.host.IsHost(), client.IsHost()}, [2]bool{true, false})
	})
}

func TestAnOutageThatTheLinkSurvivesIsNoSecondJoin(t *testing.T) {
	inWorld(t, netclock.Config{}, func(w *world) {
		client := w.join(netclock.Config{}, rtt(60*ms))
		synced := func() bool {
			synced, _ := w.host.Host().ClientSynced(client.conn.ID())
			return synced
		}
		w.play(time.Second)
		client.path.Cut(12 * time.Second)
		w.play(11 * time.Second)
		want(w, "synced while silent", synced(), false)
		w.play(3 * time.Second)
		want(w, "synced afterwards", synced(), true)
		w.wantEvents(w.host, "synced start joined client")
		w.wantEvents(client, "joined initial synced start disconnected synced")
	})
}
