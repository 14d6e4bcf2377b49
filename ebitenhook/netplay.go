package ebitenhook

import (
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

// A viewer is a *netplay.Game, named by its methods so that other games do not link that package.
type viewer[V any] interface {
	Clock() *netclock.Clock
	Loop() *predict.Loop
	View(predicted, interpolated netclock.Position) V
	Err() error
}

// A Player is the Hook of a netplay.Game. It belongs to the game's goroutine.
type Player[V any] struct {
	*Hook
	game viewer[V]
}

// Play returns the hook of a *netplay.Game. Call its Update from yours, and its View in Draw.
func Play[V any](game viewer[V]) *Player[V] {
	h := newHook(game.Clock(), nil)
	h.followPrediction(game.Loop())
	return &Player[V]{h, game}
}

// Update is Hook.Update, and also returns the game's Err. A game that would rather show that error may go on calling it.
func (p *Player[V]) Update() error {
	err := p.Hook.Update()
	if p.followPrediction(p.game.Loop()); err != nil { // a client follows its host's mode
		return err
	}
	return p.game.Err()
}

// View returns the netplay.View to draw, and its frame. Call it once at the top of Draw, in place of BeginDraw.
func (p *Player[V]) View() (V, Frame) {
	f := p.BeginDraw()
	return p.game.View(f.Predicted, f.Interpolated), f
}
