package quiclink_test

import (
	"encoding/binary"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

func numbered(n, size int) []byte {
	return binary.BigEndian.AppendUint32(make([]byte, size), uint32(n))
}
func numberOf(data []byte) int { return int(binary.BigEndian.Uint32(data[len(data)-4:])) }

func expectInOrder(w *world, link netclock.Link, from, to int) {
	w.Helper()
	for want := from; want < to; want++ {
		if got := numberOf(linktest.Next(w, link, netclock.PeerMessage).Data); got != want {
			w.Fatalf("got message %d, want %d", got, want)
		}
	}
}

func TestReliableMessagesArriveInOrderDespiteLoss(t *testing.T) {
	inWorld(t, quiclink.Options{}, func(w *world) {
		lossy := netsim.Symmetric(netsim.Direction{Delay: 20 * time.Millisecond, Jitter: 5 * time.Millisecond, Loss: 0.1, Duplicate: 0.1})
		a, _ := w.join(lossy)
		b, _ := w.join(lossy)
		for n := range 300 {
			linktest.Must(w, w.host.SendReliable(netclock.Everyone, numbered(n, n)))
		}
		linktest.Must(w, w.host.SendReliable(b.ID(), numbered(300, 0)))
		expectInOrder(w, a, 0, 300)
		expectInOrder(w, b, 0, 301)
		if e, ok := a.Poll(); ok {
			w.Errorf("a message for another peer: %v", e)
		}
	})
}

func TestAFullUnreliableQueueDropsItsOldest(t *testing.T) {
	inWorld(t, quiclink.Options{}, func(w *world) {
		quiet, _ := w.join(rtt80)
		loud, _ := w.join(rtt80)
		linktest.Must(w, quiet.Send(netclock.HostID, numbered(9999, 0)))
		for n := range 1000 {
			time.Sleep(10 * time.Millisecond)
			linktest.Must(w, loud.Send(netclock.HostID, numbered(n, 0)))
		}
		time.Sleep(time.Second)
		expectInOrder(w, w.host, 9999, 10000)
		expectInOrder(w, w.host, 1000-256, 1000)
	})
}

func TestAGameThatStopsReadingPushesBackAndLosesNothing(t *testing.T) {
	inWorld(t, quiclink.Options{}, func(w *world) {
		client, _ := w.join(netsim.Symmetric(netsim.Direction{Delay: time.Millisecond}))
		sent := 0
		for ; ; sent++ {
			err := client.SendReliable(netclock.HostID, numbered(sent, 256<<10))
			if errors.Is(err, netclock.ErrQueueFull) {
				break
			}
			if err != nil || sent > 40 { // both queues and QUIC's window hold 9 MiB
				w.Fatalf("after %d messages: %v", sent, err)
			}
			time.Sleep(time.Second)
		}
		expectInOrder(w, w.host, 0, sent)
		linktest.Must(w, client.SendReliable(netclock.HostID, nil))
	})
}

func TestCloseDeliversWhatIsQueuedOrSaysSo(t *testing.T) {
	inWorld(t, quiclink.Options{}, func(w *world) {
		client, _ := w.join(rtt80)
		for n := range 20 {
			linktest.Must(w, client.SendReliable(netclock.HostID, numbered(n, 2000)))
		}
		linktest.Must(w, client.Close())
		expectInOrder(w, w.host, 0, 20)
		if left := linktest.Next(w, w.host, netclock.PeerLeft); !errors.Is(left.Err, netclock.ErrClosed) {
			w.Errorf("left with %v", left.Err)
		}

		cutOff, path := w.join(rtt80)
		if cutOff.ID() == client.ID() {
			w.Error("a peer ID was reused")
		}
		path.Cut(time.Hour)
		linktest.Must(w, cutOff.SendReliable(netclock.HostID, []byte("lost")))
		start := time.Now()
		if err := cutOff.Close(); !errors.Is(err, netclock.ErrUndelivered) || time.Since(start) > time.Second {
			w.Errorf("Close took %v and returned %v", time.Since(start), err)
		}
		if left := linktest.Next(w, w.host, netclock.PeerLeft); !errors.Is(left.Err, netclock.ErrTimeout) {
			w.Errorf("left with %v", left.Err)
		}
	})
}

func TestARemovedClientIsToldWhyInPlainText(t *testing.T) {
	inWorld(t, quiclink.Options{}, func(w *world) {
		client, _ := w.join(rtt80)
		w.host.Disconnect(client.ID(), errors.New("idle\x1b[2J\nfor long"+strings.Repeat("!", 9999)))
		err := linktest.Next(w, client, netclock.PeerLeft).Err
		if !errors.Is(err, netclock.ErrRemoved) || !strings.HasPrefix(err.Error(), "removed by the host: idle [2J for long") || len(err.Error()) > 300 {
			w.Errorf("got %q", err)
		}
		linktest.Next(w, w.host, netclock.PeerLeft)
	})
}

func TestSendsThatCannotWorkFail(t *testing.T) {
	inWorld(t, quiclink.Options{}, func(w *world) {
		client, _ := w.join(rtt80)
		check := func(err, want error) {
			w.Helper()
			if !errors.Is(err, want) {
				w.Errorf("got %v, want %v", err, want)
			}
		}
		check(client.Send(netclock.HostID, make([]byte, netclock.MaxDatagramSize+1)), netclock.ErrTooLarge)
		check(client.SendReliable(netclock.HostID, make([]byte, netclock.MaxReliableSize+1)), netclock.ErrTooLarge)
		check(w.host.Send(99, nil), netclock.ErrNoPeer)
		check(client.Close(), nil)
		check(client.Close(), nil)
		check(client.Send(netclock.HostID, nil), netclock.ErrClosed)
	})
}

func TestEachStartAnnouncesThePeersAlreadyThere(t *testing.T) {
	inWorld(t, quiclink.Options{}, func(w *world) {
		client, _ := w.join(rtt80)
		clock := linktest.Start(w, netclock.Config{}, w.host)
		var joined []netclock.PeerID
		clock.OnPeerJoined(func(peer netclock.PeerID) { joined = append(joined, peer) })
		clock.Advance()
		clock.Stop()
		linktest.Must(w, clock.Start(w.host))
		clock.Advance()
		if len(joined) != 2 || joined[1] != client.ID() {
			w.Errorf("joined: %v", joined)
		}
	})
}

func TestMoreDatagramsThanTheLinkCarriesNeitherStopTheStreamNorGrowOld(t *testing.T) {
	for _, sizes := range [][]int{{1100}, {1100, 1100}, {550, 550}, {1000}} {
		inWorld(t, quiclink.Options{}, func(w *world) {
			host, p, start := linktest.Start(w, netclock.Config{}, w.host), w.play(quiclink.Options{}), time.Now()
			linktest.Play(time.Second, nil, host, p.Clock) // a new route between the first ping and its pong would look lopsided
			p.path.Set(netsim.Symmetric(netsim.Direction{Delay: 75 * time.Millisecond, Loss: 0.05}))
			now := func() int { return int(time.Since(start).Milliseconds()) }
			count, oldest := map[bool]int{}, map[bool]int{} // by Reliable
			p.OnMessage(func(m netclock.Message) {
				count[m.Reliable]++
				oldest[m.Reliable] = max(oldest[m.Reliable], now()-numberOf(m.Data))
			})
			for second := range 60 {
				if second < 50 {
					linktest.Must(w, w.host.SendReliable(netclock.Everyone, numbered(now(), 0)))
				}
				linktest.Play(time.Second, func() {
					for _, size := range sizes {
						linktest.Must(w, w.host.Send(netclock.Everyone, numbered(now(), size-4)))
					}
				}, host, p.Clock)
			}
			w.Log(sizes, count, oldest)
			if w.wantInStep(p, host, 0, 0); count[true] != 50 || oldest[true] > 5000 || count[false] < 1500 || oldest[false] > 2500 {
				w.Errorf("%v a frame; by Reliable, messages %v and the oldest in ms %v", sizes, count, oldest)
			}
		})
	}
}

func TestWhenBothEndsLeaveAtOnceCloseKnowsWhatArrived(t *testing.T) {
	for wait, want := range map[time.Duration]error{time.Second: nil, 0: netclock.ErrUndelivered} {
		for _, ahead := range []int{0, netclock.MaxReliableSize} { // of the host's bye, which then never arrives
			inWorld(t, quiclink.Options{}, func(w *world) {
				client, _ := w.join(rtt80)
				linktest.Must(w, client.SendReliable(netclock.HostID, []byte("last words")))
				time.Sleep(wait)
				linktest.Must(w, w.host.SendReliable(client.ID(), make([]byte, ahead)))
				w.host.Disconnect(client.ID(), nil)
				if err := client.Close(); !errors.Is(err, want) {
					w.Errorf("%v after the message, %d bytes ahead: got %v, want %v", wait, ahead, err, want)
				}
			})
		}
	}
}
