package ui

import (
	"image/color"
	"math"
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/demo/internal/arena"
	"github.com/ebitempo/ebitempo/netclock/netplay"
)

// effectTime is how long an effect shows, in seconds.
const effectTime = 0.45

// mostShots may wait while nothing is drawn.
const mostShots = 16

// Effects are the flashes and sounds of one pane. They are for show, so nothing rolls them back.
type Effects struct {
	Speaker *Speaker // nil for silence
	running []effect
	now     float64      // of the shared clock, as last drawn
	shots   []arena.Shot // that are yet to be shown
}

type effect struct {
	start    float64
	from, to vec // a burst, if they are the same
	size     float64
	color    color.RGBA
}

// Listen shows a game's effects from now on.
func (e *Effects) Listen(stage netplay.Stage) {
	onFresh(stage, func(s arena.Shot) { e.shots = append(e.shots[max(len(e.shots)-mostShots, 0):], s) })
	onFresh(stage, func(c arena.Crash) { e.add(effect{e.now, c.At, c.At, 60, seatColor(int(c.Seat))}, "crash.wav") })
	onFresh(stage, func(p arena.Pickup) { e.add(effect{e.now, p.At, p.At, 28, gold}, "gem.wav") })
	onFresh(stage, func(arena.Fanfare) { e.add(effect{e.now, arena.Center, arena.Center, 220, accent}, "round.wav") })
}

// onFresh leaves out what an outage has held up.
func onFresh[E any](stage netplay.Stage, show func(E)) {
	netplay.OnEffect(stage, func(e E, late time.Duration) {
		if late.Seconds() < effectTime {
			show(e)
		}
	})
}

// Update takes the shared clock, in seconds. With holdShots, a shot waits until the world is drawn at its time.
func (e *Effects) Update(now float64, drawn time.Duration, holdShots bool) {
	e.now = now
	e.shots = slices.DeleteFunc(e.shots, func(s arena.Shot) bool {
		isDue := !holdShots || s.Time <= drawn.Seconds()
		if isDue {
			e.add(effect{now, s.From, s.To, 18, seatColor(int(s.Seat))}, "shot.wav")
		}
		return isDue
	})
}

func (e *Effects) add(added effect, sound string) {
	// Here and not in draw, which a hidden window does not call.
	e.running = append(slices.DeleteFunc(e.running, func(o effect) bool { return math.Abs(added.start-o.start) > effectTime }), added)
	e.Speaker.play(sound)
}

func (e *Effects) draw(c Canvas, now float64) {
	for _, effect := range e.running {
		age := max(now-effect.start, 0) / effectTime
		if age >= 1 {
			continue
		}
		if effect.from != effect.to {
			c.ray(effect.from, effect.to, effect.size*(1-age), fade(effect.color, 1-age))
			c.ray(effect.from, effect.to, 4, fade(ink, 1-2*age))
			continue
		}
		c.sprite(glowSprite(), effect.from, square(2*effect.size), 0, fade(effect.color, 0.7-2*age))
		for spark := range 14 {
			angle := float64(spark) * 2.4
			at := effect.from.Plus(arena.Polar(effect.size*math.Sqrt(age)*(0.6+0.1*float64(spark%5)), angle))
			c.sprite(glowSprite(), at, vec{X: 22, Y: 7}, angle, fade(effect.color, 1-age*age))
		}
	}
}
