// Package ebitenhook drives a netclock.Clock from Ebitengine's Update, and
// gives Draw smooth motion at any refresh rate.
//
//	func (g *Game) Update() error { return g.hook.Update() }
//
//	func (g *Game) tick(s netclock.Step) { g.x.Set(g.x.Get() + 90*s.Delta.Seconds()) }
//
//	func (g *Game) Draw(screen *ebiten.Image) {
//		f := g.hook.BeginDraw()
//		drawShip(screen, g.x.At(f))
//	}
//
// All of the package belongs to the game's goroutine.
package ebitenhook

import (
	"cmp"
	"sync"
	"time"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

// Options are the settings of a Hook. nil means the defaults.
type Options struct {
	// SyncToPhysics makes the tick rate the TPS, and has each Update run one
	// tick, with a rare 0 or 2 to follow the host. A client that adjusts to its
	// host's rate sets the TPS.
	SyncToPhysics bool
	// Prediction puts the loop's two timelines into each Frame, and has a Value that is
	// set in its steps drawn on the predicted one. A game with a loop needs it.
	Prediction *predict.Loop
}

// A Hook joins a Clock to a game's Update and Draw. It belongs to the game's goroutine.
type Hook struct {
	clock     *netclock.Clock
	now       func() time.Time
	physics   *physicsPacer // nil unless synced to physics
	pace      func(owed float64) int
	frames    frames
	ticks     track
	localTick netclock.Tick // of the last tick that the track has been given
	buttons   []*Button
	tapped    []keysButton
	reminder  startReminder
	err       error

	draws     int
	drawnAt   time.Time // of the last Draw
	lastScale float64   // before any pause

	prediction   *predict.Loop
	followed     *predict.Loop // that it has added its handlers to
	predicted    track
	stepIndex    int               // of the last step that the track has been given in this Update
	interpolated time.Duration     // as last drawn
	view         netclock.Position // the same
}

// New returns a hook for a clock, started or not. From then on, leave Advance to the hook.
func New(clock *netclock.Clock, options *Options) *Hook {
	h := newHook(clock, options)
	if options != nil && options.Prediction != nil {
		h.followPrediction(options.Prediction)
	} else {
		warn := sync.OnceFunc(h.warnOfUnknownLoop)
		clock.OnMatchStarted(func(netclock.MatchStart) { warn() })
	}
	return h
}

func newHook(clock *netclock.Clock, options *Options) *Hook {
	h := &Hook{clock: clock, now: clock.Config().Now, localTick: clock.LocalTick()}
	if options != nil && options.SyncToPhysics {
		h.physics = &physicsPacer{}
		h.physics.matchRates(clock)
		h.pace = h.physics.ticks
	}
	clock.OnMatchStarted(func(netclock.MatchStart) { h.restartTicks() })
	clock.OnJump(func(netclock.Jump) { h.restartTicks() })
	clock.OnStop(h.restartTicks)
	clock.OnBeforeTick(func(netclock.Step) { h.noteTick() })
	return h
}

func (h *Hook) restartTicks() {
	h.ticks.restart()
	h.localTick = h.clock.LocalTick()
}

// noteTick gives the running tick to its track, once.
func (h *Hook) noteTick() {
	if batch := h.clock.LocalTick() - h.localTick; batch > 0 {
		h.localTick += batch
		h.ticks.step(float64(h.clock.Tick()-batch), float64(h.clock.Tick()))
	}
}

// runningTrack returns the predicted track in a predicted step, and otherwise that of the ticks. It asks
// the clock and the loop, since the game's handler may run before the hook's own.
func (h *Hook) runningTrack() *track {
	if h.prediction != nil && h.noteStep() {
		return &h.predicted
	}
	h.noteTick()
	return &h.ticks
}

// Update runs the ticks that are due. Call it once from the game's Update, and
// return its error, which is the one given to End.
func (h *Hook) Update() error { return h.update(h.pace) }

func (h *Hook) update(pace func(owed float64) int) error {
	if h.err != nil {
		return h.err
	}
	start := h.now()
	h.reminder.check(h.clock, start)
	first := h.frames.beginUpdate(start, ebiten.TPS())
	for _, b := range h.buttons {
		b.poll(start)
	}
	if h.physics != nil {
		h.physics.matchRates(h.clock)
		h.physics.beginUpdate(first)
	}
	h.clock.AdvanceWith(netclock.Pacing{SameFrame: !first, Ticks: pace})
	h.ticks.stepping, h.predicted.stepping, h.stepIndex = false, false, 0
	h.showView(h.view) // a Button may have set an older one
	h.frames.endUpdate(start, h.now())
	return h.err
}

// End ends the game from inside a tick or any other handler: the clock stops,
// and Update returns err. nil means ebiten.Termination. The first call counts.
func (h *Hook) End(err error) {
	h.err = cmp.Or(h.err, err, ebiten.Termination)
	h.clock.Stop()
}

// FramePhysics returns the tick length over the time that the last frame took. It is for a tick
// that calls code which multiplies speeds by the frame's time on its own: multiply them by this
// first. It differs between peers, so shared and predicted code needs Step.Physics instead.
func (h *Hook) FramePhysics() netclock.PhysicsFactor {
	length := cmp.Or(h.frames.length, time.Second/ebiten.DefaultTPS)
	return netclock.PhysicsFactor(h.clock.Rate().TickLength()) / netclock.PhysicsFactor(length)
}
