package ui

import (
	"fmt"
	"math"
	"slices"

	"github.com/hajimehoshi/ebiten/v2/text/v2"

	"github.com/ebitempo/ebitempo/demo/internal/arena"
)

const headerHeight, scoresHeight, margin = 64, 34, 10

// PaneSize is the size of one player's view.
var PaneSize = vec{X: arena.Width + 2*margin, Y: headerHeight + arena.Height + scoresHeight}

// A Scene is all that one player's view shows in one frame.
type Scene struct {
	Title, Hint string
	Tempo       string // "" at the usual speed
	// World has every ship where it is to be drawn. Seat is the player's own, or -1.
	World  arena.World
	Seat   int
	Ghosts *arena.World // nil for none

	// In seconds: the shared clock, and the timeline that the player's ship meets the hazards on.
	Clock, HazardTime float64

	// Notice covers the arena, if it is set.
	Notice, Detail string
}

// Draw draws the scene over the whole of a pane.
func (s *Scene) Draw(pane Canvas, effects *Effects) {
	s.drawHeader(pane)
	c := pane.Part(vec{X: margin, Y: headerHeight}, vec{X: arena.Width, Y: arena.Height})
	s.drawFloor(c)
	if s.World.Round > 0 {
		s.drawPieces(c)
		effects.draw(c, s.Clock)
		s.drawRound(pane, c)
		c.text(s.Tempo, vec{X: arena.Center.X, Y: arena.Height - 30}, 22, text.AlignCenter, accent)
		s.drawScores(pane)
	}
	if s.Notice != "" {
		drawNotice(c, s.Notice, s.Detail)
	}
}

// drawHeader has a metronome on the shared clock: two screens that are in sync beat together.
func (s *Scene) drawHeader(c Canvas) {
	right := PaneSize.X - margin
	room := right - 132 - margin
	c.text(c.shorten(Drawable(s.Title), 15, room-c.width("shared clock ", 12)), vec{X: margin, Y: 15}, 15, text.AlignStart, seatColor(s.Seat))
	c.text(c.shorten(Drawable(s.Hint), 12, room), vec{X: margin, Y: 33}, 12, text.AlignStart, faint)
	c.text(fmt.Sprintf("%d:%05.2f", int(s.Clock)/60, math.Mod(math.Floor(s.Clock*100)/100, 60)), vec{X: right - 124, Y: 15}, 15, text.AlignStart, ink)
	c.text("shared clock", vec{X: right - 132, Y: 15}, 12, text.AlignEnd, faint)
	for beat := range 8 {
		age := math.Mod(s.Clock*4-float64(beat)+8, 8)
		c.rect(vec{X: right - 124 + float64(beat)*16, Y: 28}, vec{X: 12, Y: 9}, grid)
		c.rect(vec{X: right - 124 + float64(beat)*16, Y: 28}, vec{X: 12, Y: 9}, fade(accent, 1-math.Floor(age)*0.7))
	}
}

func (s *Scene) drawFloor(c Canvas) {
	c.rect(vec{}, vec{X: arena.Width, Y: arena.Height}, edge)
	c.rect(square(2), vec{X: arena.Width - 4, Y: arena.Height - 4}, floor)
	for at := -280.0; at <= 280; at += 40 {
		c.rect(vec{X: arena.Center.X + at, Y: 2}, vec{X: 1, Y: arena.Height - 4}, grid)
		c.rect(vec{X: 2, Y: arena.Center.Y + at}, vec{X: arena.Width - 4, Y: 1}, grid)
	}
}

func (s *Scene) drawPieces(c Canvas) {
	hazards := arena.HazardsAt(s.HazardTime)
	c.ray(hazards.Beam[0], hazards.Beam[1], 26, fade(danger, 0.55))
	c.ray(hazards.Beam[0], hazards.Beam[1], 5, ink)
	for _, at := range slices.Concat(hazards.Beam[:], []vec{arena.Center}) {
		c.sprite(glowSprite(), at, square(30), 0, danger)
	}
	for _, mine := range hazards.Mines {
		c.sprite(mineSprite(), mine, square(4*arena.MineRadius), s.HazardTime*2, danger)
	}
	for _, gem := range s.World.Gems {
		c.sprite(glowSprite(), gem, square(52), 0, fade(gold, 0.22+0.1*math.Sin(s.Clock*2*math.Pi)))
		c.sprite(gemSprite(), gem, square(32), 0, gold)
	}
	for i, seat := range s.World.Seats {
		if s.Ghosts != nil && s.Ghosts.Seats[i].Taken() && s.Ghosts.Seats[i].Ship.Flying() {
			ghost := s.Ghosts.Seats[i].Ship
			c.sprite(shipSprite(), ghost.At, square(46), ghost.Angle, fade(ink, 0.3))
		}
		if seat.Taken() && seat.Ship.Flying() {
			s.drawShip(c, i, seat.Ship)
		}
	}
}

