package quiclink_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

const ms = time.Millisecond

// drain polls a link every millisecond for d, and calls send 60 times a second.
func drain(link netclock.Link, d time.Duration, send func(), receive func(netclock.LinkEvent)) {
	for n := range int(d / ms) {
		if n*60/1000 != (n+1)*60/1000 {
			send()
		}
		time.Sleep(ms)
		for e, ok := link.Poll(); ok; e, ok = link.Poll() {
			receive(e)
		}
	}
}

func millisSince(start time.Time) int { return int(time.Since(start).Milliseconds()) }

func TestMessagesStayFreshOnALinkThatCannotCarryThemAll(t *testing.T) {
	inWorld(t, quiclink.Options{}, func(w *world) {
		client, _ := w.join(netsim.Symmetric(netsim.Direction{Delay: 75 * ms, Loss: 0.05}))
		var ages []int
		start, sent := time.Now(), uint64(0)
		drain(client, time.Minute, func() {
			linktest.Must(w, w.host.Send(client.ID(), numbered(millisSince(start), 1096)))
			sent++
		}, func(e netclock.LinkEvent) { ages = append(ages, millisSince(start)-numberOf(e.Data)-75) })
		slices.Sort(ages)
		if median, p99 := ages[len(ages)/2], ages[len(ages)*99/100]; median > 50 || p99 > 200 || len(ages) < 2000 {
			w.Errorf("%d messages, late by %d ms at the median and %d at p99", len(ages), median, p99)
		}
		time.Sleep(time.Second)
		flow, err := w.host.Flow(client.ID())
		if err != nil || flow.Sent+flow.Dropped != sent || flow.Dropped == 0 || flow.Waiting != 0 || flow.Capacity < 15_000 || flow.Capacity > 120_000 {
			w.Errorf("of %d messages: %+v, %v", sent, flow, err)
		}
		if _, err := w.host.Flow(netclock.Everyone); !errors.Is(err, netclock.ErrNoPeer) {
			w.Errorf("of everyone: %v", err)
		}
	})
}

func TestABurstThatTheLinkCanCarryArrivesWhole(t *testing.T) {
	for _, profile := range []netsim.Profile{rtt80, netsim.Symmetric(netsim.Direction{Delay: 15 * ms, Loss: 0.01})} {
		inWorld(t, quiclink.Options{}, func(w *world) {
			client, _ := w.join(profile)
			frames := 0
			drain(w.host, time.Minute, func() {
				frames++
				linktest.Must(w, client.Send(netclock.HostID, make([]byte, 200)))
				for n := 0; n < 12 && frames%30 == 0; n++ {
					linktest.Must(w, client.Send(netclock.HostID, make([]byte, 1100)))
				}
			}, func(netclock.LinkEvent) {})
			if flow, err := client.Flow(netclock.HostID); err != nil || flow.Dropped != 0 {
				w.Errorf("%+v, %v", flow, err)
			}
		})
	}
}

func level(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // never fails
	return data
}

func TestATransferHoldsUpNoMessage(t *testing.T) {
	for _, direction := range []netsim.Direction{{Delay: 50 * ms, Loss: 0.02}, {Delay: 20 * ms, Bandwidth: 2_000_000, Queue: time.Second}} {
		inWorld(t, quiclink.Options{}, func(w *world) {
			client, _ := w.join(netsim.Symmetric(direction))
			data, start := level(5<<20), time.Now()
			transfer, err := w.host.Transfer(client.ID(), data)
			linktest.Must(w, err)
			var arrived []byte
			ages, seen := map[bool][]int{}, 0
			for frame := 0; arrived == nil && time.Since(start) < 3*time.Minute; {
				drain(client, time.Second, func() {
					frame++
					linktest.Must(w, w.host.Send(client.ID(), numbered(millisSince(start), 100)))
					if frame%6 == 0 {
						linktest.Must(w, w.host.SendReliable(client.ID(), numbered(millisSince(start), 12)))
					}
				}, func(e netclock.LinkEvent) {
					if e.Transfer {
						arrived = e.Data
					} else {
						ages[e.Reliable] = append(ages[e.Reliable], millisSince(start)-numberOf(e.Data)-int(direction.Delay/ms))
					}
				})
				if incoming, ok := client.Incoming(netclock.HostID); ok {
					got, total := incoming.Progress()
					if confirmed, _ := transfer.Progress(); got <= seen || confirmed > got || total != len(data) {
						w.Fatalf("%d of %d have arrived, after %d; %d are confirmed", got, total, seen, confirmed)
					}
					seen = got
				}
			}
			took := time.Since(start)
			<-transfer.Done()
			p99 := func(ages []int) int { return slices.Sorted(slices.Values(ages))[len(ages)*99/100] }
			w.Log(took, p99(ages[false]), p99(ages[true]))
			if !bytes.Equal(arrived, data) || transfer.Err() != nil || seen == 0 || p99(ages[false]) > 100 || p99(ages[true]) > 400 {
				w.Errorf("%d bytes in %v, %v; at p99 datagrams were %d ms late, and messages %d", len(arrived), took, transfer.Err(), p99(ages[false]), p99(ages[true]))
			}
		})
	}
}

