package conformance

import (
	"errors"
	"sync/atomic"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
)

func aSlowReaderPushesBack(w *world) {
	// Each end queues 4 MiB, and the transport may hold a little more.
	const size, mostHeld = 256 << 10, 12 << 20
	w.listen(Options{})
	client := w.join(Options{})

	sent := 0
	lastTaken := time.Now()
	linktest.Until(w, "the sender to be held up", func() bool {
		err := client.SendReliable(netclock.HostID, noise(sent, size))
		if errors.Is(err, netclock.ErrQueueFull) {
			time.Sleep(20 * time.Millisecond)
			return time.Since(lastTaken) > 300*time.Millisecond
		}
		linktest.Must(w, err)
		sent++
		lastTaken = time.Now()
		if sent*size > mostHeld {
			w.Fatalf("the link holds %d bytes that the host has not polled", sent*size)
		}
		return false
	})

	var pinged atomic.Bool
	detach, err := w.host.Attach(func(netclock.PeerID, netclock.Channel, []byte) { pinged.Store(true) })
	linktest.Must(w, err)
	defer detach()
	linktest.Until(w, "a ping to pass the unread messages", func() bool {
		linktest.Must(w, client.SendDatagram(netclock.HostID, netclock.ClockChannel, []byte("ping")))
		time.Sleep(20 * time.Millisecond) // within the host's rate
		return pinged.Load()
	})

	w.next(w.host, netclock.PeerJoined, client.ID()) // Attach announces it anew
	for i := range sent {
		w.wantReliable(w.host, client.ID(), noise(i, size))
	}
}

func aFloodEndsOnlyItsOwnConnection(w *world) {
	w.needOptions()
	w.listen(Options{Limits: netclock.Limits{MessageRate: 200}})
	flooder, other := w.join(Options{}), w.join(Options{})
	id := flooder.ID()
	linktest.Until(w, "the flood to be stopped", func() bool {
		for range 20 {
			if flooder.Send(netclock.HostID, []byte("flood")) != nil {
				return true
			}
		}
		return false
	})
	w.wantLeft(flooder, netclock.HostID, netclock.ErrLimit, "")

	held := 0
	linktest.Until(w, "the flooder's left event", func() bool {
		for event, ok := w.host.Poll(); ok; event, ok = w.host.Poll() {
			if event.Kind == netclock.PeerLeft && event.Peer == id {
				w.wantError("the flooder's left event", event.Err, netclock.ErrLimit)
				return true
			}
			held++
		}
		return false
	})
	if held > 256 {
		w.Errorf("the host held %d of the flood's messages, want at most 256", held)
	}
	w.wantWorking(other)
}
