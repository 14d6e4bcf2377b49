// Package hedge makes attempts that overlap, so that one which meets silence holds up no other.
package hedge

import (
	"context"
	"time"
)

// A Plan is some attempts at one thing.
type Plan[T any] struct {
	Count int
	// The next attempt starts after Gap, or as soon as all before it have failed.
	Gap time.Duration
	// Try must return when its context ends.
	Try func(ctx context.Context, attempt int) (T, error)
	// IsFinal, if set, tells an error after which no other attempt is wanted.
	IsFinal func(error) bool
	// Discard is given each success but the first.
	Discard func(T)
}

type outcome[T any] struct {
	value T
	err   error
}

// First returns the first success or final error, or else the first error. By then every attempt has returned.
func (p Plan[T]) First(ctx context.Context) (T, error) {
	ctx, cancel := context.WithCancel(ctx)
	outcomes := make(chan outcome[T], p.Count)
	started, ended := 0, 0
	defer func() {
		for cancel(); ended < started; ended++ {
			if late := <-outcomes; late.err == nil {
				p.Discard(late.value)
			}
		}
	}()
	var first outcome[T]
	for isDue := true; ; {
		if isDue && started < p.Count {
			go func(attempt int) {
				value, err := p.Try(ctx, attempt)
				outcomes <- outcome[T]{value, err}
			}(started)
			started++
		}
		select {
		case <-time.After(p.Gap):
			isDue = true
		case o := <-outcomes:
			if ended++; o.err == nil || (p.IsFinal != nil && p.IsFinal(o.err)) {
				return o.value, o.err
			}
			if ended == 1 {
				first = o
			}
			if isDue = ended == started; ended == p.Count {
				return first.value, first.err
			}
		}
	}
}
