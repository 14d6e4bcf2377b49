package netplay

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/snapshot"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

// maxLateness is how late a tap may reach the host and still count.
const maxLateness = 250 * time.Millisecond

// A lateTap is this player's input for a tick that the host has run without it. The host will
// run it when it comes, so it stays in the prediction, and the shot that it fired does not vanish meanwhile.
type lateTap[I any] struct {
	tick  netclock.Tick
	input predict.Input[input[I]]
}

func (in *input[I]) hasTap() bool { return in.Repeat().encoded != in.encoded }

// lateTaps returns those that a snapshot lacks, oldest first.
func (p *predictor[W, I]) lateTaps(stamp snapshot.Stamp) (taps []lateTap[I]) {
	if p.hello.watches {
		return nil
	}
	for tick := max(stamp.Settled, stamp.Tick-p.runner.rate.Ticks(maxLateness)) + 1; tick <= stamp.Tick; tick++ {
		if own := p.inputs.Own(tick); !own.Missing && own.Value.hasTap() {
			taps = append(taps, lateTap[I]{tick, own})
		}
	}
	return taps
}

// takeLateTap puts the oldest in the place of an input with no tap, as the host does.
func (f *frame[W, I]) takeLateTap(own predict.Input[input[I]], rate netclock.Rate) predict.Input[input[I]] {
	if len(f.lateTaps) == 0 || own.Value.hasTap() {
		return own
	}
	tap := f.lateTaps[0]
	tap.input.Age = rate.Duration(f.tick - tap.tick)
	f.lateTaps = f.lateTaps[1:]
	f.basis = 0 // the host may run it in another tick, which is no fault of Step's
	return tap.input
}

// settled returns the tick up to which no tap of this client's is still to come.
func (v *viewer) settled(tick netclock.Tick, rate netclock.Rate) netclock.Tick {
	if tick-v.lastGuess >= rate.Ticks(maxLateness) {
		return tick
	}
	return v.lastTap
}
