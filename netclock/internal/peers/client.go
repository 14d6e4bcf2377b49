package peers

import (
	"context"
	"fmt"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

// joinWait bounds one attempt to connect and be admitted.
const joinWait = 10 * time.Second

// A Dialer opens a session to the host. ctx bounds the dial, not the session.
type Dialer func(ctx context.Context) (Session, error)

// A Client is the netclock.Conn of a client.
type Client struct {
	node
	dial   Dialer
	cancel context.CancelFunc

	settled chan struct{} // closed when the first attempt has ended, with its outcome in err
	err     error
}

// Connect returns a client at once, and joins in the background.
func Connect(dial Dialer) *Client {
	ctx, cancel := context.WithCancel(context.Background())
	c := &Client{dial: dial, cancel: cancel, settled: make(chan struct{})}
	c.init()
	c.running.Go(func() { c.run(ctx) })
	return c
}

// Wait blocks until the client has joined or failed to, or ctx ends.
func (c *Client) Wait(ctx context.Context) error {
	select {
	case <-c.settled:
		return c.err
	case <-ctx.Done():
		return fmt.Errorf("no answer from the host: %w", context.Cause(ctx))
	}
}

func (c *Client) run(ctx context.Context) {
	p, err := c.join(ctx)
	c.err = err
	if err != nil {
		c.inbox.left(netclock.HostID, err)
	}
	close(c.settled)
	if err == nil {
		p.read()
		c.release(p)
	}
}

func (c *Client) join(ctx context.Context) (*peer, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, joinWait, NewReason(CodeTimeout, "no answer from the host"))
	defer cancel()
	session, err := c.dial(ctx)
	if err != nil {
		return nil, err
	}
	p := c.newPeer(session)
	p.id = netclock.HostID
	if !c.greet(p) {
		session.Close(Reason{Code: CodeClosed})
		return nil, netclock.ErrClosed
	}
	stop := context.AfterFunc(ctx, func() { session.Close(ReasonFor(context.Cause(ctx), CodeClosed)) })
	err = c.hello(p)
	stop()
	if err != nil {
		p.finish(err)
		c.release(p)
		return nil, err
	}
	return p, nil
}

func (c *Client) hello(p *peer) error {
	if err := p.out.frame(frameHello, greeting{}.encode()); err != nil {
		return err
	}
	welcome, err := readGreeting(p.session, frameWelcome)
	if err != nil {
		return err
	}
	c.id.Store(uint32(welcome.id))
	if !c.admit(p) {
		return netclock.ErrClosed
	}
	return nil
}

// Close implements netclock.Conn.
func (c *Client) Close() error {
	c.cancel()
	return c.shutDown(Reason{Code: CodeClosed})
}
