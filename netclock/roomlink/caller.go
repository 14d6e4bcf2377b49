package roomlink

import (
	"context"
	"crypto/hmac"
	"errors"
	"sync"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/hedge"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/traverse"
)

const (
	// callWait bounds a call. Under loss a few get stuck, so another begins beside it after callGap.
	callWait, callGap = 9 * time.Second, 3 * time.Second
	attempts          = 3
	// retryGap follows a refusal that may not last.
	retryGap = 600 * time.Millisecond
	// roomWait is how long a host has to claim its code from a rendezvous that has restarted.
	roomWait = 15 * time.Second
)

// A caller calls one room, as often as its connection is lost. Any goroutine may use it.
type caller struct {
	place
	guest
	// hear is told whom the rendezvous has as the host.
	hear func(signal.Reign)

	mu          sync.Mutex
	join        signal.Message
	hasBeenIn   bool
	noRoomSince time.Time
	lastErr     error
}

// newCaller calls the host of the moment, unless it is given a name.
func newCaller(p place, g guest, to signal.Name, hear func(signal.Reign)) *caller {
	c := &caller{place: p, guest: g, hear: hear, join: p.options.first(signal.Join, p.game), hasBeenIn: g.id != netclock.NoPeer}
	c.join.Code, c.join.Pass, c.join.To = g.invitation.Code, g.pass, to
	return c
}

// knownPass returns what the rendezvous knows this caller by.
func (c *caller) knownPass() []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.join.Pass
}

// trouble returns the last attempt's error, if that was the rendezvous's fault.
func (c *caller) trouble() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if errors.Is(c.lastErr, ErrRendezvous) {
		return c.lastErr
	}
	return nil
}

// call makes a few attempts at a session.
func (c *caller) call(ctx context.Context) (peers.Watched, error) {
	ctx, cancel := traverse.WithPatience(ctx, callWait, errNoAnswer)
	defer cancel()
	return hedge.Plan[peers.Watched]{
		Count: attempts, Gap: callGap, IsFinal: func(err error) bool { return !peers.IsTemporary(err) },
		Discard: func(s peers.Watched) { s.Close(peers.Reason{}) },
		Try: func(ctx context.Context, attempt int) (peers.Watched, error) {
			session, err := c.attempt(ctx)
			if err = c.judge(err); peers.IsTemporary(err) && attempt < attempts-1 {
				pause(ctx, retryGap)
			}
			return session, err
		},
	}.First(ctx)
}

// judge marks an error as one that may pass. Before the first answer few do, since a player is waiting to be told.
func (c *caller) judge(err error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hasBeenIn, c.lastErr = c.hasBeenIn || err == nil, err
	if !errors.Is(err, ErrNoRoom) {
		c.noRoomSince = time.Time{}
	} else if c.noRoomSince.IsZero() {
		c.noRoomSince = time.Now()
	}
	mayPass := errors.Is(err, ErrRendezvous) || errors.Is(err, ErrBusy) || (errors.Is(err, ErrNoRoom) && c.hasBeenIn && time.Since(c.noRoomSince) < roomWait)
	if mayPass && c.answered.Err() != nil {
		return peers.Unreachable(err)
	}
	return err
}

func (c *caller) attempt(ctx context.Context) (peers.Watched, error) {
	c.mu.Lock()
	join, prefix := c.join, ""
	if c.hasBeenIn {
		prefix = returning
	}
	c.mu.Unlock()
	line, call, err := request(ctx, c.venue, join, signal.Call)
	if c.hear(call.Reign); err != nil {
		return nil, err
	}
	defer line.Close()
	if len(join.Pass) == 0 { // with it we can come back while others' guesses hold up typed codes
		c.mu.Lock()
		c.join.Pass = call.Pass
		c.mu.Unlock()
	}
	end, err := c.options.end(call)
	if err != nil {
		return nil, err
	}
	if err := c.introduce(ctx, line, end, prefix); err != nil {
		c.paths.discard(end)
		return nil, err
	}
	c.noteAnswer()
	session, err := c.paths.open(ctx, end, trade{line.Send, line.Receive})
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, errNoPath
	case err != nil && !errors.As(err, new(peers.Reason)) && !errors.Is(err, ErrNoRoom):
		return nil, peers.NewReason(peers.CodeTimeout, "the handshake with the host has failed: "+err.Error())
	}
	return session, err
}

// introduce sends the offer and takes the answer. Only then does the host learn our addresses.
func (c *caller) introduce(ctx context.Context, line *traverse.Line, end traverse.End, prefix string) error {
	offer, err := end.Offer(ctx)
	if err != nil {
		return err
	}
	offer = prefix + offer
	code, secret := c.invitation.Code, c.invitation.Secret
	line.Send(signal.Message{Kind: signal.Offer, Text: offer, Seal: secret.SealOffer(code, offer)})
	answer, err := line.Receive(ctx)
	switch {
	case err != nil:
		return err
	case answer.Kind != signal.Answer:
		c.hear(answer.Reign)
		return explain(answer)
	case secret != "" && !hmac.Equal(answer.Seal, secret.SealAnswer(code, offer, answer.Text)):
		return ErrUntrusted
	}
	return end.TakeAnswer(ctx, answer.Text)
}
