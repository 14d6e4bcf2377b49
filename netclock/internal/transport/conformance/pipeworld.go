package conformance

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/pipelink"
)

// Messages as docs/protocol.md lays them out.
const (
	probeMessage   = "\x03\x00\x00\x00\x01"
	unknownMessage = "\xff\x00\x00\x00\x00"
	closeHeader    = "\x06\x00\x00\x00\x00"
)

// A pipeWorld is one check's bare pipes. It belongs to the check's goroutine.
type pipeWorld struct {
	*testing.T
	pair Pair
}

// A watchedPipe tells whether it has been closed, and closes its Pipe only once. Any goroutine may close it.
type watchedPipe struct {
	pipelink.Pipe
	closed atomic.Bool
}

func (p *watchedPipe) Close() error {
	if p.closed.Swap(true) {
		return nil
	}
	return p.Pipe.Close()
}

// open returns a connection that is closed when the check ends.
func (w *pipeWorld) open() (client, host pipelink.Pipes) {
	ctx, cancel := context.WithTimeout(w.Context(), linktest.Patience)
	defer cancel()
	client, host, err := w.pair(ctx)
	linktest.Must(w, err)
	for _, pipe := range []*pipelink.Pipe{&client.Reliable, &client.Unreliable, &host.Reliable, &host.Unreliable} {
		if *pipe != nil {
			*pipe = linktest.CloseLater(w, &watchedPipe{Pipe: *pipe})
		}
	}
	return client, host
}

func (w *pipeWorld) newHost(options Options) *pipelink.Host {
	host, err := pipelink.NewHost(&options)
	linktest.Must(w, err)
	return linktest.CloseLater(w, host)
}

// serve returns a bare connection to a new host, and a function that waits for the host to have let go of it.
func (w *pipeWorld) serve(options Options) (client pipelink.Pipes, wantReleased func()) {
	host := w.newHost(options)
	client, far := w.open()
	host.Serve(far)
	return client, func() {
		w.Helper()
		linktest.Until(w, "the host to close its pipes", func() bool {
			return wasClosed(far.Reliable) && wasClosed(far.Unreliable) && host.Counters().Joining == 0
		})
	}
}

func wasClosed(pipe pipelink.Pipe) bool {
	watched, ok := pipe.(*watchedPipe)
	return !ok || watched.closed.Load()
}

// await fails the check if call, which may block, does not return.
func (w *pipeWorld) await(what string, call func() error) error {
	w.Helper()
	result := make(chan error, 1)
	go func() { result <- call() }()
	select {
	case err := <-result:
		return err
	case <-time.After(linktest.Patience):
		w.Fatalf("gave up waiting for %s", what)
		return nil
	}
}

// wantRefusal reads a bare pipe up to the host's close.
func (w *pipeWorld) wantRefusal(pipe pipelink.Pipe, want error) {
	w.Helper()
	err := w.await("the host's refusal", func() error {
		for {
			message, err := pipe.Receive()
			if err != nil {
				return err
			}
			if reason, ok := bytes.CutPrefix(message, []byte(closeHeader)); ok && len(reason) > 0 {
				return peers.NewReason(peers.Code(reason[0]), string(reason[1:]))
			}
		}
	})
	if !errors.Is(err, want) {
		w.Fatalf("the connection ended with %q, want %q", err, want)
	}
}

// repeat sends a message, pausing after each, until the pipe fails, count is reached or the check ends.
func (w *pipeWorld) repeat(pipe pipelink.Pipe, message string, count int, pause time.Duration) {
	ctx := w.Context()
	var sending sync.WaitGroup
	sending.Go(func() {
		for i := 0; i < count && ctx.Err() == nil && pipe.Send([]byte(message)) == nil; i++ {
			time.Sleep(pause)
		}
	})
	w.Cleanup(func() {
		_ = pipe.Close() // it may have failed already
		_ = w.await("Close to end a Send", func() error {
			sending.Wait()
			return nil
		})
	})
}
