package quiclink_test

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/quic-go/quic-go"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

func (w *world) wantError(err, kind error, text string) {
	w.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		w.Errorf("got %v, want %v with %q", err, kind, text)
	}
}

func TestTheHostDecidesWhoJoins(t *testing.T) {
	admit := func(r netclock.JoinRequest) error {
		if string(r.Data) != "sesame" || r.Addr == nil {
			return errors.New("wrong password")
		}
		return nil
	}
	inWorld(t, quiclink.Options{Admit: admit, Limits: netclock.Limits{MaxPeers: 1}}, func(w *world) {
		join := func(data string) error {
			_, err := w.dial(netsim.NewPath(rtt80, 1), quiclink.Options{JoinData: []byte(data)})
			return err
		}
		w.wantError(join("guess"), netclock.ErrRefused, "wrong password")
		w.wantError(join(strings.Repeat("x", 1025)), netclock.ErrConfig, "JoinData is 1025")
		if e, ok := w.host.Poll(); ok {
			w.Errorf("the game heard of a refused client: %+v", e)
		}
		linktest.Must(w, join("sesame"))
		w.wantError(join("sesame"), netclock.ErrRefused, "full")
		time.Sleep(time.Second)
		if c := w.host.Counters(); c.Admitted != 1 || c.Refused != 2 || c.Joining != 0 || len(c.Peers) != 1 {
			w.Errorf("%+v", c)
		}
	})
}

func TestAFloodEndsOnlyItsOwnConnection(t *testing.T) {
	for channel, text := range map[netclock.Channel]string{netclock.ClockChannel: "100 pings", netclock.GameChannel: "200 unreliable"} {
		inWorld(t, quiclink.Options{Limits: netclock.Limits{MessageRate: 200}}, func(w *world) {
			host, flooder, other := linktest.Start(w, netclock.Config{}, w.host), w.play(quiclink.Options{}), w.play(quiclink.Options{})
			linktest.Play(2*time.Second, func() {
				for range 20 {
					_ = flooder.conn.SendDatagram(netclock.HostID, channel, []byte{1}) // until it is dropped
				}
			}, host, flooder.Clock, other.Clock)
			w.wantError(errors.Join(flooder.errors...), netclock.ErrLimit, text)
			if w.wantInStep(other, host, 0, 0); w.host.Counters().OverLimit != 1 {
				w.Errorf("%+v", w.host.Counters())
			}
		})
	}
}

func TestReliableMessagesBeyondTheRateWait(t *testing.T) {
	inWorld(t, quiclink.Options{Limits: netclock.Limits{MessageRate: 200}}, func(w *world) {
		conn, _ := w.join(rtt80)
		for range 1000 {
			linktest.Must(w, conn.SendReliable(netclock.HostID, nil))
		}
		time.Sleep(time.Second)
		soon := w.host.Counters().Peers[0].ReliableIn
		if time.Sleep(3 * time.Second); soon > 600 || w.host.Counters().Peers[0].ReliableIn != 1000 {
			w.Errorf("%d in a second, then %+v", soon, w.host.Counters())
		}
	})
}

// stranger connects with bare QUIC, and says nothing.
func (w *world) stranger() (*quic.Conn, error) {
	transport := linktest.CloseLater(w, &quic.Transport{Conn: linktest.CloseLater(w, netsim.NewPath(rtt80, 1).Wrap(w.socket()))})
	return transport.Dial(w.Context(), w.host.Addr(), &tls.Config{InsecureSkipVerify: true, NextProtos: []string{"ebitempo"}}, nil)
}