func TestEitherEndCanCancelATransferAndTheNextGoesOn(t *testing.T) {
	for _, bySender := range []bool{true, false} {
		inWorld(t, quiclink.Options{}, func(w *world) {
			client, _ := w.join(rtt80)
			var transfers []netclock.Transfer
			for _, size := range []int{4 << 20, 10, 0, 70_000} {
				transfer, err := client.Transfer(netclock.HostID, level(size))
				linktest.Must(w, err)
				transfers = append(transfers, transfer)
			}
			transfers[1].Cancel() // before it has begun
			time.Sleep(200 * ms)
			incoming, _ := w.host.Incoming(client.ID())
			map[bool]netclock.Transfer{true: transfers[0], false: incoming}[bySender].Cancel()
			for _, size := range []int{0, 70_000} {
				if e := linktest.Next(w, w.host, netclock.PeerMessage); !e.Transfer || !bytes.Equal(e.Data, level(size)) {
					w.Errorf("got %d bytes, want %d", len(e.Data), size)
				}
			}
			<-transfers[3].Done()
			for i, transfer := range append(transfers, incoming) {
				if want := []error{netclock.ErrCanceled, netclock.ErrCanceled, nil, nil, netclock.ErrCanceled}[i]; !errors.Is(transfer.Err(), want) {
					w.Errorf("transfer %d: %v, want %v", i, transfer.Err(), want)
				}
			}
		})
	}
}

func TestTransfersThatCannotWorkFail(t *testing.T) {
	inWorld(t, quiclink.Options{Limits: netclock.Limits{MaxTransferSize: 1000}}, func(w *world) {
		client, path := w.join(rtt80)
		if _, err := client.Transfer(netclock.HostID, level(1001)); !errors.Is(err, netclock.ErrTooLarge) {
			w.Errorf("past the host's limit: %v", err)
		}
		transfer, err := w.host.Transfer(client.ID(), make([]byte, netclock.MaxTransferSize))
		linktest.Must(w, err)
		if _, err := w.host.Transfer(client.ID(), level(1)); !errors.Is(err, netclock.ErrQueueFull) {
			w.Errorf("past the queue's limit: %v", err)
		}
		time.Sleep(200 * ms)
		incoming, _ := client.Incoming(netclock.HostID)
		path.Cut(time.Hour)
		for _, end := range []netclock.Transfer{transfer, incoming} {
			if <-end.Done(); !errors.Is(end.Err(), netclock.ErrUndelivered) {
				w.Errorf("on a link that is cut: %v", end.Err())
			}
		}
	})
}

func TestAFirstJoinKeepsTryingAndEndsInOneOfTwoWays(t *testing.T) {
	for down, want := range map[time.Duration]netclock.LinkEventKind{6 * time.Second: netclock.PeerJoined, time.Hour: netclock.PeerLeft} {
		inWorld(t, quiclink.Options{}, func(w *world) {
			path := netsim.NewPath(rtt80, 1)
			path.Cut(down)
			socket := linktest.CloseLater(w, path.Wrap(w.socket()))
			client, err := quiclink.Connect(w.host.JoinString(), &quiclink.Options{PacketConn: socket, Reconnect: time.Minute})
			linktest.Must(w, err)
			linktest.CloseLater(w, client)
			time.Sleep(70 * time.Second)
			first, second := linktest.Next(w, client, netclock.PeerLeft), linktest.Next(w, client, want)
			if !errors.Is(first.Err, netclock.ErrTimeout) || errors.Is(second.Err, netclock.ErrGaveUp) != (want == netclock.PeerLeft) {
				w.Errorf("%v, then %v", first.Err, second.Err)
			}
		})
	}
}
