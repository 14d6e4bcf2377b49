package main

import (
	"image"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/ebitempo/ebitempo/demo/internal/arena"
	"github.com/ebitempo/ebitempo/demo/internal/ui"
)

// overlaySize is that of the overlay's own column, beside a pane, where it covers nothing.
var overlaySize = arena.Vec{X: 250, Y: ui.PaneSize.Y}

// On a touch screen, in points: the widths of the button that opens the panel, and of the panel beside the pane.
const openerWidth, sidePanelWidth = 136, 368

// columnWidth is that of one player's pane and overlay.
func (g *game) columnWidth() float64 {
	if g.view.overlay {
		return ui.PaneSize.X + overlaySize.X
	}
	return ui.PaneSize.X
}

func (g *game) size() arena.Vec {
	width := g.columnWidth() * float64(len(g.players))
	return arena.Vec{X: width, Y: ui.PaneSize.Y + g.panel.Height(width)}
}

func (g *game) Draw(screen *ebiten.Image) {
	screen.Fill(ui.Background)
	if g.panel.ForFingers {
		g.drawForFingers(screen)
		return
	}
	size := g.size()
	canvas := ui.Fit(screen, size)
	for i, p := range g.players {
		left := g.columnWidth() * float64(i)
		p.draw(canvas.Part(arena.Vec{X: left}, ui.PaneSize), g.view, g.host.world())
		p.drawOverlay(canvas.Part(arena.Vec{X: left + ui.PaneSize.X}, overlaySize), g.view)
	}
	g.panel.Draw(canvas.Part(arena.Vec{Y: ui.PaneSize.Y}, size), size.X)
}

// drawForFingers gives the pane all the room that it can use, and the controls their own size on any screen.
func (g *game) drawForFingers(screen *ebiten.Image) {
	p := g.players[0]
	canvas, size := ui.Points(screen)
	room, panelAt := size, size // for the pane, and the panel's corner
	if g.panelIsOpen && size.X > size.Y {
		room.X = max(size.X-sidePanelWidth, size.X/3)
		panelAt = arena.Vec{X: room.X}
	} else if g.panelIsOpen {
		room.Y = max(size.Y-g.panel.Height(size.X), size.Y/3)
		panelAt = arena.Vec{Y: room.Y}
	}
	paneSize := ui.PaneSize.Times(min(room.X/ui.PaneSize.X, room.Y/ui.PaneSize.Y))
	pane := ui.Fit(canvas.Part(arena.Vec{X: (room.X - paneSize.X) / 2}, paneSize).Image, ui.PaneSize)
	pane.LeastText = 11 * canvas.Scale
	p.draw(pane, g.view, g.host.world())

	var free float64 // where the room under the pane begins; on a wide screen, the room is beside it
	if size.Y > size.X {
		free = paneSize.Y
	}
	p.drawOverlay(canvas.Part(arena.Vec{Y: free}, size), g.view)
	if g.panelIsOpen {
		g.opener.Hide()
		g.panel.Draw(canvas.Part(panelAt, size), size.X-panelAt.X)
		return
	}
	g.panel.Hide()
	g.thumbs.Draw(canvas, size)
	g.opener.Draw(canvas.Part(arena.Vec{X: size.X - openerWidth, Y: free}, size), openerWidth)
}

// useFingers changes to the layout for a touch screen, which shows one player.
func (g *game) useFingers() {
	g.panel.ForFingers, g.panel.Title = true, ""
	g.panel.Buttons = g.newPanel().Buttons
	g.players[0].controls.hint, g.players[0].controls.howToRetry = "Drag anywhere to fly", "Tap to try again."
	g.opener = ui.Panel{ForFingers: true, Buttons: []ui.Button{action(ebiten.KeyT, "Play-testing", func() { g.panelIsOpen = true })}}
}

func (g *game) isOnAButton(at image.Point) bool { return g.panel.Covers(at) || g.opener.Covers(at) }
