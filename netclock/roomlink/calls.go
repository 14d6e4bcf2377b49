package roomlink

import (
	"context"
	"crypto/hmac"
	"net"
	"net/netip"
	"strings"
	"sync"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/traverse"
)

// returning begins the offer of a player who has been in. A full host hears it out, since its old connection may still count.
const returning = "returning\n"

var tooManyJoins = signal.Refuse(signal.Busy, "too many players are joining this room at once")

type callID struct {
	line   *traverse.Line
	number uint64
}

// calls answers those who call a host. Any goroutine may use it.
type calls struct {
	host       *peers.Host
	paths      *paths
	invitation signal.Invitation
	options    Options
	running    sync.WaitGroup

	mu      sync.Mutex
	inboxes map[callID]chan signal.Message
	from    map[netip.Prefix]int
}

func newCalls(host *peers.Host, p *paths, i signal.Invitation, o Options) *calls {
	return &calls{host: host, paths: p, invitation: i, options: o, inboxes: map[callID]chan signal.Message{}, from: map[netip.Prefix]int{}}
}

func (c *calls) isWorried() bool { return c.paths.longestSilence() > time.Second }

func (c *calls) take(ctx context.Context, line *traverse.Line, m signal.Message) {
	id := callID{line, m.Call}
	c.mu.Lock()
	defer c.mu.Unlock()
	if inbox := c.inboxes[id]; inbox != nil || m.Kind != signal.Call {
		select {
		case inbox <- m:
		default: // the call is over, or has said too much
		}
		return
	}
	send := func(reply signal.Message) {
		reply.Call = id.number
		line.Send(reply)
	}
	ip, _ := netip.ParseAddr(m.From)
	origin := peers.OriginOf(ip)
	if 2*c.from[origin] >= c.host.Limits.MaxJoining { // so that one address cannot keep all others out
		c.host.Refused.Add(1)
		send(tooManyJoins)
		return
	}
	joining, over := context.WithCancel(ctx)
	admitted, ok := c.host.BeginJoin(joining)
	if !ok {
		over()
		send(tooManyJoins)
		return
	}
	inbox := make(chan signal.Message, signal.MaxPerCall)
	c.inboxes[id] = inbox
	c.from[origin]++
	c.running.Go(func() {
		defer over()
		session := c.answer(ctx, m, trade{send, receiverOf(inbox)})
		c.forget(id, origin)
		if session != nil {
			c.host.Serve(joining, session, net.UDPAddrFromAddrPort(netip.AddrPortFrom(ip, 0)), admitted)
			<-session.Gone()
		}
	})
}

func (c *calls) forget(id callID, origin netip.Prefix) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.inboxes, id)
	if c.from[origin]--; c.from[origin] == 0 {
		delete(c.from, origin)
	}
}

func receiverOf(inbox <-chan signal.Message) func(context.Context) (signal.Message, error) {
	return func(ctx context.Context) (signal.Message, error) {
		select {
		case m := <-inbox:
			return m, nil
		case <-ctx.Done():
			return signal.Message{}, ctx.Err()
		}
	}
}

// answer returns nil if the call comes to nothing. A caller who is refused learns no address of ours.
func (c *calls) answer(ctx context.Context, call signal.Message, t trade) peers.Watched {
	ctx, cancel := context.WithTimeout(ctx, callWait)
	defer cancel()
	offer, err := t.receive(ctx)
	if err != nil {
		return nil
	}
	refuse := func(cause signal.Cause) peers.Watched {
		c.host.Refused.Add(1)
		t.send(signal.Refuse(cause, ""))
		return nil
	}
	code, secret := c.invitation.Code, c.invitation.Secret
	description, isReturning := strings.CutPrefix(offer.Text, returning)
	switch isSealed := len(offer.Seal) > 0; {
	case offer.Kind != signal.Offer:
		return refuse(signal.Malformed)
	case isSealed && !hmac.Equal(offer.Seal, secret.SealOffer(code, offer.Text)):
		return refuse(signal.WrongSeal)
	case !isSealed && c.options.LinksOnly:
		return refuse(signal.LinkOnly)
	case c.host.IsFull() && !isReturning:
		return refuse(signal.Full)
	case !isSealed: // a seal on our answer would be of use only to somebody who has changed the offer
		secret = ""
	}
	end, err := c.options.end(call)
	if err != nil {
		return refuse(signal.Malformed)
	}
	answer, err := end.Answer(ctx, description)
	if err != nil {
		c.paths.discard(end)
		return refuse(signal.Malformed)
	}
	t.send(signal.Message{Kind: signal.Answer, Text: answer, Seal: secret.SealAnswer(code, offer.Text, answer)})
	session, _ := c.paths.open(ctx, end, t) // the caller tries again
	return session
}
