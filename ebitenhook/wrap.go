package ebitenhook

import (
	"github.com/hajimehoshi/ebiten/v2"

	"github.com/ebitempo/ebitempo/netclock"
)

// WrapOptions are the settings of Wrap. nil means the defaults.
type WrapOptions struct {
	// KeepTickRate runs the game's Update at the clock's own tick rate, whatever
	// the TPS. The default is [Options.SyncToPhysics], which keeps the game's speed.
	KeepTickRate bool
}

// Wrap returns a game whose ticks are the Updates of an existing one. Give it to
// ebiten.RunGame. The game needs no change: it may go on calling inpututil, and
// sees each press once. Neither its Update nor its Draw runs before the first tick.
func Wrap(game ebiten.Game, clock *netclock.Clock, options *WrapOptions) ebiten.Game {
	w := &wrapper{game: game, hasEdge: new(edgeDetector).any}
	w.hook = New(clock, &Options{SyncToPhysics: options == nil || !options.KeepTickRate})
	w.pace = w.ticks
	clock.OnTick(func(netclock.Step) {
		w.updated = true
		if err := game.Update(); err != nil {
			w.hook.End(err)
		}
	})
	return w
}

type wrapper struct {
	game    ebiten.Game
	hook    *Hook
	pace    func(owed float64) int // ticks, bound once
	hasEdge func() bool
	updated bool // Ebitengine promises a game an Update before its first Draw
}

func (w *wrapper) Update() error { return w.hook.update(w.pace) }

func (w *wrapper) ticks(owed float64) int {
	count := int(owed)
	if w.hook.physics != nil {
		count = w.hook.physics.ticks(owed)
	}
	// No tick would lose a press, and two would repeat it. A later Update makes up the difference.
	if w.hasEdge() {
		return 1
	}
	return count
}

func (w *wrapper) Draw(screen *ebiten.Image) {
	w.hook.BeginDraw()
	if w.updated {
		w.game.Draw(screen)
	}
}

func (w *wrapper) Layout(width, height int) (int, int) { return w.game.Layout(width, height) }

func (w *wrapper) LayoutF(width, height float64) (float64, float64) {
	if game, ok := w.game.(ebiten.LayoutFer); ok {
		return game.LayoutF(width, height)
	}
	screenWidth, screenHeight := w.game.Layout(max(int(width), 1), max(int(height), 1))
	return float64(screenWidth), float64(screenHeight)
}

func (w *wrapper) DrawFinalScreen(screen ebiten.FinalScreen, offscreen *ebiten.Image, geoM ebiten.GeoM) {
	if game, ok := w.game.(ebiten.FinalScreenDrawer); ok && w.updated {
		game.DrawFinalScreen(screen, offscreen, geoM)
		return
	}
	ebiten.DefaultDrawFinalScreen(screen, offscreen, geoM)
}
