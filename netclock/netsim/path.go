// Package netsim makes bad networks, for testing games.
//
// A [Path] delays and drops the packets of one client as its [Profile] says.
// [Host.Connect] puts an in-memory link on it. Inside testing/synctest that
// runs in virtual time: minutes of play take milliseconds. [Path.Wrap] puts
// real QUIC on the same path, and a [Clock] is a time source with faults.
package netsim

import (
	"math/rand/v2"
	"time"
)

// A Path is the network between one client and its host. The same seed and the
// same packets give the same delays and losses. Any goroutine may use it.
type Path struct{ up, down lane }

// NewPath returns a path that behaves as the profile says. It panics as Set does.
func NewPath(profile Profile, seed uint64) *Path {
	p := &Path{}
	p.up.model.random, p.down.model.random = rand.New(rand.NewPCG(seed, 1)), rand.New(rand.NewPCG(seed, 2))
	p.Set(profile)
	return p
}

// Set changes the profile for the packets sent from now on; its episodes and its
// trace start now. It panics if [Profile.Validate] fails.
func (p *Path) Set(profile Profile) {
	if err := profile.Validate(); err != nil {
		panic(err)
	}
	p.up.set(profile.Up, replay{profile.Trace, profile.TraceStart, up})
	p.down.set(profile.Down, replay{profile.Trace, profile.TraceStart, down})
}

// Cut drops all that is sent, both ways, for d from now. Cut(0) mends the path.
func (p *Path) Cut(d time.Duration) {
	until := time.Now().Add(d)
	p.up.cut(until)
	p.down.cut(until)
}

// IsCut reports whether a Cut still lasts.
func (p *Path) IsCut() bool {
	p.up.mu.Lock()
	defer p.up.mu.Unlock()
	return time.Now().Before(p.up.cutUntil)
}

// A Load is what has been sent one way, lost packets included.
type Load struct {
	Packets int64
	// Bytes leaves out the 28 of IPv4's and UDP's headers in each.
	Bytes int64
}

// Carried returns the load so far, from the client and to it.
func (p *Path) Carried() (up, down Load) { return p.up.carried(), p.down.carried() }

// OnArrival sets a function to call each time a packet reaches the client, for a measurement that needs
// that instant. It runs off the caller's goroutine and must not block. nil removes it.
func (p *Path) OnArrival(call func()) { p.down.onArrival.Store(&call) }
