package netclock

import (
	"context"
	"sync/atomic"
	"time"
)

// An alarm ends Run's sleep on time, also on a host with more work than processors.
//
// A goroutine that a timer wakes may wait behind thousands of the network's: 100 ms and more
// during a collection. One that a running goroutine wakes goes next. So the sleeper waits on
// a channel, and the first to see that it is due rings: the timer's goroutine, or any ping's.
type alarm struct {
	due   atomic.Int64 // local time; 0 while nobody sleeps
	rung  chan struct{}
	timer *time.Timer
}

// sleep returns after wait, when ctx ends, or now and then early.
func (a *alarm) sleep(ctx context.Context, now, wait time.Duration) {
	a.due.Store(int64(now + wait))
	if a.timer == nil {
		a.timer = time.AfterFunc(wait, a.ring)
	} else {
		a.timer.Reset(wait)
	}
	select {
	case <-ctx.Done():
	case <-a.rung:
	}
	a.due.Store(0)
	a.timer.Stop()
}

func (a *alarm) ringIfDue(now time.Duration) {
	if due := a.due.Load(); due != 0 && int64(now) >= due && a.due.CompareAndSwap(due, 0) {
		a.ring()
	}
}

func (a *alarm) ring() {
	select {
	case a.rung <- struct{}{}:
	default:
	}
}
