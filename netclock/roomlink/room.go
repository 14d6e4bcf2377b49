package roomlink

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/traverse"
)

const (
	// A host pings after quietGap, or after worriedGap while a player is silent: its own network may have changed.
	quietGap, worriedGap = 5 * time.Second, 500 * time.Millisecond
	// While a player is silent, a ping has only worriedWait.
	worriedWait = 1500 * time.Millisecond
	// The wait between claims doubles up to lastClaimGap.
	firstClaimGap, lastClaimGap = 100 * time.Millisecond, 2 * time.Second
	// goodbyeWait is for the rendezvous to end the code. If it does not hear, it keeps the room for a while.
	goodbyeWait = 100 * time.Millisecond
)

// A room is a host's or an heir's hold on its code. Any goroutine may send, and use the atomic fields.
type room struct {
	venue   *traverse.Venue
	opening signal.Message
	prepare func() error // before each dial
	reign   func() signal.Reign
	hear    func(signal.Message) // gets all that is no part of a call

	line     atomic.Pointer[traverse.Line] // nil while it is broken
	heardAt  atomic.Pointer[time.Time]
	endsCode atomic.Bool // at the goodbye
}

// send drops a message while there is no line.
func (r *room) send(m signal.Message) {
	if line := r.line.Load(); line != nil {
		line.Send(m)
	}
}

// A switchboard takes the messages of a room's calls.
type switchboard interface {
	take(ctx context.Context, line *traverse.Line, m signal.Message)
	isWorried() bool
}

// claim gets a code, or the same one again.
func (r *room) claim(ctx context.Context) (*traverse.Line, error) {
	if err := r.prepare(); err != nil {
		return nil, err
	}
	r.opening.Reign = r.reign()
	line, opened, err := request(ctx, r.venue, r.opening, signal.Opened)
	if err != nil {
		return nil, err
	}
	r.opening.Token = cmp.Or(r.opening.Token, opened.Token)
	r.line.Store(line)
	r.heardAt.Store(new(time.Now()))
	r.hear(opened)
	return line, nil
}

// request opens a line, and returns the answer to its first message.
func request(ctx context.Context, venue *traverse.Venue, first signal.Message, want signal.Kind) (*traverse.Line, signal.Message, error) {
	line, answer, err := venue.Ask(ctx, first)
	if err == nil && answer.Kind != want {
		line.Close()
		return nil, answer, explain(answer)
	}
	return line, answer, err
}

func receiveWithin(ctx context.Context, line *traverse.Line, wait time.Duration) (signal.Message, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, wait, traverse.ErrSilent)
	defer cancel()
	return line.Receive(ctx)
}

// keep serves a line, which may be nil, and a new one whenever it breaks, until ctx ends.
func (r *room) keep(ctx context.Context, line *traverse.Line, calls switchboard) {
	if line == nil {
		line, _ = r.claim(ctx) // whatever has failed may mend
	}
	for {
		for gap := firstClaimGap; line == nil; gap = min(2*gap, lastClaimGap) {
			if !pause(ctx, gap/2+rand.N(gap/2)) { // so that hosts do not all come back at once
				return
			}
			line, _ = r.claim(ctx)
		}
		r.serve(ctx, line, calls)
		if r.line.Store(nil); ctx.Err() != nil {
			r.sayGoodbye(line)
		}
		line.Close()
		line = nil
	}
}

// sayGoodbye waits for the rendezvous to hang up, so that what was sent before has left too.
func (r *room) sayGoodbye(line *traverse.Line) {
	ctx, cancel := context.WithTimeout(context.Background(), goodbyeWait)
	defer cancel()
	if r.endsCode.Load() {
		line.Send(signal.Message{Kind: signal.Close})
	}
	for err := error(nil); err == nil; {
		_, err = line.Receive(ctx)
	}
}

// serve returns when the line is broken or silent.
func (r *room) serve(ctx context.Context, line *traverse.Line, calls switchboard) {
	pingedAt, isAnswered := time.Now(), true
	for {
		m, err := receiveWithin(ctx, line, worriedGap)
		switch {
		case err != nil && !errors.Is(err, traverse.ErrSilent):
			return
		case err == nil:
			isAnswered = true
			if r.heardAt.Store(new(time.Now())); m.Call != 0 {
				calls.take(ctx, line, m)
			} else {
				r.hear(m)
			}
		}
		gap, wait := quietGap, traverse.AnswerWait
		if calls.isWorried() {
			gap, wait = worriedGap, worriedWait
		}
		switch since := time.Since(pingedAt); {
		case !isAnswered && since >= wait:
			return
		case isAnswered && since >= gap:
			pingedAt, isAnswered = time.Now(), false
			line.Send(signal.Message{Kind: signal.Ping})
		}
	}
}

// pause is false if ctx ends first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
