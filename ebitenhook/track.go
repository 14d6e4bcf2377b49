package ebitenhook

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

// maxHistory is how many ticks a Value keeps while nothing is drawn.
const maxHistory = 256

// A span is the stretch of a timeline that one step covers, in ticks.
type span struct{ start, end float64 }

// A track follows one timeline's steps, for the Values set in them and the Draws that read those.
type track struct {
	epoch    int     // rises at each break in the timeline, across which nothing blends
	steps    int     // in this epoch
	origin   float64 // where the first of them began
	latest   span    // the step that is running, or ran last
	stepping bool
	drawn    time.Duration
	// needed is the oldest position that a later Draw can ask for.
	needed float64
}

func (t *track) restart() { *t = track{epoch: t.epoch + 1} }

func (t *track) step(start, end float64) {
	t.steps++
	if t.steps == 1 {
		t.origin = start
	}
	t.latest, t.stepping = span{start, end}, true
	t.needed = max(t.needed, end-maxHistory)
}

// draw returns the instant nearest to want that neither goes back nor needs a step that has not run.
// It moves on by at least glide, which is how a timeline that has stopped is drawn up to its last step.
func (t *track) draw(want, glide time.Duration, rate netclock.Rate) time.Duration {
	if t.steps == 0 {
		return max(want, 0)
	}
	whole := netclock.Tick(t.latest.end)
	newest := rate.Duration(whole) + time.Duration((t.latest.end-float64(whole))*float64(rate.TickLength()))
	t.drawn = max(t.drawn, min(max(want, t.drawn+glide), newest))
	t.needed = max(t.needed, float64(rate.Ticks(t.drawn)))
	return t.drawn
}
