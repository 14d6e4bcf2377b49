package quiclink_test

import (
	"errors"
	"net"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

// A player is a client with a clock, and a record of what that has reported.
type player struct {
	*netclock.Clock
	conn    *quiclink.Client
	path    *netsim.Path
	crystal netsim.Clock
	jumps   []netclock.Jump
	errors  []error
	syncs   int
}

func (w *world) play(options quiclink.Options) *player {
	p := &player{path: netsim.NewPath(rtt80, uint64(w.sockets))}
	var err error
	p.conn, err = w.dial(p.path, options)
	linktest.Must(w, err)
	p.Clock = linktest.Start(w, netclock.Config{Now: p.crystal.Now}, p.conn)
	p.OnJump(func(j netclock.Jump) { p.jumps = append(p.jumps, j) })
	p.OnDisconnected(func(err error) { p.errors = append(p.errors, err) })
	p.OnSynced(func() { p.syncs++ })
	return p
}

func (w *world) wantInStep(p *player, host *netclock.Clock, jumps, errors int) {
	w.Helper()
	if off := p.TimeIn(0) - host.TimeIn(0); off.Abs() > 5*time.Millisecond || !p.Synced() || len(p.jumps) != jumps || len(p.errors) != errors {
		w.Errorf("%v off, synced: %v, jumps %v, errors %v", off, p.Synced(), p.jumps, p.errors)
	}
}

func TestAPeerThatTakesNothingHoldsUpNobody(t *testing.T) {
	inWorld(t, quiclink.Options{Timeout: time.Minute}, func(w *world) {
		host := linktest.Start(w, netclock.Config{}, w.host)
		stuck, other := w.play(quiclink.Options{Timeout: time.Minute}), w.play(quiclink.Options{})
		linktest.Play(time.Second, nil, host, other.Clock)
		stuck.path.Cut(time.Hour) // with no acknowledgements, quic-go's sends block
		heard, last := 0, time.Now()
		other.OnMessage(func(netclock.Message) { heard++ })
		linktest.Play(10*time.Second, func() {
			linktest.Must(w, w.host.Send(netclock.Everyone, make([]byte, 1000)))
			_ = w.host.SendReliable(stuck.conn.ID(), make([]byte, 10_000)) // its queue fills
			if gap := time.Since(last); gap > time.Second/60 {
				w.Fatalf("a frame took %v", gap)
			}
			last = time.Now()
		}, host, other.Clock)
		w.wantInStep(other, host, 0, 0)
		if c := w.host.Counters().Peers[0]; heard < 590 || c.Dropped == 0 || c.QueuedOut < 4e6 {
			w.Errorf("the other heard %d of 600; the stuck one has %+v", heard, c)
		}
		if err := w.host.Close(); time.Since(last) > time.Second || !errors.Is(err, netclock.ErrUndelivered) {
			w.Errorf("Close took %v: %v", time.Since(last), err)
		}
	})
}

func TestSilenceIsStaleAndThenOneDisconnect(t *testing.T) {
	inWorld(t, quiclink.Options{}, func(w *world) {
		host, p := linktest.Start(w, netclock.Config{}, w.host), w.play(quiclink.Options{})
		run := func(d time.Duration) { linktest.Play(d, nil, host, p.Clock) }
		run(5 * time.Second)
		p.path.Cut(3 * time.Second)
		if run(2900 * time.Millisecond); !p.Stats().Stale {
			w.Errorf("%+v", p.Stats())
		}
		w.wantInStep(p, host, 0, 0)
		if run(5 * time.Second); p.Stats().Stale {
			w.Errorf("%+v", p.Stats())
		}
		p.path.Cut(time.Hour)
		run(9500 * time.Millisecond)
		w.wantInStep(p, host, 0, 0)
		run(time.Second)
		early := len(p.errors)
		if run(time.Minute); early != 1 || len(p.errors) != 1 || !errors.Is(p.errors[0], netclock.ErrTimeout) || p.Tick() < host.Tick()-1 {
			w.Errorf("errors %v, at tick %d of %d", p.errors, p.Tick(), host.Tick())
		}
	})
}

func TestTwoMinutesWithNoUpdate(t *testing.T) {
	inWorld(t, quiclink.Options{}, func(w *world) {
		host, p := linktest.Start(w, netclock.Config{}, w.host), w.play(quiclink.Options{})
		linktest.Play(time.Second, nil, host, p.Clock)
		linktest.Play(2*time.Minute, func() { linktest.Must(w, w.host.Send(netclock.Everyone, []byte("snapshot"))) }, host)
		messages, ticks := 0, 0
		p.OnMessage(func(netclock.Message) { messages++ })
		p.OnTick(func(netclock.Step) { ticks++ })
		p.Advance()
		if w.wantInStep(p, host, 1, 0); messages != 256 || ticks != 1 {
			w.Errorf("%d messages and %d ticks in the first frame", messages, ticks)
		}
	})
}

// A nat is a socket whose outside address can change.
type nat struct {
	net.PacketConn
	mu      sync.Mutex
	outside net.PacketConn
}

func (n *nat) current() net.PacketConn {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.outside
}

func (n *nat) rebind(next net.PacketConn) {
	old := n.current()
	n.mu.Lock()
	n.outside = next
	n.mu.Unlock()
	_ = old.Close()
}

func (n *nat) ReadFrom(b []byte) (int, net.Addr, error) {
	for {
		socket := n.current()
		if size, from, err := socket.ReadFrom(b); err == nil || socket == n.current() {
			return size, from, err
		}
	}
}

func (n *nat) WriteTo(b []byte, to net.Addr) (int, error) { return n.current().WriteTo(b, to) }
func (n *nat) Close() error                               { return n.current().Close() }

func TestANewAddressIsTheSamePeer(t *testing.T) {
	inWorld(t, quiclink.Options{}, func(w *world) {
		first := w.socket()
		router := &nat{PacketConn: first, outside: first}
		socket := linktest.CloseLater(w, netsim.NewPath(rtt80, 1).Wrap(router))
		conn, err := quiclink.Dial(w.Context(), w.host.JoinString(), &quiclink.Options{PacketConn: socket})
		linktest.Must(w, err)
		host, client := linktest.Start(w, netclock.Config{}, w.host), linktest.Start(w, netclock.Config{}, linktest.CloseLater(w, conn))
		host.OnPeerLeft(func(d netclock.Departure) { w.Errorf("left: %v", d.Err) })
		linktest.Play(2*time.Second, nil, host, client)
		router.rebind(w.socket())
		if linktest.Play(30*time.Second, nil, host, client); client.Stats().Stale || !client.Synced() {
			w.Errorf("%+v", client.Stats())
		}
	})
}

func TestAClientSeesWhyItsHostClosed(t *testing.T) {
	inWorld(t, quiclink.Options{}, func(w *world) {
		p := w.play(quiclink.Options{})
		linktest.Must(w, w.host.CloseWithReason("back at\nnoon"))
		if linktest.Play(time.Second, nil, p.Clock); len(p.errors) != 1 || p.errors[0].Error() != "the host has left: back at noon" {
			w.Error(p.errors)
		}
	})
}

func TestReconnectingToTheSameHostKeepsTheIDAndTheTicks(t *testing.T) {
	for _, outage := range []time.Duration{12 * time.Second, 50 * time.Second} {
		var resumed []netclock.PeerID
		admit := func(r netclock.JoinRequest) error { resumed = append(resumed, r.Resumes); return nil }
		inWorld(t, quiclink.Options{Admit: admit, Limits: netclock.Limits{MaxPeers: 1}}, func(w *world) {
			host, p := linktest.Start(w, netclock.Config{}, w.host), w.play(quiclink.Options{Reconnect: time.Minute})
			var events []string
			host.OnPeerJoined(func(netclock.PeerID) { events = append(events, "joined") })
			host.OnClientSynced(func(netclock.PeerID) { events = append(events, "synced") })
			host.OnPeerLeft(func(netclock.Departure) { events = append(events, "left") })
			linktest.Play(5*time.Second, nil, host, p.Clock)
			p.path.Cut(outage)
			linktest.Play(outage+10*time.Second, nil, host, p.Clock)
			w.wantInStep(p, host, 0, 1)
			if got := strings.Join(events, " "); got != "joined synced left joined synced" || p.conn.ID() != 2 || p.syncs != 2 || resumed[1] != 2 {
				w.Errorf("the host saw %q and %v; the client is peer %d, with %d syncs", got, resumed, p.conn.ID(), p.syncs)
			}
		})
	}
}

// A fuse is a socket that can stop dead, as a killed process's does.
type fuse struct {
	net.PacketConn
	blown chan struct{}
}

func (f fuse) WriteTo(b []byte, to net.Addr) (int, error) {
	select {
	case <-f.blown:
		return len(b), nil
	default:
		return f.PacketConn.WriteTo(b, to)
	}
}

func TestReconnectingToARestartedHostIsOneJump(t *testing.T) {
	options := quiclink.Options{IdentityFile: filepath.Join(t.TempDir(), "host.pem")}
	inWorld(t, options, func(w *world) {
		socket := fuse{w.socket(), make(chan struct{})}
		w.listen(socket, options)
		host, p := linktest.Start(w, netclock.Config{}, w.host), w.play(quiclink.Options{Reconnect: time.Minute})
		linktest.Play(time.Minute, nil, host, p.Clock)
		close(socket.blown)
		_ = w.host.Close() // into the void
		linktest.Play(time.Second, nil, p.Clock)

		w.listen(socket.PacketConn, options)
		host = linktest.Start(w, netclock.Config{}, w.host)
		linktest.Play(4*time.Second, nil, host, p.Clock) // well within the timeout
		w.wantInStep(p, host, 1, 1)
	})
}

func TestAClientSaysWhenItGivesUp(t *testing.T) {
	for want, fault := range map[error]func(*world, *player){
		netclock.ErrTimeout: func(_ *world, p *player) { p.path.Cut(time.Hour) },
		netclock.ErrRemoved: func(w *world, p *player) { w.host.Disconnect(p.conn.ID(), errors.New("no cheating")) },
	} {
		inWorld(t, quiclink.Options{}, func(w *world) {
			p := w.play(quiclink.Options{Reconnect: 20 * time.Second})
			fault(w, p)
			linktest.Play(40*time.Second, nil, p.Clock)
			if len(p.errors) != 2 || !errors.Is(p.errors[1], want) || !errors.Is(p.errors[1], netclock.ErrGaveUp) || w.host.Counters().Admitted != 1 {
				w.Errorf("errors %v, want %v", p.errors, want)
			}
		})
	}
}

func TestAClientIsBackSoonAfterALongOutage(t *testing.T) {
	inWorld(t, quiclink.Options{}, func(w *world) {
		host, p := linktest.Start(w, netclock.Config{}, w.host), w.play(quiclink.Options{Reconnect: time.Hour})
		for i := range time.Duration(25) {
			linktest.Play(time.Second, nil, host, p.Clock)
			outage := 40*time.Second + i*370*time.Millisecond
			p.path.Cut(outage)
			time.Sleep(outage)
			start := time.Now()
			linktest.Until(w, "its return", func() bool { return len(w.host.Counters().Peers) == 1 })
			if took := time.Since(start); took > 3500*time.Millisecond {
				w.Errorf("after %v it takes %v", outage, took)
			}
		}
	})
}
