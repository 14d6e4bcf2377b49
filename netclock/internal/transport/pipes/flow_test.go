package pipes

import (
	"encoding/binary"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
)

const ms = time.Millisecond

// play sends perFrame full datagrams 60 times a second, and returns the sorted ages of those
// that arrive in the last 10 s of 15.
func play(t *testing.T, from, to peers.Conn, perFrame int) (ages []time.Duration) {
	start := time.Now()
	data := make([]byte, netclock.MaxDatagramSize)
	for step := range 15_000 {
		for i := 0; step*60%1000 < 60 && i < perFrame; i++ {
			binary.BigEndian.PutUint64(data, uint64(time.Since(start)))
			linktest.Must(t, from.Send(to.ID(), data))
		}
		time.Sleep(ms)
		for event, ok := to.Poll(); ok; event, ok = to.Poll() {
			if step >= 5000 && event.Kind == netclock.PeerMessage && !event.Reliable {
				ages = append(ages, time.Since(start)-time.Duration(binary.BigEndian.Uint64(event.Data)))
			}
		}
	}
	if len(ages) == 0 {
		t.Fatal("nothing arrived")
	}
	slices.Sort(ages)
	return ages
}

func TestMessagesStayFreshOnAPipeThatCannotCarryThemAll(t *testing.T) {
	for _, r := range []route{{20 * ms, 50_000, 0}, {75 * ms, 50_000, 0}, {125 * ms, 200_000, 0}, {20 * ms, 200_000, 0}} {
		t.Run(fmt.Sprint(r.delay, ",", r.rate), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				host, client := join(t, r, nil)
				ages := play(t, host, client, 4)
				late := ages[len(ages)*99/100] - r.delay
				carried := len(ages) * netclock.MaxDatagramSize / 10
				flow, err := host.Flow(client.ID())
				linktest.Must(t, err)
				t.Logf("late by %v at the median and %v at p99; %d B/s; %+v", ages[len(ages)/2]-r.delay, late, carried, flow)
				if late > 200*ms || carried < r.rate*85/100 {
					t.Errorf("late by %v at p99, with %d of %d bytes a second", late, carried, r.rate)
				}
				if flow.Dropped == 0 || flow.Capacity < r.rate*2/3 || flow.Capacity > r.rate*3/2 {
					t.Errorf("the flow is %+v on a link of %d bytes a second", flow, r.rate)
				}
			})
		})
	}
}

func TestABurstArrivesWholeAfterAQuietTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host, client := join(t, route{delay: 100 * ms}, nil)
		time.Sleep(time.Minute) // six timeouts, so this also shows the keep-alive
		for range 12 {
			linktest.Must(t, host.Send(client.ID(), make([]byte, netclock.MaxDatagramSize)))
		}
		for range 12 {
			linktest.Next(t, client, netclock.PeerMessage)
		}
	})
}

func TestLostDatagramsDoNotFillTheWindow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host, client := join(t, route{delay: 20 * ms}, &route{delay: 20 * ms, loss: 0.5})
		if arrived := len(play(t, host, client, 4)); arrived < 800 {
			t.Errorf("%d of 2400 arrived, with half of them lost", arrived)
		}
	})
}

func TestALargeMessageOrATransferHoldsUpNoPing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := route{delay: 50 * ms, rate: 200_000}
		host, client := join(t, r, nil)
		pings := make(chan time.Time, 1)
		_, err := client.Attach(func(netclock.PeerID, netclock.Channel, []byte) { pings <- time.Now() })
		linktest.Must(t, err)
		linktest.Must(t, host.SendReliable(client.ID(), make([]byte, 1<<20)))
		transfer, err := host.Transfer(client.ID(), make([]byte, 1<<20))
		linktest.Must(t, err)
		for start := time.Now(); time.Since(start) < 14*time.Second; time.Sleep(250 * ms) {
			sent := time.Now()
			linktest.Must(t, host.SendDatagram(client.ID(), netclock.ClockChannel, nil))
			if late := (<-pings).Sub(sent) - r.delay; late > 100*ms {
				t.Errorf("a ping at %v was %v late", sent.Sub(start), late)
			}
		}
		if arrived, total := transfer.Progress(); arrived != total {
			t.Errorf("%d of %d bytes arrived", arrived, total)
		}
	})
}

func TestTheWindowRecoversWhenTheRouteGetsLonger(t *testing.T) {
	w := window{size: firstWindow}
	now := time.Unix(0, 0)
	round := func(trip time.Duration) {
		var last uint32
		for sent := 0; w.inFlight() < w.size && sent < 1<<20; sent++ {
			last = w.send(now, 1100, true)
		}
		now = now.Add(trip)
		w.acknowledge(now, last)
	}
	round(20 * ms)
	for range 50 {
		round(200 * ms)
	}
	if w.size < firstWindow {
		t.Errorf("the window is %d bytes on a path with no queue", w.size)
	}
}

// A stallingPipe takes only 50 messages a second, as a browser's channel does after a loss.
type stallingPipe struct{ Pipe }

func (p stallingPipe) Send(message []byte) error {
	time.Sleep(20 * ms)
	return p.Pipe.Send(message)
}

func TestMessagesDoNotPileUpBehindAnUnreliablePipeThatBlocks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := route{delay: 50 * ms}
		var near, far Pipes
		near.Reliable, far.Reliable = r.pipes()
		near.Unreliable, far.Unreliable = r.pipes()
		far.Unreliable = stallingPipe{far.Unreliable}
		host, client := joinOn(t, near, far)
		ages := play(t, host, client, 1)
		if late := ages[len(ages)/2] - r.delay; late > 120*ms || len(ages) < 480 {
			t.Errorf("%d have arrived, late by %v at the median", len(ages), late)
		}
	})
}
