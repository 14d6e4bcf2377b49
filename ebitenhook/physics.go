package ebitenhook

import (
	"math"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/ebitempo/ebitempo/netclock"
)

const (
	// A correction moves the phase by a whole tick. Just over a half keeps jitter from undoing it.
	maxPhase = 0.55
	// Above 60 Hz, Updates come up to half a frame early or late; the phase is averaged over this many.
	phaseFrames = 16
	// A frame this many ticks off is no jitter, and is corrected at once.
	farOff = 1.5
)

// A physicsPacer gives each Update one tick for as long as that keeps up with the host.
type physicsPacer struct {
	tps int // as last seen or set

	first   bool    // the Update is its frame's first
	updates int     // that have asked for ticks in this frame
	owed    float64 // at the frame's first Update
	left    float64 // owed after its latest
	phase   float64 // the average of what frames leave owed
}

// matchRates gives the clock a TPS that the game has set, or else Ebitengine the clock's rate.
func (p *physicsPacer) matchRates(clock *netclock.Clock) {
	tps := ebiten.TPS()
	if tps != p.tps && tps > 0 {
		_ = clock.SetTickRate(tps) // refused in mid-match, when the TPS has to give way
	}
	p.tps = int(clock.Rate())
	if p.tps != tps {
		ebiten.SetTPS(p.tps)
	}
}

func (p *physicsPacer) beginUpdate(first bool) { p.first = first }

func (p *physicsPacer) ticks(owed float64) int {
	count := 1
	if p.first {
		count = p.openFrame(owed)
		p.updates, p.owed = 0, owed
	}
	if owed-1 < -farOff {
		count = 0
	}
	p.updates++
	p.left = owed - float64(count)
	return count
}

// openFrame returns the ticks for a frame's first Update. Every correction is made here, since
// only now is it known how many Updates the last frame had.
func (p *physicsPacer) openFrame(owed float64) int {
	if starved := p.owed-float64(p.updates) >= farOff; starved {
		// Ebitengine gives up on a backlog, so its Updates will not cover this one.
		p.phase = owed - math.Round(owed)
		return max(int(math.Round(owed))-(p.updates-1), 1)
	}
	p.phase += (p.left - p.phase) / phaseFrames
	switch {
	case p.phase > maxPhase && p.left > 0:
		p.phase--
		return 2
	case p.phase < -maxPhase && p.left < 0:
		p.phase++
		return 0
	}
	return 1
}