func TestUnfinishedJoinsAreFewShortAndAskedForTheirAddress(t *testing.T) {
	inWorld(t, quiclink.Options{Limits: netclock.Limits{MaxJoining: 8}}, func(w *world) {
		host, other := linktest.Start(w, netclock.Config{}, w.host), w.play(quiclink.Options{})
		for range 8 {
			_, err := w.stranger()
			linktest.Must(w, err)
		}
		_, err := w.dial(netsim.NewPath(rtt80, 1), quiclink.Options{})
		w.wantError(err, netclock.ErrRefused, "no more connections")
		if c := w.host.Counters(); c.Joining != 8 || c.Retried < 7 {
			w.Errorf("%+v", c)
		}
		linktest.Play(6*time.Second, nil, host, other.Clock)
		w.wantInStep(other, host, 0, 0)
		w.play(quiclink.Options{})
	})
}

func TestAStrangerIsToldWhatIsWrong(t *testing.T) {
	const hello = "\x01\x00\x00\x00\x0c\x02\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"
	for want, says := range map[string]string{
		"2 on the host, 7 on the client": "\x01\x00\x00\x00\x01\x07",
		"malformed greeting":             "\x03\x00\x00\x00\x01x",
		"limit 2048":                     "GET / HTTP/1.1\r\n",
		"limit 1048576":                  hello + "\x03\x7f\x00\x00\x00",
	} {
		inWorld(t, quiclink.Options{}, func(w *world) {
			conn, err := w.stranger()
			linktest.Must(w, err)
			stream, err := conn.OpenStream()
			linktest.Must(w, err)
			_, err = stream.Write([]byte(says))
			linktest.Must(w, err)
			_, second := conn.OpenStream()
			_, oneWay := conn.OpenUniStream()
			start := time.Now()
			if _, err = io.ReadAll(stream); err == nil || !strings.Contains(err.Error(), want) || time.Since(start) > time.Second || second == nil || oneWay == nil {
				w.Errorf("got %v after %v, want %q; more streams: %v, %v", err, time.Since(start), want, second, oneWay)
			}
		})
	}
}

func TestAForgedTokenGetsANewID(t *testing.T) {
	inWorld(t, quiclink.Options{}, func(w *world) {
		victim, _ := w.join(rtt80)
		conn, err := w.stranger()
		linktest.Must(w, err)
		stream, _ := conn.OpenStream()
		_, _ = stream.Write([]byte("\x01\x00\x00\x00\x1c\x02\x00\x00\x00\x02\x10sixteen bytes...\x00\x00\x00\x00\x00\x00"))
		if e := linktest.Next(w, w.host, netclock.PeerJoined); e.Peer == victim.ID() || len(w.host.Counters().Peers) != 2 {
			w.Errorf("%+v", e)
		}
	})
}

func TestChurnCannotGrowAStalledHostsEvents(t *testing.T) {
	inWorld(t, quiclink.Options{Limits: netclock.Limits{MaxPeers: 2}}, func(w *world) {
		for n := range 65 {
			conn, err := w.dial(netsim.NewPath(netsim.Profile{}, 1), quiclink.Options{})
			if n == 64 {
				w.wantError(err, netclock.ErrRefused, "too busy")
				return
			}
			linktest.Must(w, err)
			linktest.Must(w, conn.Close())
			time.Sleep(time.Millisecond)
		}
	})
}

func TestNoGoroutineOutlivesCloseFromAnyState(t *testing.T) {
	// A bubble that ends with a goroutine still waiting fails the test.
	for wait := time.Duration(0); wait < 14*time.Second; wait = wait*2 + 20*time.Millisecond {
		for order := range 6 {
			inWorld(t, quiclink.Options{}, func(w *world) {
				path := netsim.NewPath(rtt80, 1)
				conn, err := quiclink.Connect(w.host.JoinString(), &quiclink.Options{PacketConn: linktest.CloseLater(w, path.Wrap(w.socket())), Reconnect: time.Hour})
				linktest.Must(w, err)
				host, client := linktest.Start(w, netclock.Config{}, w.host), linktest.Start(w, netclock.Config{}, conn)
				linktest.Play(min(wait, 400*time.Millisecond), nil, host, client)
				if wait > 400*time.Millisecond {
					path.Cut(time.Hour)
					linktest.Play(wait+time.Second, nil, host, client)
				}
				ends := []func(){func() { _ = conn.Close() }, func() { _ = w.host.Close() }, func() { host.Stop(); client.Stop() }}
				for i := range ends {
					start := time.Now()
					if ends[(order+i*(1+order/3))%3](); time.Since(start) > time.Second {
						w.Errorf("after %v, in order %d, step %d took %v", wait, order, i, time.Since(start))
					}
				}
			})
		}
	}
}

