package conformance

import (
	"errors"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
)

func eachClientGetsANewID(w *world) {
	w.listen(Options{})
	if id := w.host.ID(); id != netclock.HostID {
		w.Fatalf("the host's ID is %d", id)
	}
	taken := map[netclock.PeerID]bool{netclock.NoPeer: true, netclock.HostID: true, netclock.Everyone: true}
	for range 3 {
		client := w.join(Options{})
		id := client.ID()
		if taken[id] {
			w.Fatalf("a client got the ID %d, which is not new", id)
		}
		taken[id] = true
		linktest.Must(w, client.Close())
		w.wantLeft(w.host, id, netclock.ErrClosed, "")
	}
}

func theHostDecidesWhoJoins(w *world) {
	w.needOptions()
	password := noise(1, netclock.MaxJoinDataSize)
	w.listen(Options{Admit: func(request netclock.JoinRequest) error {
		if string(request.Data) != string(password) {
			return errors.New("wrong password")
		}
		return nil
	}})
	stranger := w.connect(Options{JoinData: []byte("a guess")})
	w.wantLeft(stranger, netclock.HostID, netclock.ErrRefused, "wrong password")
	w.join(Options{JoinData: password}) // the host's first event, so it has not announced the stranger
}

func aFullHostRefuses(w *world) {
	w.needOptions()
	w.listen(Options{Limits: netclock.Limits{MaxPeers: 1}})
	first := w.join(Options{})
	w.wantLeft(w.connect(Options{}), netclock.HostID, netclock.ErrRefused, "full")
	w.wantWorking(first)
}

func closeDeliversWhatIsQueued(w *world) {
	const count, size = 50, 500
	w.listen(Options{})
	check := func(from, to netclock.Conn) {
		fromID, toID := from.ID(), to.ID()
		for i := range count {
			linktest.Must(w, from.SendReliable(toID, noise(i, size)))
		}
		linktest.Must(w, from.Close())
		for i := range count {
			w.wantReliable(to, fromID, noise(i, size))
		}
		w.wantLeft(to, fromID, netclock.ErrClosed, "")
		w.wantError("a second Close", from.Close(), nil)
		w.wantError("Send after Close", from.Send(toID, nil), netclock.ErrClosed)
	}
	check(w.join(Options{}), w.host)
	check(w.host, w.join(Options{}))
}

func disconnectTellsWhy(w *world) {
	w.listen(Options{})
	removed, other := w.join(Options{}), w.join(Options{})
	id := removed.ID()
	linktest.Must(w, w.host.SendReliable(id, []byte("last words")))
	w.host.Disconnect(id, errors.New("cheating"))
	w.wantReliable(removed, netclock.HostID, []byte("last words"))
	w.wantLeft(removed, netclock.HostID, netclock.ErrRemoved, "cheating")
	w.wantLeft(w.host, id, netclock.ErrRemoved, "cheating")
	w.wantError("sending to a peer that has left", w.host.SendReliable(id, nil), netclock.ErrNoPeer)
	w.wantWorking(other)
}

func aClientKeepsItsIDThroughAnOutage(w *world) {
	w.needOptions()
	w.listen(Options{Timeout: time.Second})
	if w.network.SetDown == nil {
		w.Skip("the network has no SetDown")
	}
	client := w.join(Options{Timeout: time.Second, Reconnect: time.Minute})
	id := client.ID()
	w.network.SetDown(true)
	w.wantLeft(client, netclock.HostID, netclock.ErrTimeout, "")
	w.wantLeft(w.host, id, netclock.ErrTimeout, "")
	w.network.SetDown(false)
	w.wantJoined(client)
	if client.ID() != id {
		w.Fatalf("the client came back as %d, want %d", client.ID(), id)
	}
	w.wantWorking(client)
}
