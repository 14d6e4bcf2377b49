package ebitenhook_test

import (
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

func TestOnePressIsOneAction(t *testing.T) {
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
				if x, _ := button.Pointer(); x != actions {
					e.Fatalf("action %d has the position of press %d", actions, x)
				}
			})
			if e.play(21*time.Second, hertz); actions != 100 {
				e.Errorf("%v Updates/s: %d actions", hertz, actions)
			}
		})
	}
}

func TestAnOldPressExpires(t *testing.T) {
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
