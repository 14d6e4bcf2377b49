package roomlink

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/traverse"
)

// paths owns the ends of a Conn's calls. Any goroutine may use it.
type paths struct {
	closing sync.WaitGroup

	mu   sync.Mutex
	ends map[peers.Watched]traverse.End
}

func newPaths() *paths { return &paths{ends: map[peers.Watched]traverse.End{}} }

func (p *paths) routeOf(s peers.Watched) (Route, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if end := p.ends[s]; end != nil {
		return routeOf(end.Route()), true
	}
	return Route{}, false
}

func (p *paths) longestSilence() (longest time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for s := range p.ends {
		longest = max(longest, s.Silence())
	}
	return longest
}

// A trade is the rest of a call, once both ends have described themselves.
type trade struct {
	send    func(signal.Message)
	receive func(context.Context) (signal.Message, error)
}

// open trades candidates until there is a session. It closes the end, at once or when that is gone.
func (p *paths) open(ctx context.Context, end traverse.End, t trade) (peers.Watched, error) {
	trading, stop := context.WithCancelCause(ctx)
	var both sync.WaitGroup
	both.Go(func() {
		for m, err := t.receive(trading); err == nil; m, err = t.receive(trading) {
			if m.Kind == signal.Candidate {
				end.AddCandidate(m.Text)
			} else if m.Cause == signal.NoRoom {
				stop(ErrNoRoom)
			}
		}
	})
	both.Go(func() { tellCandidates(trading, end, t.send) })
	session, err := end.Open(trading)
	if stop(nil); err != nil && errors.Is(context.Cause(trading), ErrNoRoom) {
		err = ErrNoRoom
	}
	if err == nil {
		p.mu.Lock()
		p.ends[session] = end
		p.mu.Unlock()
	}
	p.closing.Go(func() {
		if err == nil {
			<-session.Gone()
			p.mu.Lock()
			delete(p.ends, session)
			p.mu.Unlock()
		}
		end.Close()
		both.Wait()
	})
	return session, err
}

func tellCandidates(ctx context.Context, end traverse.End, send func(signal.Message)) {
	for {
		select {
		case text := <-end.Candidates():
			send(signal.Message{Kind: signal.Candidate, Text: text})
		case <-ctx.Done():
			return
		}
	}
}

// discard closes an end that was never opened. That may take a round trip, so nobody waits but Close.
func (p *paths) discard(end traverse.End) { p.closing.Go(end.Close) }

func routeOf(r traverse.Route) Route {
	return Route{WebRTC: r.WebRTC, Relayed: r.Relayed, OverTCP: r.OverTCP}
}
