package ebitenhook_test

import (
	"errors"
	"testing"
	"time"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/ebitempo/ebitempo/ebitenhook"
	"github.com/ebitempo/ebitempo/netclock"
)

// A finger presses 100 times, 200 ms apart. Each press shows in one Update, as in Ebitengine.
type finger struct {
	start   time.Time
	presses int
}

func (f *finger) read() ebitenhook.Reading {
	pressed := f.presses < 100 && time.Since(f.start) > time.Duration(f.presses+1)*200*time.Millisecond
	if pressed {
		f.presses++
	}
	return ebitenhook.Reading{Pressed: pressed, X: f.presses}
}

func TestD6OnePressIsOneAction(t *testing.T) {
	for _, hertz := range []float64{7.5, 10, 60, 144} {
		inEngine(t, ebiten.SyncWithFPS, netclock.Config{}, func(e *engine) {
			e.startAlone(nil)
			button, actions := ebitenhook.NewButton(e.hook, (&finger{start: time.Now()}).read), 0
			e.clock.OnTick(func(netclock.Step) {
				peeked := button.Peek()
				if button.Take() != peeked {
					e.Error("Peek and Take disagree")
				}
				if peeked {
					actions++
				}
				if x, _ := button.Position(); x != actions {
					e.Fatalf("action %d has the position of press %d", actions, x)
				}
			})
			if e.play(21*time.Second, hertz); actions != 100 {
				e.Errorf("%v Updates/s: %d actions", hertz, actions)
			}
		})
	}
}

func TestD6AnOldPressExpires(t *testing.T) {
	inEngine(t, ebiten.SyncWithFPS, netclock.Config{}, func(e *engine) {
		e.startAlone(nil)
		reading := ebitenhook.Reading{Pressed: true}
		button := ebitenhook.NewButton(e.hook, func() ebitenhook.Reading { return reading })
		e.frame()
		reading = ebitenhook.Reading{Held: true}
		if e.play(900*time.Millisecond, 60); !button.Peek() || !button.Held() {
			e.Error("lost within the stall threshold")
		}
		if e.play(200*time.Millisecond, 60); button.Take() {
			e.Error("still there past the stall threshold")
		}
		button.Remove()
		if e.frame(); button.Held() {
			e.Error("still read after Remove")
		}
	})
}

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

func TestD7AWrappedGameKeepsItsSpeedAndSeesEachPressOnce(t *testing.T) {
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

type fancyGame struct{ oldGame }

func (*fancyGame) LayoutF(w, h float64) (float64, float64) { return w / 2, h / 2 }

func (g *fancyGame) DrawFinalScreen(ebiten.FinalScreen, *ebiten.Image, ebiten.GeoM) { g.draws = -1 }

func TestWrapForwardsTheOptionalMethods(t *testing.T) {
	inEngine(t, 60, netclock.Config{}, func(e *engine) {
		if w, h := ebitenhook.Wrap(&oldGame{}, e.clock, nil).(ebiten.LayoutFer).LayoutF(3.5, 5); w != 3 || h != 240 {
			e.Errorf("Layout gave %v by %v", w, h)
		}
		game := &fancyGame{}
		wrapped := ebitenhook.Wrap(game, e.clock, nil)
		if w, h := wrapped.(ebiten.LayoutFer).LayoutF(3, 5); w != 1.5 || h != 2.5 {
			e.Errorf("LayoutF gave %v by %v", w, h)
		}
		must(e, e.clock.Start(netclock.Offline()))
		must(e, wrapped.Update())
		if wrapped.(ebiten.FinalScreenDrawer).DrawFinalScreen(nil, nil, ebiten.GeoM{}); game.draws != -1 {
			e.Error("DrawFinalScreen was not forwarded")
		}
	})
}
