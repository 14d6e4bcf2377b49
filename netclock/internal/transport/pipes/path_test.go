package pipes

import (
	"context"
	"math/rand/v2"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
)

// A route describes both ways of a pair of pipes.
type route struct {
	delay time.Duration
	rate  int // bytes a second; 0 for no limit
	loss  float64
}

type arrival struct {
	data []byte
	at   time.Time
}

// A slowPipe takes all that it is given at once, as a socket with a large buffer does.
type slowPipe struct {
	in, out chan arrival
	closed  chan struct{}
	route   route
	random  *rand.Rand
	freeAt  time.Time
	close   func()
}

func (r route) pipes() (a, b *slowPipe) {
	up, down := make(chan arrival, 1<<14), make(chan arrival, 1<<14)
	end := func(in, out chan arrival, seed uint64) *slowPipe {
		p := &slowPipe{in: in, out: out, closed: make(chan struct{}), route: r, random: rand.New(rand.NewPCG(seed, 0))}
		p.close = sync.OnceFunc(func() { close(p.closed) })
		return p
	}
	return end(down, up, 1), end(up, down, 2)
}

func (p *slowPipe) Send(data []byte) error {
	if now := time.Now(); p.freeAt.Before(now) {
		p.freeAt = now
	}
	if p.route.rate > 0 {
		p.freeAt = p.freeAt.Add(time.Duration(len(data)) * time.Second / time.Duration(p.route.rate))
	}
	if p.random.Float64() < p.route.loss {
		return nil
	}
	select {
	case p.out <- arrival{data, p.freeAt.Add(p.route.delay)}:
		return nil
	case <-p.closed:
		return net.ErrClosed
	}
}

func (p *slowPipe) Receive() ([]byte, error) {
	select {
	case a := <-p.in:
		select {
		case <-time.After(time.Until(a.at)):
			return a.data, nil
		case <-p.closed:
		}
	case <-p.closed:
	}
	return nil, net.ErrClosed
}

func (p *slowPipe) Close() error {
	p.close()
	return nil
}

// join returns a host and its client. unreliable may be nil.
func join(t *testing.T, reliable route, unreliable *route) (*peers.Host, *peers.Client) {
	var near, far Pipes
	near.Reliable, far.Reliable = reliable.pipes()
	if unreliable != nil {
		near.Unreliable, far.Unreliable = unreliable.pipes()
	}
	return joinOn(t, near, far)
}

func joinOn(t *testing.T, near, far Pipes) (*peers.Host, *peers.Client) {
	host, err := peers.NewHost(netclock.Limits{}, nil)
	linktest.Must(t, err)
	linktest.CloseLater(t, host)
	Serve(host, far, 0)
	dial := func(context.Context) (peers.Session, error) {
		return NewSession(near.Reliable, near.Unreliable, 0), nil
	}
	client := linktest.CloseLater(t, peers.Connect(dial, peers.ClientOptions{}))
	linktest.Next(t, host, netclock.PeerJoined)
	linktest.Next(t, client, netclock.PeerJoined)
	return host, client
}
