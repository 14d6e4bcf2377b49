package ui

import (
	"image/color"
	"math"
	"slices"

	"github.com/ebitempo/ebitempo/demo/internal/arena"
)

// effectTime is how long an effect shows, in seconds.
const effectTime = 0.45

// Effects are the flashes and sounds of one pane. They are for show, so nothing rolls them back.
type Effects struct {
	Speaker *Speaker // nil for silence
	running []effect
}

type effect struct {
	start    float64
	from, to vec // a burst, if they are the same
	size     float64
	color    color.RGBA
}

// Shot shows a ship firing, at a time of the shared clock.
func (e *Effects) Shot(now float64, seat int, ship arena.Ship) {
	e.add(effect{now, ship.At, ship.Aim(), 18, seatColors[seat]}, "shot.wav")
}

// Crash shows a ship going down.
func (e *Effects) Crash(now float64, seat int, ship arena.Ship) {
	e.add(effect{now, ship.At, ship.At, 60, seatColors[seat]}, "crash.wav")
}

// Gem shows a gem being taken.
func (e *Effects) Gem(now float64, at vec) { e.add(effect{now, at, at, 28, gold}, "gem.wav") }

// Round announces the start of a round.
func (e *Effects) Round(now float64) {
	e.add(effect{now, arena.Center, arena.Center, 220, accent}, "round.wav")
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
