package conformance_test

import (
	"context"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/long"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/conformance"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/pipelink"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A memoryPipe has no buffer, so each Send waits for a Receive.
type memoryPipe struct {
	in, out chan []byte
	closed  chan struct{}
	close   func()
}

func memoryPipes() (a, b pipelink.Pipe) {
	up, down, closed := make(chan []byte), make(chan []byte), make(chan struct{})
	closeBoth := sync.OnceFunc(func() { close(closed) })
	return memoryPipe{up, down, closed, closeBoth}, memoryPipe{down, up, closed, closeBoth}
}

func (p memoryPipe) Send(message []byte) error {
	select {
	case p.out <- slices.Clone(message):
		return nil
	case <-p.closed:
		return net.ErrClosed
	}
}

func (p memoryPipe) Receive() ([]byte, error) {
	select {
	case message := <-p.in:
		return message, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

func (p memoryPipe) Close() error {
	p.close()
	return nil
}

func onePipe(context.Context) (client, host pipelink.Pipes, err error) {
	client.Reliable, host.Reliable = memoryPipes()
	return client, host, nil
}

func TestOnePipe(t *testing.T) {
	long.Only(t)
	t.Parallel()
	conformance.RunPipes(t, onePipe)
}

func TestTwoPipes(t *testing.T) {
	t.Parallel()
	conformance.RunPipes(t, func(context.Context) (client, host pipelink.Pipes, err error) {
		client.Reliable, host.Reliable = memoryPipes()
		client.Unreliable, host.Unreliable = memoryPipes()
		return client, host, nil
	})
}

func listenNetsim(*testing.T, conformance.Options) conformance.Network {
	host := netsim.NewHost()
	return conformance.Network{Host: host, Connect: func(conformance.Options) (netclock.Conn, error) { return host.Connect(nil), nil }}
}

func TestNetsim(t *testing.T) {
	t.Parallel()
	conformance.Run(t, conformance.Transport{Listen: listenNetsim, IgnoresOptions: true})
}

func TestQUIC(t *testing.T) {
	t.Parallel()
	conformance.Run(t, conformance.Transport{Listen: listenQUIC})
}

func listenQUIC(t *testing.T, o conformance.Options) conformance.Network {
	host, err := quiclink.Listen("127.0.0.1:0", &quiclink.Options{Admit: o.Admit, Limits: o.Limits, Timeout: o.Timeout})
	linktest.Must(t, err)
	path := netsim.NewPath(netsim.Profile{}, 1)
	connect := func(o conformance.Options) (netclock.Conn, error) {
		options := quiclink.Options{JoinData: o.JoinData, Reconnect: o.Reconnect, Timeout: o.Timeout}
		if o.Reconnect > 0 {
			socket, err := net.ListenPacket("udp", "127.0.0.1:0")
			linktest.Must(t, err)
			options.PacketConn = linktest.CloseLater(t, path.Wrap(socket))
		}
		return quiclink.Connect(host.JoinString(), &options)
	}
	setDown := func(down bool) {
		if down {
			path.Cut(time.Hour)
		} else {
			path.Cut(0)
		}
	}
	return conformance.Network{Host: host, Connect: connect, SetDown: setDown}
}
