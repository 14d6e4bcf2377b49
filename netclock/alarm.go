package netclock

import (
	"context"
	"sync/atomic"
	"time"
)

// An alarm ends Run's sleep on time, also on a host with more work than processors.
//
// Under load, a goroutine that a timer wakes can wait 100 ms behind the network's, while one that
// a running goroutine wakes runs next. So Run waits on a channel, and whoever first sees that it
// is due rings: the timer, or the goroutine of any ping.
type alarm struct {
	due   atomic.Int64 // local time; 0 while nobody sleeps
	rung  chan struct{}
	timer *time.Timer
}

func newAlarm() alarm { return alarm{rung: make(chan struct{}, 1)} }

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

func (a *alarm) ring() { signal(a.rung) }

// signal never blocks: one that is already waiting in the channel does as well.
func signal(channel chan<- struct{}) {
	select {
	case channel <- struct{}{}:
	default:
	}
}
