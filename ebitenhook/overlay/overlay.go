// Package overlay draws a clock's health over any game.
//
//	debug := overlay.New(clock, nil)
//	debug.Draw(screen) // last in Draw
package overlay

import (
	"fmt"
	"math"
	"time"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

// The graphs scroll by one column in each columnTime.
const columns, columnTime = 150, 50 * time.Millisecond

// The graphs, as indexes.
const (
	roundTrip = iota
	offset
	stretch
	lead
	ticksPerFrame
	extra
	graphs
)

// A column holds the most extreme values of its time.
type column struct {
	values           [graphs]float64
	jumped, panicked bool
}

// An Overlay shows one clock. It belongs to the game's goroutine.
type Overlay struct {
	// Hidden makes Draw do nothing. A hidden overlay does not even listen to the clock.
	Hidden bool
	// Extra, if set, adds a graph of the game's own. Each Draw calls it for a value, and a caption of up to 25 letters.
	Extra func() (value float64, caption string)

	clock   *netclock.Clock
	loop    *predict.Loop
	now     func() time.Time
	removes []func() // of the handlers, while shown

	history [columns]column
	newest  int
	since   time.Time // when the newest column began
	pending column    // since the last Draw
	painter painter
}

// New returns an overlay for a clock and, unless it is nil, the clock's prediction loop.
func New(clock *netclock.Clock, loop *predict.Loop) *Overlay {
	return &Overlay{clock: clock, loop: loop, now: clock.Config().Now}
}

// Draw draws the overlay in the top left corner of screen, which may be a sub-image, at a size to suit it.
func (o *Overlay) Draw(screen *ebiten.Image) {
	if o.Hidden {
		for _, remove := range o.removes {
			remove()
		}
		o.removes = nil
		return
	}
	o.painter.paint(screen, o.sample(), o.oldestFirst)
}

func (o *Overlay) listen() {
	o.history, o.pending, o.since = [columns]column{}, column{}, o.now()
	o.removes = []func(){
		o.clock.OnTick(func(s netclock.Step) { o.pending.values[ticksPerFrame] += float64(s.Batch) }),
		o.clock.OnJump(func(netclock.Jump) { o.pending.jumped = true }),
		o.clock.Synchronizer().OnPanic(func(time.Duration) { o.pending.panicked = true }),
	}
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// A report is the overlay's text: a few lines, and a caption for each graph, or "" to leave it out.
type report struct {
	lines    []string
	captions [graphs]string
}

// sample adds this frame to the graphs.
func (o *Overlay) sample() (r report) {
	if o.removes == nil {
		o.listen()
	}
	s, now := o.clock.Stats(), o.pending
	now.values[roundTrip], now.values[offset] = milliseconds(s.RTT), milliseconds(s.RemoteOffset+s.ClockOffset)
	now.values[stretch] = 100 * (s.Stretch - 1)
	if o.loop != nil {
		state := o.loop.Timing()
		now.values[lead] = milliseconds(state.Lead)
		r.captions[lead] = fmt.Sprintf("lead %.0f, delay %.0f ms", milliseconds(state.Lead), milliseconds(state.Delay))
	}
	if o.Extra != nil {
		now.values[extra], r.captions[extra] = o.Extra()
	}
	o.record(now)

	status := "synced"
	if !s.Synced {
		status = "not synced"
	} else if s.Stale {
		status = fmt.Sprintf("silent for %.1f s", s.Silence.Seconds())
	}
	r.lines = []string{
		fmt.Sprintf("tick %d  factor %.2f", o.clock.Tick(), o.clock.TickFactor()),
		fmt.Sprintf("%s  loss %.0f%%", status, 100*s.Loss),
	}
	if o.loop != nil && !o.clock.IsHost() {
		r.lines = append(r.lines, describe(o.loop.Stats())...)
	}
	r.captions[roundTrip] = fmt.Sprintf("rtt %.0f, jitter %.0f ms", milliseconds(s.RTT), milliseconds(s.Jitter))
	r.captions[offset] = fmt.Sprintf("offset %+.2f ±%.0f ms", now.values[offset], math.Ceil(milliseconds(s.ErrorBound)))
	r.captions[stretch] = fmt.Sprintf("stretch %+.3f%%", now.values[stretch])
	r.captions[ticksPerFrame] = fmt.Sprintf("ticks per frame %.0f", o.history[o.newest].values[ticksPerFrame])
	return r
}

// describe returns the lines for prediction's counts, which run from Start.
func describe(s predict.Stats) []string {
	percent := func(part, whole int64) float64 { return 100 * float64(part) / float64(max(whole, 1)) }
	lines := []string{
		fmt.Sprintf("inputs late %.1f%%, lost %.1f%%", percent(s.LateInputs, s.Inputs), percent(s.LostInputs, s.Inputs)),
		fmt.Sprintf("starved %.1f%%, replays %.1f", percent(s.StarvedFrames, s.Frames), float64(s.ReplayedTicks)/float64(max(s.Frames, 1))),
	}
	if s.SnapshotsTooOld+s.SnapshotsTooNew > 0 {
		lines = append(lines, fmt.Sprintf("refused %d old, %d new", s.SnapshotsTooOld, s.SnapshotsTooNew))
	}
	if s.Compared > 0 {
		lines = append(lines,
			fmt.Sprintf("wrong %.1f%%, no input in %.0f%%", percent(s.Mispredicted, s.Compared), percent(s.MispredictedWithoutInput, s.Mispredicted)),
			fmt.Sprintf("by %.3g, at worst %.3g", s.MeanError, s.WorstError))
	}
	return lines
}

func (o *Overlay) record(now column) {
	at := o.now()
	elapsed := max(at.Sub(o.since), 0)
	o.since = at.Add(-elapsed % columnTime)
	for range min(elapsed/columnTime, columns) {
		o.newest = (o.newest + 1) % columns
		o.history[o.newest] = column{}
	}
	c := &o.history[o.newest]
	c.jumped, c.panicked, o.pending = c.jumped || now.jumped, c.panicked || now.panicked, column{}
	for g, value := range now.values {
		if math.Abs(value) > math.Abs(c.values[g]) {
			c.values[g] = value
		}
	}
}

func (o *Overlay) oldestFirst(yield func(int, column) bool) {
	for i := range columns {
		if !yield(i, o.history[(o.newest+1+i)%columns]) {
			return
		}
	}
}
