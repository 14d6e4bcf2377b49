package mixtest_test

import (
	"errors"
	"fmt"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

func matchesPair(p *peer) {
	inMatch := false
	expect := func(want bool, event string) {
		if inMatch != want {
			p.failf("%s, but by the events the match being on is %t", event, inMatch)
		}
	}
	p.on.stop = append(p.on.stop, func() { inMatch = false })
	p.OnMatchStarted(func(netclock.MatchStart) {
		expect(false, "OnMatchStarted")
		inMatch = true
	})
	p.OnMatchEnded(func() {
		expect(true, "OnMatchEnded")
		inMatch = false
	})
	p.OnBeforeTick(func(netclock.Step) { expect(true, "a tick") })
	p.OnJump(func(netclock.Jump) { expect(true, "a jump") })
	p.loop.OnStep(func(predict.Timing) { expect(true, "a step") })
	p.on.frame = append(p.on.frame, func() { expect(p.InMatch(), "InMatch differs") })
}

// syncsPair checks that OnSynced and OnDisconnected take turns on each link.
func syncsPair(p *peer) {
	last := ""
	see := func(event string) {
		if event == last {
			p.failf("%s twice", event)
		}
		last = event
	}
	forget := func() { last = "" }
	p.on.stop = append(p.on.stop, forget)
	p.on.handover = append(p.on.handover, forget)
	p.OnSynced(func() { see("OnSynced") })
	p.OnDisconnected(func(err error) {
		p.notef("  disconnected: %v", err)
		if errors.Is(err, netclock.ErrGaveUp) {
			forget()
		}
		see("OnDisconnected")
	})
	p.on.frame = append(p.on.frame, func() {
		if !p.IsHost() && p.Synced() != (last == "OnSynced") {
			p.failf("Synced is %t after the event %q", p.Synced(), last)
		}
	})
}

// peersPair checks that all news of a peer comes between its joined and left events,
// and that OnClientSynced comes once for each Start of a connected client.
func peersPair(p *peer) {
	joined := map[netclock.PeerID][]time.Time{} // with the times of its OnClientSynced events
	expect := func(id netclock.PeerID, want bool, event string) {
		_, isJoined := joined[id]
		if isJoined != want {
			p.failf("%s for ID %d, whose being joined is %t", event, id, isJoined)
		}
	}
	forget := func() { clear(joined) }
	p.on.stop = append(p.on.stop, forget)
	p.on.handover = append(p.on.handover, forget)
	p.OnPeerJoined(func(id netclock.PeerID) {
		expect(id, false, "OnPeerJoined")
		joined[id] = nil
	})
	p.OnPeerLeft(func(d netclock.Departure) {
		expect(d.Peer, true, "OnPeerLeft")
		delete(joined, d.Peer)
	})
	p.OnMessage(func(m netclock.Message) { expect(m.From, true, "OnMessage") })
	p.OnClientSynced(func(id netclock.PeerID) {
		expect(id, true, "OnClientSynced")
		joined[id] = append(joined[id], time.Now())
		client := p.client(id)
		if client != nil && len(joined[id]) > client.starts {
			p.failf("OnClientSynced %d times for %d starts of peer %d", len(joined[id]), client.starts, client.number)
		}
	})
	p.on.settled = append(p.on.settled, func() error {
		for _, client := range p.world.peers {
			if !isHost(p) || client == p {
				continue
			}
			times := joined[client.conn.ID()]
			synced, _ := p.Host().ClientSynced(client.conn.ID())
			if !synced || len(times) == 0 || times[len(times)-1].Before(client.started) {
				return fmt.Errorf("peer %d: ClientSynced is %t, or OnClientSynced has not come since its Start", client.number, synced)
			}
		}
		return nil
	})
}

func nobodyIsOverTheLimit(p *peer) {
	check := func(err error) {
		if errors.Is(err, netclock.ErrLimit) {
			p.failf("an honest client was dropped: %v", err)
		}
	}
	p.OnPeerLeft(func(d netclock.Departure) { check(d.Err) })
	p.OnDisconnected(check)
}
