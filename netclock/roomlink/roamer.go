package roomlink

import (
	"context"
	"sync"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
)

const (
	// After roamSilence one end has probably changed its network, which no path survives.
	roamSilence = 1500 * time.Millisecond
	silenceGap  = 100 * time.Millisecond
)

var errMoved = peers.NewReason(peers.CodeTimeout, "the path to the host has changed")

// A roamer looks for a new path while the old one is silent, and gives up the old one only for that.
type roamer struct {
	call    func(context.Context) (peers.Watched, error)
	isOn    bool
	open    context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	spare   chan peers.Watched // what the last session's watcher has found
}

func newRoamer(call func(context.Context) (peers.Watched, error), isOn bool) *roamer {
	r := &roamer{call: call, isOn: isOn, spare: make(chan peers.Watched, 1)}
	r.open, r.cancel = context.WithCancel(context.Background())
	return r
}

// dial is a peers.Dialer. The last session has ended by then.
func (r *roamer) dial(ctx context.Context) (_ peers.Session, err error) {
	session := r.takeSpare()
	if session == nil {
		if session, err = r.call(ctx); err != nil {
			return nil, err
		}
	}
	if r.isOn {
		r.running.Go(func() { r.watch(session) })
	}
	return session, nil
}

func (r *roamer) takeSpare() peers.Watched {
	r.running.Wait()
	select {
	case session := <-r.spare:
		return session
	default:
		return nil
	}
}

func (r *roamer) watch(old peers.Watched) {
	for await(r.open, old, true) {
		ctx, cancel := context.WithCancel(r.open)
		r.running.Go(func() {
			defer cancel()
			await(ctx, old, false)
		})
		fresh, err := r.call(ctx)
		if err != nil {
			pause(ctx, retryGap)
		}
		cancel()
		if err == nil {
			r.spare <- fresh
			old.Close(errMoved)
			return
		}
	}
}

// await returns true when the session is silent or not, as asked, and false when it or ctx has ended.
func await(ctx context.Context, s peers.Watched, wantsSilence bool) bool {
	for {
		select {
		case <-ctx.Done():
			return false
		case <-s.Gone():
			return false
		case <-time.After(silenceGap):
			if (s.Silence() > roamSilence) == wantsSilence {
				return true
			}
		}
	}
}

// close is for after the last dial.
func (r *roamer) close() {
	r.cancel()
	if unused := r.takeSpare(); unused != nil {
		unused.Close(peers.Reason{})
	}
}