func TestASlowAdmitIsBoundedAndLetsNoGhostIn(t *testing.T) {
	var calls atomic.Int32
	admit := func(netclock.JoinRequest) error { calls.Add(1); time.Sleep(time.Minute); return nil }
	inWorld(t, quiclink.Options{Admit: admit, Limits: netclock.Limits{MaxJoining: 4}}, func(w *world) {
		for range 10 {
			ctx, cancel := context.WithTimeout(w.Context(), time.Second)
			_, _ = quiclink.Dial(ctx, w.host.JoinString(), &quiclink.Options{PacketConn: w.socket()}) // it gives up
			cancel()
		}
		if time.Sleep(2 * time.Minute); calls.Load() != 4 || w.host.Counters().Admitted != 0 {
			w.Errorf("%d calls, %+v", calls.Load(), w.host.Counters())
		}
	})
}

func TestACrowdThatFindsTheHostBusyStillGetsIn(t *testing.T) {
	inWorld(t, quiclink.Options{Limits: netclock.Limits{MaxJoining: 4}}, func(w *world) {
		for range 8 {
			path := netsim.NewPath(netsim.Symmetric(netsim.Direction{Delay: 10 * time.Millisecond}), 1)
			conn, err := quiclink.Connect(w.host.JoinString(), &quiclink.Options{PacketConn: linktest.CloseLater(w, path.Wrap(w.socket()))})
			linktest.Must(w, err)
			linktest.CloseLater(w, conn)
		}
		time.Sleep(3 * time.Second)
		if c := w.host.Counters(); len(c.Peers) != 8 || c.Refused == 0 {
			w.Errorf("%+v", c)
		}
	})
}

func TestReconnectingOutlastsABusyHost(t *testing.T) {
	inWorld(t, quiclink.Options{Limits: netclock.Limits{MaxJoining: 4}}, func(w *world) {
		host, p := linktest.Start(w, netclock.Config{}, w.host), w.play(quiclink.Options{Reconnect: time.Minute})
		linktest.Play(time.Second, nil, host, p.Clock)
		p.path.Cut(10500 * time.Millisecond)
		linktest.Play(9500*time.Millisecond, nil, host, p.Clock)
		for range 4 { // they hold every place for 5 s
			_, err := w.stranger()
			linktest.Must(w, err)
		}
		linktest.Play(20*time.Second, nil, host, p.Clock)
		if w.wantInStep(p, host, 0, 1); w.host.Counters().Refused <= 4 {
			w.Errorf("the player was never turned away: %+v", w.host.Counters())
		}
	})
}

func TestAPanicInAdmitRefusesThatClientAlone(t *testing.T) {
	host, err := quiclink.Listen("127.0.0.1:0", &quiclink.Options{Admit: func(r netclock.JoinRequest) error {
		_ = r.Data[3]
		return nil
	}})
	linktest.Must(t, err)
	linktest.CloseLater(t, host)
	if _, err := quiclink.Dial(t.Context(), host.JoinString(), nil); !errors.Is(err, netclock.ErrRefused) {
		t.Errorf("got %v", err)
	}
	client, err := quiclink.Dial(t.Context(), host.JoinString(), &quiclink.Options{JoinData: []byte("long")})
	linktest.Must(t, err)
	linktest.Must(t, client.Close())
}
