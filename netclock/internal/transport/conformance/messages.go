package conformance

import (
	"bytes"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
)

func reliableMessagesArriveInOrder(w *world) {
	sizes := []int{1, 0, 1100, 4091, 16 << 10, netclock.MaxReliableSize}
	for size := range 200 {
		sizes = append(sizes, size)
	}
	w.listen(Options{})
	w.bothWays(w.join(Options{}), func(from, to netclock.Conn) {
		for i, size := range sizes {
			data := noise(i, size)
			linktest.Must(w, from.SendReliable(to.ID(), data))
			clear(data) // the link must have made a copy
		}
		for i, size := range sizes {
			w.wantReliable(to, from.ID(), noise(i, size))
		}
	})
}

func unreliableMessagesArriveWhole(w *world) {
	w.listen(Options{})
	w.bothWays(w.join(Options{}), func(from, to netclock.Conn) {
		sent := map[string]bool{}
		for i, size := range []int{0, 1, netclock.MaxDatagramSize} {
			want := noise(i, size)
			sent[string(want)] = true
			linktest.Until(w, "an unreliable message", func() (arrived bool) {
				linktest.Must(w, from.Send(to.ID(), want))
				for event, ok := to.Poll(); ok; event, ok = to.Poll() {
					if event.Kind != netclock.PeerMessage || event.Peer != from.ID() || event.Reliable || !sent[string(event.Data)] {
						w.Fatalf("got %+v, which is no unreliable message that was sent", event)
					}
					arrived = arrived || bytes.Equal(event.Data, want)
				}
				return arrived
			})
		}
	})
}

func badSendsFail(w *world) {
	const nobody = 1 << 30
	w.listen(Options{})
	client := w.join(Options{})
	w.bothWays(client, func(from, to netclock.Conn) {
		w.wantError("a large Send", from.Send(to.ID(), make([]byte, netclock.MaxDatagramSize+1)), netclock.ErrTooLarge)
		w.wantError("a large SendReliable", from.SendReliable(to.ID(), make([]byte, netclock.MaxReliableSize+1)), netclock.ErrTooLarge)
		w.wantError("Send to nobody", from.Send(nobody, nil), netclock.ErrNoPeer)
		w.wantError("SendReliable to nobody", from.SendReliable(nobody, nil), netclock.ErrNoPeer)
	})
	w.wantWorking(client)
}

func aBroadcastReachesEveryClient(w *world) {
	w.listen(Options{})
	first, second := w.join(Options{}), w.join(Options{})
	linktest.Must(w, w.host.SendReliable(first.ID(), []byte("private")))
	linktest.Must(w, w.host.SendReliable(netclock.Everyone, []byte("public")))
	w.wantReliable(first, netclock.HostID, []byte("private"))
	w.wantReliable(first, netclock.HostID, []byte("public"))
	w.wantReliable(second, netclock.HostID, []byte("public"))
}

func theClockSyncs(w *world) {
	w.listen(Options{})
	host := linktest.Start(w, netclock.Config{}, w.host)
	time.Sleep(200 * time.Millisecond) // so that a client that counted from its own start would be wrong
	client := linktest.Start(w, netclock.Config{}, w.connect(Options{}))
	linktest.Until(w, "the client to tick within 50 ms of its host", func() bool {
		host.Advance()
		client.Advance()
		return client.Synced() && client.Tick() > 0 && (host.Time()-client.Time()).Abs() < 50*time.Millisecond
	})
	_, err := w.host.Attach(func(netclock.PeerID, netclock.Channel, []byte) {})
	w.wantError("a second Attach", err, netclock.ErrLinkInUse)
}

func aTransferArrivesWhole(w *world) {
	level := noise(1, netclock.MaxReliableSize+1)
	w.listen(Options{})
	w.bothWays(w.join(Options{}), func(from, to netclock.Conn) {
		sender, ok := from.(netclock.Transferrer)
		if !ok {
			w.Skip("the Conn is no Transferrer")
		}
		transfer, err := sender.Transfer(to.ID(), level)
		linktest.Must(w, err)
		if !w.wantReliable(to, from.ID(), level).Transfer {
			w.Error("the message is not marked as a transfer")
		}
		linktest.Until(w, "the transfer to be done", func() bool { return isClosed(transfer.Done()) })
		linktest.Must(w, transfer.Err())
		if arrived, total := transfer.Progress(); arrived != len(level) || total != len(level) {
			w.Errorf("its progress is %d of %d, want all of %d", arrived, total, len(level))
		}
	})
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

func flowCountsEveryMessage(w *world) {
	const count = 500 // more than a queue holds
	w.listen(Options{})
	w.bothWays(w.join(Options{}), func(from, to netclock.Conn) {
		reporter, ok := from.(netclock.FlowReporter)
		if !ok {
			w.Skip("the Conn is no FlowReporter")
		}
		for range count {
			linktest.Must(w, from.Send(to.ID(), make([]byte, 1000)))
		}
		var flow netclock.Flow
		linktest.Until(w, "the queue to empty", func() bool {
			var err error
			flow, err = reporter.Flow(to.ID())
			linktest.Must(w, err)
			return flow.Waiting == 0
		})
		if flow.Sent+flow.Dropped != count {
			w.Errorf("%d sent and %d dropped, of %d", flow.Sent, flow.Dropped, count)
		}
	})
}
