package ebitenhook

import (
	"github.com/hajimehoshi/ebiten/v2"

	"github.com/ebitempo/ebitempo/netclock"
)

// maxDebt is how many ticks a wrapped game sits out, at most, to make up for Updates between ticks.
// Without a limit, a long scroll in slow motion would freeze it for minutes.
const maxDebt = 4

// WrapOptions are the settings of Wrap. nil means the defaults.
type WrapOptions struct {
	// KeepTickRate runs the game's Update at the clock's own tick rate, whatever
	// the TPS. The default is [Options.SyncToPhysics], which keeps the game's speed.
	KeepTickRate bool
}

// Wrap returns a game whose ticks are the Updates of an existing one. Give it to
// ebiten.RunGame. The game needs no change: it may go on calling inpututil, and
// sees each press once. Where no tick may run for a press, as in slow motion, the game gets
// its Update all the same and sits out a later tick, up to four in a row.
//
// Neither its Update nor its Draw runs before the match does, and a client that fails to
// join, or loses its host by then, ends with that error. In a pause it gets no Update. When the
// player closes the window it always gets one, so that it can see ebiten.IsWindowBeingClosed.
func Wrap(game ebiten.Game, clock *netclock.Clock, options *WrapOptions) *Wrapper {
	w := &Wrapper{game: game, hasEdge: new(edgeDetector).any, isClosing: ebiten.IsWindowBeingClosed}
	w.hook = New(clock, &Options{SyncToPhysics: options == nil || !options.KeepTickRate})
	w.pace = w.ticks
	clock.OnTick(w.tick)
	clock.OnAdvance(w.updateBetweenTicks)
	clock.OnMatchStarted(func(netclock.MatchStart) { w.debt = 0 })
	clock.OnDisconnected(func(err error) {
		if !w.updated { // or else the window would stay blank for ever
			w.hook.End(err)
		}
	})
	return w
}

// A Wrapper is the ebiten.Game that [Wrap] returns. It belongs to the game's goroutine.
type Wrapper struct {
	game ebiten.Game
	hook *Hook
	pace func(owed float64) int // ticks, bound once

	hasEdge, isClosing func() bool
	closing            bool // the game has yet to see that, in this Update
	urgent             bool // the game has yet to get this Update, and must
	debt               int  // Updates that it has had ahead of their ticks

	// Ebitengine promises a game an Update before its first Draw, and before the first at a new size.
	updated, resized bool
	size             [2]float64
}

// End is [Hook.End]: clock.OnDisconnected(wrapper.End) ends the game when its host is gone.
func (w *Wrapper) End(err error) { w.hook.End(err) }

// Update implements ebiten.Game.
func (w *Wrapper) Update() error {
	w.closing = w.isClosing()
	w.urgent = false
	if err := w.hook.update(w.pace); err != nil || !w.closing {
		return err
	}
	return w.updateGame()
}

func (w *Wrapper) tick(netclock.Step) {
	if w.debt > 0 && !w.urgent {
		w.debt--
		return
	}
	w.updateOrEnd()
}

// updateBetweenTicks gives the game an urgent Update for which the clock had no tick.
func (w *Wrapper) updateBetweenTicks() {
	if w.urgent && w.hook.clock.Scale() > 0 {
		w.debt = min(w.debt+1, maxDebt)
		w.updateOrEnd()
	}
}

func (w *Wrapper) updateOrEnd() {
	if err := w.updateGame(); err != nil {
		w.hook.End(err)
	}
}

func (w *Wrapper) updateGame() error {
	w.updated = true
	w.resized, w.closing, w.urgent = false, false, false
	return w.game.Update()
}

func (w *Wrapper) ticks(owed float64) int {
	count := int(owed)
	if w.hook.physics != nil {
		count = w.hook.physics.ticks(owed)
	}
	// No tick would lose a press, and two would repeat it. A later Update makes up the difference.
	w.urgent = w.hasEdge() || w.closing || w.resized
	if w.urgent {
		return 1
	}
	return count
}

// Draw implements ebiten.Game.
func (w *Wrapper) Draw(screen *ebiten.Image) {
	w.hook.BeginDraw()
	if w.updated {
		w.game.Draw(screen)
	}
}

// Layout implements ebiten.Game.
func (w *Wrapper) Layout(width, height int) (int, int) { return w.game.Layout(width, height) }

// LayoutF implements ebiten.LayoutFer, whether or not the game does.
func (w *Wrapper) LayoutF(width, height float64) (float64, float64) {
	width, height = w.layOut(width, height)
	if size := [2]float64{width, height}; size != w.size {
		w.size, w.resized = size, true
	}
	return width, height
}

func (w *Wrapper) layOut(width, height float64) (float64, float64) {
	if game, ok := w.game.(ebiten.LayoutFer); ok {
		return game.LayoutF(width, height)
	}
	screenWidth, screenHeight := w.game.Layout(max(int(width), 1), max(int(height), 1))
	return float64(screenWidth), float64(screenHeight)
}

// DrawFinalScreen implements ebiten.FinalScreenDrawer, whether or not the game does.
func (w *Wrapper) DrawFinalScreen(screen ebiten.FinalScreen, offscreen *ebiten.Image, geoM ebiten.GeoM) {
	if game, ok := w.game.(ebiten.FinalScreenDrawer); ok && w.updated {
		game.DrawFinalScreen(screen, offscreen, geoM)
		return
	}
	ebiten.DefaultDrawFinalScreen(screen, offscreen, geoM)
}
