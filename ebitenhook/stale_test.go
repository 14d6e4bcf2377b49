package ebitenhook_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/ebitempo/ebitempo/ebitenhook"
	"github.com/ebitempo/ebitempo/netclock"
)

// A trigger is pressed by the test. Each press shows in the next Update.
type trigger struct {
	pending bool
	presses int
}

func (t *trigger) pull() {
	t.pending = true
	t.presses++
}

func (t *trigger) read() ebitenhook.Reading {
	reading := ebitenhook.Reading{Pressed: t.pending, X: t.presses}
	t.pending = false
	return reading
}

// A gun fires at the very start of a tick, in a handler that is older than its button.
type gun struct {
	trigger
	button *ebitenhook.Button
	shots  int
}

func newGun(e *engine) *gun {
	g := &gun{}
	e.clock.OnBeforeTick(func(netclock.Step) {
		if g.button.Take() {
			g.shots++
		}
	})
	g.button = ebitenhook.NewButton(e.hook, g.read)
	return g
}

func TestAPressFromOutsideOfPlayFiresNoShot(t *testing.T) {
	start := func(c *netclock.Clock) error { return c.Start(netclock.Offline()) }
	startMatch := func(c *netclock.Clock) error { return c.Host().StartMatch(0) }
	pause := func(c *netclock.Clock) error {
		_, err := c.Host().Pause()
		return err
	}
	breaks := map[string]struct{ stop, play func(*netclock.Clock) error }{
		"lobby":   {func(c *netclock.Clock) error { return c.Host().EndMatch() }, startMatch},
		"rematch": {func(*netclock.Clock) error { return nil }, startMatch},
		"stopped": {func(c *netclock.Clock) error { c.Stop(); return nil }, start},
		"pause":   {pause, func(c *netclock.Clock) error { return c.Host().Resume() }},
		"one tick": {pause, func(c *netclock.Clock) error {
			_, err := c.Host().TickOnce()
			return err
		}},
	}
	for name, b := range breaks {
		for _, order := range []string{"before", "after"} {
			t.Run(name+" "+order, func(t *testing.T) {
				inEveryMode(t, netclock.Config{}, func(e *engine) {
					g := newGun(e)
					e.play(200*time.Millisecond, 60)
					must(e, b.stop(e.clock))
					e.play(200*time.Millisecond, 60)
					g.pull()
					if order == "after" {
						must(e, e.update())
						g.shots = 0 // a tick of the match before may have had it
					}
					must(e, b.play(e.clock))
					ticks := len(e.ticks)
					e.play(300*time.Millisecond, 10)
					if g.shots != 0 || len(e.ticks) == ticks {
						e.Errorf("%d shots in %d ticks", g.shots, len(e.ticks)-ticks)
					}

					must(e, e.clock.Host().Resume())
					e.play(100*time.Millisecond, 60)
					g.shots = 0
					g.pull()
					if e.play(100*time.Millisecond, 60); g.shots != 1 {
						e.Errorf("%d shots for a press in play", g.shots)
					}
				})
			})
		}
	}
}

func TestTheClickThatStartsTheClockFiresNoShot(t *testing.T) {
	inEngine(t, ebiten.SyncWithFPS, netclock.Config{}, func(e *engine) {
		e.attach(nil)
		g := newGun(e)
		g.pull()
		must(e, e.clock.Start(netclock.Offline()))
		if e.play(time.Second, 60); g.shots != 0 {
			e.Error("it fired")
		}
	})
}

func TestAButtonThatIsMadeOnTheClickOnStartFiresNoShot(t *testing.T) {
	inEveryMode(t, netclock.Config{StartInLobby: true}, func(e *engine) {
		e.play(100*time.Millisecond, 60)
		must(e, e.clock.Host().StartMatch(0))
		g := newGun(e)
		g.pull()
		if e.play(time.Second, 60); g.shots != 0 {
			e.Error("it fired")
		}
	})
}

func TestAButtonStartsAndResumesAMatch(t *testing.T) {
	inEveryMode(t, netclock.Config{StartInLobby: true}, func(e *engine) {
		var key trigger
		menu := ebitenhook.NewButton(e.hook, key.read)
		e.clock.OnAdvance(func() {
			switch {
			case !menu.Take():
			case !e.clock.InMatch():
				must(e, e.clock.Host().StartMatch(0))
			case e.clock.Paused():
				must(e, e.clock.Host().Resume())
			default:
				_, err := e.clock.Host().Pause()
				must(e, err)
			}
		})
		for i, want := range []float64{1, 0, 1} {
			key.pull()
			if e.play(200*time.Millisecond, 60); e.clock.Scale() != want {
				e.Errorf("the scale is %v after press %d", e.clock.Scale(), i+1)
			}
		}
	})
}