func (s *Scene) drawShip(c Canvas, seat int, ship arena.Ship) {
	color, label := seatColors[seat], fade(seatColors[seat], 0.75)
	if seat == s.Seat {
		label = ink
		if ship.Reload == 0 {
			c.ray(ship.At, ship.Aim(), 3, fade(color, 0.3))
		}
	}
	if ship.Shield > 0 {
		c.sprite(glowSprite(), ship.At, square(76), 0, fade(color, 0.45))
	}
	speed := math.Hypot(ship.Velocity.X, ship.Velocity.Y)
	c.sprite(glowSprite(), ship.At.Minus(arena.Polar(10+2*speed, ship.Angle)), vec{X: 10 * speed, Y: 14}, ship.Angle, fade(color, 0.8))
	c.sprite(shipSprite(), ship.At, square(46), ship.Angle, color)
	at, half := ship.At.Plus(vec{Y: math.Copysign(24, 50-ship.At.Y)}), c.width(s.name(seat), 11)/2+4
	at.X = min(max(at.X, half), arena.Width-half)
	c.text(s.name(seat), at, 11, text.AlignCenter, label)
}

// name cleans again what the host has sent.
func (s *Scene) name(seat int) string {
	name := Drawable(arena.CleanName(s.World.Seats[seat].Name))
	if s.World.Seats[seat].Absent() {
		return name + " (away)"
	}
	return name
}

// drawRound keeps its words off the places where ships start.
func (s *Scene) drawRound(pane, c Canvas) {
	const bannerTop = 126
	w, top := &s.World, vec{X: arena.Center.X, Y: bannerTop}
	untilStart := w.Start.Seconds() - s.HazardTime
	if untilStart <= 0 {
		status := fmt.Sprintf("Round %d  ·  first to %d  ·  %.0f s", w.Round, arena.WinningScore, math.Ceil(max(w.End.Seconds()-s.HazardTime, 0)))
		pane.text(status, vec{X: PaneSize.X / 2, Y: headerHeight - 11}, 13, text.AlignCenter, faint)
		return
	}
	headline, color := "Grab gems (+1), shoot ships (+2), avoid red (−1)", ink
	if 0 <= w.Winner && w.Winner < arena.MaxPlayers {
		headline, color = s.name(int(w.Winner))+" wins!", seatColors[w.Winner]
	} else if w.Round > 1 {
		headline = "A draw"
	}
	c.rect(vec{X: 2, Y: bannerTop}, vec{X: arena.Width - 4, Y: 76}, fade(Background, 0.75))
	c.text(headline, top.Plus(vec{Y: 24}), 22, text.AlignCenter, color)
	c.text(fmt.Sprintf("Round %d starts in %.0f", w.Round, math.Ceil(untilStart)), top.Plus(vec{Y: 56}), 16, text.AlignCenter, ink)
}

func (s *Scene) drawScores(c Canvas) {
	var seats []int
	for i, seat := range s.World.Seats {
		if seat.Taken() {
			seats = append(seats, i)
		}
	}
	each := min(arena.Width/float64(max(len(seats), 1)), 150)
	for place, i := range seats {
		seat, at := s.World.Seats[i], vec{X: margin + each*float64(place), Y: headerHeight + arena.Height + 14}
		label := s.name(i)
		if seat.Wins > 0 {
			label += fmt.Sprintf(" (%d won)", seat.Wins)
		}
		score := fmt.Sprint(seat.Score)
		indent := c.width(score, 14) + 5
		c.text(score, at, 14, text.AlignStart, ink)
		c.text(c.shorten(label, 12, each-indent-8), at.Plus(vec{X: indent}), 12, text.AlignStart, seatColors[i])
		c.rect(at.Plus(vec{Y: 12}), vec{X: each - 10, Y: 3}, grid)
		c.rect(at.Plus(vec{Y: 12}), vec{X: (each - 10) * min(float64(seat.Score)/arena.WinningScore, 1), Y: 3}, seatColors[i])
	}
}

func drawNotice(c Canvas, notice, detail string) {
	c.rect(vec{}, vec{X: arena.Width, Y: arena.Height}, fade(Background, 0.8))
	at := arena.Center.Minus(vec{Y: 40})
	c.text(notice, at, 28, text.AlignCenter, ink)
	at.Y += 16
	for _, line := range c.wrap(detail, 15, arena.Width-60) {
		at.Y += 22
		c.text(line, at, 15, text.AlignCenter, faint)
	}
}
