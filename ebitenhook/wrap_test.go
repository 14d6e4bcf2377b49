package ebitenhook_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/ebitempo/ebitempo/ebitenhook"
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

// An oldGame knows nothing of ticks.
type oldGame struct {
	justPressed             bool
	updates, presses, draws int
	err                     error
}

func (g *oldGame) Update() error {
	if g.updates++; g.justPressed {
		g.presses++
	}
	return g.err
}

func (g *oldGame) Draw(*ebiten.Image)         { g.draws++ }
func (g *oldGame) Layout(w, _ int) (int, int) { return w, 240 }

func TestAWrappedGameKeepsItsSpeedAndSeesEachPressOnce(t *testing.T) {
	for speed, options := range map[int]*ebitenhook.WrapOptions{60: nil, 30: {KeepTickRate: true}} {
		for _, hertz := range []float64{10, 30, 59.94, 144} {
			inEngine(t, 60, netclock.Config{}, func(e *engine) {
				game, finger := &oldGame{}, finger{start: time.Now()}
				wrapped := ebitenhook.Wrap(game, e.clock, options)
				ebitenhook.SetEdges(wrapped, func() bool { return game.justPressed })
				must(e, e.clock.Start(netclock.Offline()))
				e.draw, e.jitter = func() { wrapped.Draw(nil) }, time.Millisecond
				e.update = func() error {
					game.justPressed = finger.read().Pressed
					return wrapped.Update()
				}
				if e.draw(); game.draws != 0 {
					e.Error("drawn before its first Update")
				}
				e.play(21*time.Second, hertz)
				if off := game.updates - 21*speed; game.presses != 100 || off < -2 || off > 1 || game.draws == 0 {
					e.Errorf("%d ticks/s at %v Hz: %+v", speed, hertz, *game)
				}
				game.err = ebiten.Termination
				time.Sleep(100 * time.Millisecond)
				if err := wrapped.Update(); !errors.Is(err, ebiten.Termination) {
					e.Errorf("got %v, want the game's Termination", err)
				}
			})
		}
	}
}

// Ebitengine finds these by a type assertion.
var (
	_ ebiten.LayoutFer         = (*ebitenhook.Wrapper)(nil)
	_ ebiten.FinalScreenDrawer = (*ebitenhook.Wrapper)(nil)
)

type fancyGame struct{ oldGame }

func (*fancyGame) LayoutF(w, h float64) (float64, float64) { return w / 2, h / 2 }

func (g *fancyGame) DrawFinalScreen(ebiten.FinalScreen, *ebiten.Image, ebiten.GeoM) { g.draws = -1 }

func TestWrapForwardsTheOptionalMethods(t *testing.T) {
	inEngine(t, 60, netclock.Config{}, func(e *engine) {
		if w, h := ebitenhook.Wrap(&oldGame{}, e.clock, nil).LayoutF(3.5, 5); w != 3 || h != 240 {
			e.Errorf("Layout gave %v by %v", w, h)
		}
		game := &fancyGame{}
		wrapped := ebitenhook.Wrap(game, e.clock, nil)
		if w, h := wrapped.LayoutF(3, 5); w != 1.5 || h != 2.5 {
			e.Errorf("LayoutF gave %v by %v", w, h)
		}
		must(e, e.clock.Start(netclock.Offline()))
		must(e, wrapped.Update())
		if wrapped.DrawFinalScreen(nil, nil, ebiten.GeoM{}); game.draws != -1 {
			e.Error("DrawFinalScreen was not forwarded")
		}
	})
}

func TestAWrappedGameIsUpdatedBeforeItIsDrawnAtANewSize(t *testing.T) {
	inEngine(t, 60, netclock.Config{}, func(e *engine) {
		game := &oldGame{}
		wrapped := ebitenhook.Wrap(game, e.clock, &ebitenhook.WrapOptions{KeepTickRate: true})
		must(e, e.clock.Start(netclock.Offline()))
		for i, width := range []float64{320, 400} {
			for range 3 {
				time.Sleep(time.Millisecond) // too little for a tick to be due
				wrapped.LayoutF(width, 240)
				must(e, wrapped.Update())
			}
			if game.updates != i+1 {
				e.Errorf("%d Updates at the width %v, want %d", game.updates, width, i+1)
			}
		}
	})
}

func TestAWrappedGameSeesItsWindowCloseOnceWithOrWithoutATick(t *testing.T) {
	for _, lobby := range []bool{true, false} {
		inEngine(t, 60, netclock.Config{StartInLobby: lobby}, func(e *engine) {
			game := &oldGame{}
			wrapped := ebitenhook.Wrap(game, e.clock, nil)
			ebitenhook.SetClosing(wrapped)
			must(e, e.clock.Start(netclock.Offline()))
			time.Sleep(100 * time.Millisecond)
			if must(e, wrapped.Update()); game.updates != 1 {
				e.Errorf("in a lobby %v: %d Updates", lobby, game.updates)
			}
		})
	}
}