func TestUnderPredictionAPauseIsThatOfTheOwnShip(t *testing.T) {
	for _, s := range []seating{
		{link: "far", rate: 30, every: 1, hertz: 60},
		{link: "far", rate: 30, every: 1, hertz: 60, delay: 3},
		{link: "lan", rate: 60, every: 1, hertz: 144, delay: 2},
	} {
		atTable(t, s, func(g *table) {
			var key trigger
			g.button = ebitenhook.NewButton(g.hook, key.read)
			g.play(5*time.Second, g.hertz)

			// The player presses whenever the last Draw showed the ship at rest, and once as it moves again.
			var rested bool
			var inPlay shot
			g.onDraw = func(ebitenhook.Frame) {
				now, _ := g.loop.TimesIn(0)
				soon, _ := g.loop.TimesIn(time.Millisecond)
				if now == soon {
					rested = true
					key.pull()
				} else if rested && inPlay == 0 && !key.pending {
					key.pull()
					inPlay = shot(key.presses)
				}
			}
			_, err := g.host.Host().Pause()
			must(g, err)
			g.play(time.Second, g.hertz)
			if !g.button.Peek() {
				g.Error("the button is dead in the pause")
			}
			must(g, g.host.Host().Resume())
			g.play(3*time.Second, g.hertz)
			if _, fired := g.views[inPlay]; !fired || len(g.views) != 1 {
				g.Errorf("%d shots, want only that of press %d: %v", len(g.views), inPlay, fired)
			}
		})
	}
}

func TestInSlowMotionAPressWaitsForItsTick(t *testing.T) {
	for _, scale := range []float64{0.01, 0.03} {
		t.Run(fmt.Sprint(scale), func(t *testing.T) {
			inEveryMode(t, netclock.Config{}, func(e *engine) {
				g := newGun(e)
				var other trigger
				ignored := ebitenhook.NewButton(e.hook, other.read)
				e.play(100*time.Millisecond, 60)
				must(e, e.clock.Host().SetScale(scale))
				other.pull()
				for range 3 {
					g.pull()
					e.play(100*time.Millisecond, 60)
				}
				if e.play(15*time.Second, 60); g.shots != 3 || ignored.Peek() {
					e.Errorf("%d shots for 3 presses; one that ticks ignore is kept: %v", g.shots, ignored.Peek())
				}
			})
		})
	}
	atTable(t, seating{link: "broadband", rate: 30, every: 1, hertz: 60}, func(g *table) {
		var key trigger
		g.button = ebitenhook.NewButton(g.hook, key.read)
		g.play(3*time.Second, g.hertz)
		must(g, g.host.Host().SetScale(0.01))
		for range 3 {
			g.play(time.Second, g.hertz)
			key.pull()
		}
		if g.play(15*time.Second, g.hertz); len(g.views) != 3 {
			g.Errorf("%d shots for 3 presses", len(g.views))
		}
	})
}

func TestAPressDoesNotOutlastAStall(t *testing.T) {
	inEngine(t, ebiten.SyncWithFPS, netclock.Config{}, func(e *engine) {
		e.startAlone(nil)
		g := newGun(e)
		e.play(100*time.Millisecond, 60)
		g.pull()
		e.frame()
		time.Sleep(3 * time.Second)
		if e.play(100*time.Millisecond, 60); g.shots != 0 {
			e.Error("it fired 3 s late")
		}
	})
}

func TestAPressInTheFirstUpdateOfAPauseIsNotKept(t *testing.T) {
	inEngine(t, ebiten.SyncWithFPS, netclock.Config{}, func(e *engine) {
		e.startAlone(nil)
		var key trigger
		button := ebitenhook.NewButton(e.hook, key.read)
		e.play(100*time.Millisecond, 60)
		_, err := e.clock.Host().Pause()
		must(e, err)
		key.pull()
		if e.play(200*time.Millisecond, 10); !button.Peek() {
			e.Error("lost inside the pause")
		}
		must(e, e.clock.Host().Resume())
		if e.play(100*time.Millisecond, 60); button.Peek() {
			e.Error("kept beyond the pause")
		}
	})
}
