package peers

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/core/setting"
)

const (
	// joinWait bounds one attempt to connect and be admitted.
	joinWait = 10 * time.Second
	// The wait between attempts to reconnect doubles from firstBackoff to lastBackoff.
	firstBackoff, lastBackoff = 250 * time.Millisecond, 4 * time.Second
	// A first join tries again only if the host is busy, and only three times.
	lastBusyBackoff = time.Second
)

// A Dialer opens a session to the host. ctx bounds the dial, not the session.
type Dialer func(ctx context.Context) (Session, error)

// ClientOptions begins with the fields of the same names in quiclink.Options. The rest may be zero.
type ClientOptions struct {
	JoinData  []byte
	Reconnect time.Duration
	// ID is one to keep, by a Ticket of this host's.
	ID     netclock.PeerID
	Ticket []byte
	OnNote NoteHandler
	// Room is what to ask a [Router] for.
	Room string
	// Outlasts reports whether a host that has gone with no goodbye may be replaced, so that the loss is not yet final.
	Outlasts func() bool
}

// Validate returns a netclock.ErrConfig for a field out of range.
func (o ClientOptions) Validate() error {
	return errors.Join(
		setting.Fill("the size of JoinData", new(len(o.JoinData)), 0, 0, netclock.MaxJoinDataSize),
		setting.Fill("Reconnect", &o.Reconnect, 0, 0, 365*24*time.Hour),
	)
}

// A Client is the netclock.Conn of a client.
type Client struct {
	node
	dial   Dialer
	hello  greeting
	cancel context.CancelFunc

	settled chan struct{} // closed when the first attempt has ended, with its outcome in err
	err     error
	isOver  atomic.Bool
}

// Connect returns a client at once, and joins in the background. The options must be valid.
func Connect(dial Dialer, options ClientOptions) *Client {
	ctx, cancel := context.WithCancel(context.Background())
	c := &Client{dial: dial, cancel: cancel, settled: make(chan struct{})}
	c.reconnect, c.hello.data, c.hello.room = options.Reconnect, slices.Clone(options.JoinData), options.Room
	c.hello.id, c.hello.token, c.onNote, c.outlasts = options.ID, options.Ticket, options.OnNote, options.Outlasts
	c.init()
	c.maxTransfer, c.hello.maxTransfer = netclock.MaxTransferSize, netclock.MaxTransferSize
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

// Room returns the one that a Router has given it.
func (c *Client) Room() string {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.hello.room
}

// IsOver reports whether the client has lost its host, and will try no more.
func (c *Client) IsOver() bool { return c.isOver.Load() }

func (c *Client) run(ctx context.Context) {
	defer c.isOver.Store(true)
	p, err := c.join(ctx)
	for backoff := firstBackoff; errors.Is(err, ErrBusy) && backoff <= lastBusyBackoff && pause(ctx, backoff); backoff *= 2 {
		p, err = c.join(ctx)
	}
	c.err = err
	if err != nil {
		c.inbox.left(netclock.HostID, err, c.givesUpAt(err))
	}
	close(c.settled)
	if c.reconnect > 0 && IsTemporary(err) {
		p, err = c.rejoin(ctx, err)
	}
	for err == nil {
		p.read()
		c.release(p)
		if c.reconnect == 0 || ctx.Err() != nil {
			return
		}
		p, err = c.rejoin(ctx, p.reason)
	}
}

// pause waits a random time of up to backoff, so that clients do not all come back at once. It is false if ctx ends.
func pause(ctx context.Context, backoff time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(backoff/2 + rand.N(backoff/2)):
		return true
	}
}

// rejoin tries again until the error is permanent or the time to reconnect is over, and then tells the game.
func (c *Client) rejoin(open context.Context, err error) (p *peer, _ error) {
	ctx, cancel := context.WithTimeoutCause(open, c.reconnect, NewReason(CodeTimeout, "no answer from the host"))
	defer cancel()
	var took time.Duration // an attempt that got no answer has waited already
	for backoff := firstBackoff; IsTemporary(err) && pause(ctx, max(backoff-took, firstBackoff)); backoff = min(2*backoff, lastBackoff) {
		start := time.Now()
		p, err = c.join(ctx)
		took = time.Since(start)
	}
	if err != nil && open.Err() == nil {
		c.inbox.left(netclock.HostID, gaveUpError{err}, true)
	}
	return p, err
}

// A gaveUpError is an ErrGaveUp, but says so only if trying again could have helped.
type gaveUpError struct{ cause error }

func (e gaveUpError) Unwrap() []error { return []error{netclock.ErrGaveUp, e.cause} }

func (e gaveUpError) Error() string {
	if IsTemporary(e.cause) {
		return fmt.Sprint(netclock.ErrGaveUp, ": ", e.cause)
	}
	return e.cause.Error()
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
		session.Close(c.farewell)
		return nil, netclock.ErrClosed
	}
	stop := context.AfterFunc(ctx, func() { session.Close(ReasonFor(context.Cause(ctx), CodeClosed)) })
	err = c.introduce(p)
	stop()
	if err != nil {
		p.finish(err)
		c.release(p)
		return nil, err
	}
	return p, nil
}

func (c *Client) introduce(p *peer) error {
	if err := p.out.frame(frameHello, c.hello.encode()); err != nil {
		return err
	}
	welcome, err := readGreeting(p.session, frameWelcome)
	if err != nil {
		return err
	}
	return c.admit(p, func() error {
		if c.inbox.departures() >= minBacklog { // the host keeps dropping us, and the game is not polling
			return NewReason(CodeClosed, "the game no longer reads its events")
		}
		c.hello.id, c.hello.token, c.hello.room = welcome.id, welcome.token, welcome.room
		p.theirMaxTransfer = welcome.maxTransfer
		c.id.Store(uint32(welcome.id))
		return nil
	})
}

// ShutDown is Close for any reason.
func (c *Client) ShutDown(reason Reason) error {
	c.cancel()
	return c.node.ShutDown(reason)
}

// Close implements netclock.Conn.
func (c *Client) Close() error { return c.ShutDown(Reason{Code: CodeClosed}) }