func TestAWrappedGameThatCannotGoOnEnds(t *testing.T) {
	for _, want := range []error{netclock.ErrTimeout, ebiten.Termination} {
		inEngine(t, 60, netclock.Config{}, func(e *engine) {
			host := netsim.NewHost()
			conn := host.Connect(netsim.NewPath(netsim.Symmetric(netsim.Direction{Loss: 1}), 1))
			defer func() { _, _ = conn.Close(), host.Close() }()
			wrapped := ebitenhook.Wrap(&oldGame{}, e.clock, nil)
			must(e, wrapped.Update())
			must(e, e.clock.Start(conn))
			if time.Sleep(11 * time.Second); errors.Is(want, ebiten.Termination) {
				wrapped.End(nil)
			}
			if err := wrapped.Update(); !errors.Is(err, want) {
				e.Errorf("got %v, want %v", err, want)
			}
		})
	}
}

// wrapAlone starts a wrapped game at a scale. pressed says whether an Update has a press.
func wrapAlone(e *engine, options *ebitenhook.WrapOptions, scale float64, pressed func() bool) *oldGame {
	game := &oldGame{}
	wrapped := ebitenhook.Wrap(game, e.clock, options)
	ebitenhook.SetEdges(wrapped, func() bool { return game.justPressed })
	must(e, e.clock.Start(netclock.Offline()))
	must(e, wrapped.Update())
	must(e, e.clock.Host().SetScale(scale))
	e.draw = func() { wrapped.Draw(nil) }
	e.update = func() error {
		game.justPressed = pressed()
		return wrapped.Update()
	}
	return game
}

func TestAWrappedGameSeesEachPressOnceAtAnyScale(t *testing.T) {
	for speed, options := range map[float64]*ebitenhook.WrapOptions{60: nil, 30: {KeepTickRate: true}} {
		for _, scale := range []float64{0.01, 0.1, 0.25, 0.5, 2} {
			for _, hertz := range []float64{30, 60, 144} {
				t.Run(fmt.Sprintf("%v ticks a second, scale %v, %v Hz", speed, scale, hertz), func(t *testing.T) {
					inEngine(t, 60, netclock.Config{}, func(e *engine) {
						finger := finger{start: time.Now()}
						game := wrapAlone(e, options, scale, func() bool { return finger.read().Pressed })
						if e.play(21*time.Second, hertz); game.presses != 100 {
							e.Errorf("saw %d of 100 presses", game.presses)
						}
						ticksOutnumberPresses := speed*scale > 5
						if ticksOutnumberPresses && game.updates != len(e.ticks) {
							e.Errorf("%d Updates in %d ticks", game.updates, len(e.ticks))
						}
					})
				})
			}
		}
	}
}

func TestAWrappedGameSoonGoesOnAfterAnEdgeInEveryUpdate(t *testing.T) {
	inEngine(t, 60, netclock.Config{}, func(e *engine) {
		scrolling := true
		game := wrapAlone(e, &ebitenhook.WrapOptions{KeepTickRate: true}, 1, func() bool { return scrolling })
		if e.play(2*time.Second, 60); game.presses != 120 {
			e.Errorf("saw %d of 120 edges", game.presses)
		}
		scrolling = false
		updates, ticks := game.updates, len(e.ticks)
		e.play(time.Second, 60)
		if skipped := (len(e.ticks) - ticks) - (game.updates - updates); skipped != 4 {
			e.Errorf("%d ticks had no Update, want 4", skipped)
		}
	})
}

func TestAWrappedGameGetsNoUpdateForAPressInAPauseOrALobby(t *testing.T) {
	inEngine(t, 60, netclock.Config{}, func(e *engine) {
		game := wrapAlone(e, nil, 0.25, func() bool { return true })
		_, err := e.clock.Host().Pause()
		must(e, err)
		e.play(time.Second, 60)
		before := game.updates
		e.play(time.Second, 60)
		must(e, e.clock.Host().EndMatch())
		if e.play(time.Second, 60); game.updates != before {
			e.Errorf("%d Updates", game.updates-before)
		}
	})
}

func TestAWrappedGameCanEndOnAPressBetweenTicks(t *testing.T) {
	inEngine(t, 60, netclock.Config{}, func(e *engine) {
		game := wrapAlone(e, nil, 0.01, func() bool { return true })
		game.err = ebiten.Termination
		if err := e.update(); !errors.Is(err, ebiten.Termination) {
			e.Errorf("got %v, want the game's Termination", err)
		}
	})
}
