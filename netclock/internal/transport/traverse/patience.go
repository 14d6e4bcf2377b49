package traverse

import (
	"context"
	"time"
)

// WithPatience is context.WithTimeoutCause, but a stall counts for little. A page that compiles its shaders hears nothing meanwhile.
func WithPatience(ctx context.Context, wait time.Duration, cause error) (context.Context, func()) {
	const slice = 250 * time.Millisecond
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for ; wait > 0 && ctx.Err() == nil; wait -= slice {
			select {
			case <-time.After(min(wait, slice)):
			case <-ctx.Done():
			}
		}
		cancel(cause)
	}()
	return ctx, func() { cancel(nil) }
}
