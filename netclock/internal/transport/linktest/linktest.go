// Package linktest holds what the tests of the links share.
package linktest

import (
	"io"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

// Patience bounds every wait. It is no target: a test that passes never waits this long.
const Patience = 30 * time.Second

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// CloseLater closes c when the test ends, whatever state the test left it in.
func CloseLater[C io.Closer](t testing.TB, c C) C {
	t.Cleanup(func() { _ = c.Close() })
	return c
}

// Until calls done every few milliseconds until it is true.
func Until(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Next waits for the link's next event, which must be of the given kind.
func Next(t testing.TB, link netclock.Link, kind netclock.LinkEventKind) (event netclock.LinkEvent) {
	t.Helper()
	Until(t, "an event", func() (ok bool) {
		event, ok = link.Poll()
		return ok
	})
	if event.Kind != kind {
		t.Fatalf("got an event of kind %d (error %v), want kind %d", event.Kind, event.Err, kind)
	}
	return event
}

// Start returns a clock started on link, and stops it when the test ends.
func Start(t testing.TB, config netclock.Config, link netclock.Link) *netclock.Clock {
	t.Helper()
	clock, err := netclock.New(config)
	Must(t, err)
	Must(t, clock.Start(link))
	t.Cleanup(clock.Stop)
	return clock
}

// Play advances the clocks at 60 frames a second for d, calling each after every frame if it is not nil.
func Play(d time.Duration, each func(), clocks ...*netclock.Clock) {
	for end := time.Now().Add(d); time.Now().Before(end); time.Sleep(time.Second / 60) {
		for _, clock := range clocks {
			clock.Advance()
		}
		if each != nil {
			each()
		}
	}
}

// ManualTime is a time source that moves only when told. Any goroutine may use it.
type ManualTime struct{ elapsed atomic.Int64 }

// Now reads it.
func (m *ManualTime) Now() time.Time { return time.Unix(1e9, m.elapsed.Load()) }

// Add moves it on.
func (m *ManualTime) Add(d time.Duration) { m.elapsed.Add(int64(d)) }
