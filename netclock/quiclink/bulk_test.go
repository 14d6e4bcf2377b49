package quiclink_test

import (
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

func TestABulkStreamDoesNotMoveTheClock(t *testing.T) {
	for _, upload := range []bool{false, true} {
		inWorld(t, quiclink.Options{}, func(w *world) {
			conn, _ := w.join(netsim.Symmetric(netsim.Direction{
				Delay: 40 * time.Millisecond, Jitter: 100 * time.Microsecond, Bandwidth: 2e6, Queue: 100 * time.Millisecond,
			}))
			var crystal netsim.Clock
			crystal.SetDrift(50e-6)
			host, client := linktest.Start(w, netclock.Config{}, w.host), linktest.Start(w, netclock.Config{Now: crystal.Now}, conn)
			linktest.Play(15*time.Second, nil, host, client)

			sender, receiver := netclock.Conn(w.host), client
			if upload {
				sender, receiver = conn, host
			}
			var received int
			var worst, slowest time.Duration
			receiver.OnMessage(func(m netclock.Message) { received += len(m.Data) })
			chunk := make([]byte, 8<<10)
			linktest.Play(time.Minute, func() {
				_ = sender.SendReliable(netclock.Everyone, chunk) // twice what the link takes, so its queue may be full
				worst, slowest = max(worst, (client.TimeIn(0)-host.TimeIn(0)).Abs()), max(slowest, client.Stats().RTT)
			}, host, client)
			// The link keeps its queue short, so a round trip of 100 ms already shows that the stream filled it.
			if worst >= 5*time.Millisecond || received < 12e6 || slowest < 100*time.Millisecond {
				w.Errorf("upload %v: off by %v, with %d bytes through and round trips of %v", upload, worst, received, slowest)
			}
		})
	}
}
