//go:build !js

package matchserver

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/core/wire"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/traverse"
)

// A new match waits claimWait for the rendezvous to have its code. A line is dialled again after about redialGap.
const claimWait, redialGap = 2 * time.Second, 400 * time.Millisecond

// A listing keeps a server and its codes at a rendezvous. nil is none. Any goroutine may use it.
type listing struct {
	venue         *traverse.Venue
	opening       signal.Message
	log           *slog.Logger
	news          chan struct{}
	wasRegistered atomic.Bool
	// These are set by begin.
	address func() string
	load    func() signal.Load
	stop    context.CancelFunc
	running sync.WaitGroup

	mu       sync.Mutex
	line     *traverse.Line // nil while it is broken
	codes    map[signal.Code]bool
	ended    []signal.Code // that the line has yet to be told of
	claims   map[uint64]chan bool
	lastCall uint64
}

func newListing(o *Options) (*listing, error) {
	if o.Rendezvous == "" {
		return nil, nil //nolint:nilnil // its methods take nil
	}
	venue, venueErr := traverse.NewVenue(o.Rendezvous, o.Host.Insecure, nil)
	token, err := signal.OperatorToken(o.Secret)
	return &listing{
		venue: venue, log: o.Logger, news: make(chan struct{}, 1), codes: map[signal.Code]bool{}, claims: map[uint64]chan bool{},
		opening: signal.Message{Kind: signal.Serve, Version: signal.Version, Link: wire.Version, Game: o.Game, Key: signal.NewKey(), Token: token},
	}, errors.Join(venueErr, err)
}

// begin fails only if the rendezvous refuses the server.
func (l *listing) begin(address func() string, load func() signal.Load) error {
	if l == nil {
		return nil
	}
	l.address, l.load = address, load
	line, err := l.dial(context.Background())
	if err != nil && !errors.Is(err, traverse.ErrRendezvous) {
		return err
	}
	var ctx context.Context
	ctx, l.stop = context.WithCancel(context.Background())
	l.running.Go(func() {
		for isLogged := false; ctx.Err() == nil; line, err = l.dial(ctx) {
			if line != nil {
				l.log.Info("matchserver: registered")
				err, isLogged = l.serve(ctx, line), false
			}
			if !isLogged && ctx.Err() == nil {
				isLogged = true
				l.log.Warn("matchserver: not registered; the matches go on", "error", err)
			}
			select {
			case <-ctx.Done():
			case <-time.After(rand.N(redialGap)):
			}
		}
		if line != nil {
			line.Close()
		}
	})
	return nil
}

func (l *listing) close() {
	if l != nil {
		l.stop()
		l.running.Wait()
	}
}

func (l *listing) status(m signal.Message) signal.Message {
	m.Text, m.Load = l.address(), l.load()
	return m
}

// dial tells the new line of every code.
func (l *listing) dial(ctx context.Context) (*traverse.Line, error) {
	line, answer, err := l.venue.Ask(ctx, l.status(l.opening))
	if err != nil {
		return nil, err
	}
	if answer.Kind != signal.Opened {
		line.Close()
		return nil, explain(answer)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.line, l.ended = line, nil
	sendCodes(line, signal.List, slices.Collect(maps.Keys(l.codes)))
	return line, nil
}

func explain(refusal signal.Message) error {
	text := peers.NewReason(0, refusal.Text).Detail // as plain text
	switch refusal.Cause {
	case signal.WrongSecret:
		return fmt.Errorf("%w: the rendezvous has another secret, or none (%s)", netclock.ErrRefused, signal.SecretVariable)
	case signal.OtherVersion:
		return fmt.Errorf("%w: %s", netclock.ErrVersion, text)
	default:
		return fmt.Errorf("%w: %s", traverse.ErrRendezvous, text)
	}
}

func sendCodes(line *traverse.Line, kind signal.Kind, codes []signal.Code) {
	for some := range slices.Chunk(codes, signal.MaxCodes) {
		line.Send(signal.Message{Kind: kind, Codes: some})
	}
}

// serve returns when the line is broken or silent.
func (l *listing) serve(ctx context.Context, line *traverse.Line) error {
	l.wasRegistered.Store(true)
	open := ctx
	ctx, cancel := context.WithCancel(ctx)
	var telling sync.WaitGroup
	defer telling.Wait()
	defer cancel()
	defer l.drop(line)
	telling.Go(func() { l.tell(ctx, line) })
	for {
		patient, stop := traverse.WithPatience(ctx, signal.StatusSilence, traverse.ErrSilent)
		m, err := line.Receive(patient)
		if stop(); open.Err() != nil {
			sayGoodbye(line)
		}
		if err != nil {
			return err
		}
		l.mu.Lock()
		if claim := l.claims[m.Call]; claim != nil {
			claim <- len(m.Codes) > 0
			delete(l.claims, m.Call)
		}
		l.mu.Unlock()
	}
}

// sayGoodbye ends the server's codes at once. It waits for the rendezvous to hang up, since closing first would drop the message.
func sayGoodbye(line *traverse.Line) {
	ctx, cancel := context.WithTimeout(context.Background(), 300*time.Millisecond)
	defer cancel()
	line.Send(signal.Message{Kind: signal.Close})
	for err := error(nil); err == nil; {
		_, err = line.Receive(ctx)
	}
}

// isAwaited holds until the server has first registered.
func (l *listing) isAwaited() bool { return l != nil && !l.wasRegistered.Load() }

func (l *listing) drop(line *traverse.Line) {
	line.Close()
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, claim := range l.claims {
		claim <- true // the next line lists it
	}
	l.line = nil
	clear(l.claims)
}

// tell sends the status every second, and soon after news.
func (l *listing) tell(ctx context.Context, line *traverse.Line) {
	const leastGap = 50 * time.Millisecond
	for {
		select {
		case <-ctx.Done():
			return
		case <-l.news:
			time.Sleep(leastGap)
		case <-time.After(signal.StatusGap):
		}
		line.Send(l.status(signal.Message{Kind: signal.Status}))
		l.mu.Lock()
		sendCodes(line, signal.Unlist, l.ended)
		l.ended = nil
		l.mu.Unlock()
	}
}

func (l *listing) wake() {
	if l == nil {
		return
	}
	select {
	case l.news <- struct{}{}:
	default:
	}
}

// add is false if another room has the code.
func (l *listing) add(code signal.Code) (isOurs bool) {
	if l == nil {
		return true
	}
	claim := make(chan bool, 1)
	l.mu.Lock()
	l.lastCall++
	if l.codes[code] = true; l.line == nil {
		claim <- true
	} else {
		l.claims[l.lastCall] = claim
		l.line.Send(signal.Message{Kind: signal.List, Call: l.lastCall, Codes: []signal.Code{code}})
	}
	l.mu.Unlock()
	select {
	case isOurs = <-claim:
	case <-time.After(claimWait):
		isOurs = true
	}
	if l.wake(); !isOurs {
		l.remove(code)
	}
	return isOurs
}

func (l *listing) remove(code signal.Code) {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if delete(l.codes, code); l.line != nil {
		l.ended = append(l.ended, code)
	}
	l.wake()
}
