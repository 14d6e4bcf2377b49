package inputsync

import (
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

const (
	// A gauge remembers the worst frame in each of blockCount blocks, and leaves out the worst sixth of those. So
	// about one frame in 200 needs more than it says, and a single outage changes nothing.
	blockLength, blockCount = 500 * time.Millisecond, 24
	// After a change of the delay, inputs that were read under the old one come for up to settleTime.
	settleTime = time.Second
	// The delay falls only once less has been wanted for fallTime.
	fallTime = 3 * time.Second
)

// A gauge finds the input delay with which a client would have had each tick's inputs in time.
type gauge struct {
	blocks []netclock.Tick
	worst  netclock.Tick // in the block that is open
	opens  time.Time
	need   netclock.Tick
	// hasMoved holds from a change of host until the next sample, and settledAt is when samples count again.
	hasMoved  bool
	settledAt time.Time
}

// Settle leaves out the samples of the next moments.
func (g *gauge) Settle(now time.Time) { g.opens, g.worst = now.Add(settleTime), 0 }

// Forget drops the samples so far, since a player whom they waited for has gone. The need stays until there is a new one.
func (g *gauge) Forget() { g.blocks, g.opens, g.worst = nil, time.Time{}, 0 }

// Move drops the samples around a change of host, which tell of the wait and not of the link. The need falls by what that has added.
func (g *gauge) Move(excess netclock.Tick) { *g = gauge{need: g.need - excess, hasMoved: true} }

// Sample takes the delay that one frame would have needed. More than most is an outage.
func (g *gauge) Sample(now time.Time, needed, most netclock.Tick) {
	if g.hasMoved {
		g.hasMoved, g.settledAt = false, now.Add(settleTime)
	}
	if now.Before(g.settledAt) {
		return
	}
	if g.opens.IsZero() {
		g.opens = now.Add(blockLength / 2) // a client that has just joined is catching up
	}
	if now.Before(g.opens) {
		return
	}
	g.worst = max(g.worst, needed)
	if now.Sub(g.opens) < blockLength {
		return
	}
	if g.worst <= most {
		g.blocks = append(g.blocks[max(len(g.blocks)+1-blockCount, 0):], g.worst)
		sorted := slices.Sorted(slices.Values(g.blocks))
		leftOut := max(len(sorted)/6, min(len(sorted)/2, 2)) // an outage may lie across two
		g.need = sorted[len(sorted)-1-leftOut]
	}
	g.opens, g.worst = now, 0
}

// Need returns 0 until it knows.
func (g *gauge) Need() netclock.Tick { return g.need }

// An inputDelay is the input delay that a host has set for all.
type inputDelay struct {
	Ticks    netclock.Tick
	neededAt time.Time
}

// Follow rises at once to what the slowest client wants, and falls with patience.
func (d *inputDelay) Follow(now time.Time, wanted netclock.Tick) {
	if wanted >= d.Ticks || now.Sub(d.neededAt) > fallTime {
		d.Ticks, d.neededAt = wanted, now
	}
}
