package quiclink_test

import (
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/quic-go/quic-go/testutils/simnet"
	"go.uber.org/goleak"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

func TestMain(m *testing.M) {
	_ = os.Setenv("QUIC_GO_DISABLE_RECEIVE_BUFFER_WARNING", "true")
	goleak.VerifyTestMain(m)
}

var rtt80 = netsim.Symmetric(netsim.Direction{Delay: 40 * time.Millisecond})

// A world is a host on real QUIC over in-memory sockets, in virtual time.
type world struct {
	*testing.T
	router  simnet.PerfectRouter
	sockets int
	host    *quiclink.Host
}

func inWorld(t *testing.T, options quiclink.Options, test func(*world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := &world{T: t}
		t.Cleanup(func() { time.Sleep(time.Minute) }) // lets the packets in flight land
		w.listen(w.socket(), options)
		test(w)
	})
}

func (w *world) listen(socket net.PacketConn, options quiclink.Options) {
	options.PacketConn = socket
	host, err := quiclink.Listen("", &options)
	linktest.Must(w, err)
	w.host = linktest.CloseLater(w, host)
}

func (w *world) socket() net.PacketConn {
	w.sockets++
	addr := &net.UDPAddr{IP: net.IP{127, 0, 0, 1}, Port: 1000 + w.sockets}
	return linktest.CloseLater(w, simnet.NewBlockingSimConn(addr, &w.router))
}

func (w *world) dial(path *netsim.Path, options quiclink.Options) (*quiclink.Client, error) {
	options.PacketConn = linktest.CloseLater(w, path.Wrap(w.socket()))
	client, err := quiclink.Dial(w.Context(), w.host.JoinString(), &options)
	if err == nil {
		linktest.CloseLater(w, client)
	}
	return client, err
}

// join returns a client whose joined events have been polled on both ends.
func (w *world) join(profile netsim.Profile) (*quiclink.Client, *netsim.Path) {
	w.Helper()
	path := netsim.NewPath(profile, uint64(w.sockets))
	client, err := w.dial(path, quiclink.Options{})
	linktest.Must(w, err)
	linktest.Next(w, client, netclock.PeerJoined)
	if joined := linktest.Next(w, w.host, netclock.PeerJoined); joined.Peer != client.ID() {
		w.Fatalf("the host announced peer %d, the client is %d", joined.Peer, client.ID())
	}
	return client, path
}
