// Command blobs is the README's game. Steer with the mouse, and eat the food to grow.
package main

import (
	"errors"
	"image"
	"image/color"
	"log"
	"os"
	"strings"

	"github.com/ebitempo/ebitempo/ebitenhook"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/roomlink"
	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/vector"
)

type Blob struct {
	X, Y  float32 `netplay:"glide,teleport=50"` // smooth motion between two steps
	Score float32
}
type World map[netplay.PlayerID]Blob // Nobody's blob is the food
type View = netplay.View[World]
type Window struct{ *ebitenhook.Player[View] } // which brings Update

func step(w *World, t netplay.Turn[image.Point]) { // the rules, run 30 times a second
	next := World{netplay.Nobody: (*w)[netplay.Nobody]}
	for _, player := range t.Players {
		b, food := (*w)[player.ID], next[netplay.Nobody]
		b.X += min(max(float32(player.Input.X)-b.X, -4), 4)
		b.Y += min(max(float32(player.Input.Y)-b.Y, -4), 4)
		if dx, dy := b.X-food.X, b.Y-food.Y; dx*dx+dy*dy < 10*10 {
			b.Score++
			next[netplay.Nobody] = Blob{X: 320 * t.Rand.Float32(), Y: 240 * t.Rand.Float32()}
		}
		next[player.ID] = b
	}
	*w = next
}

func (Window) Layout(int, int) (int, int) { return 320, 240 }
func (w Window) Draw(screen *ebiten.Image) {
	view, _ := w.View()
	for id, b := range view.World {
		vector.FillCircle(screen, b.X, b.Y, 4+b.Score, color.RGBA{255 - uint8(id*110), 200, uint8(id * 170), 255}, true)
	}
}

func main() {
	mouse := func() image.Point { return image.Pt(ebiten.CursorPosition()) }
	game, err := netplay.New(nil, netplay.Rules[World, image.Point]{Name: "blobs 1", Step: step}, mouse, nil)
	conn, linkErr := roomlink.HostOrJoin("blobs 1", strings.Join(os.Args[1:], " "), nil)
	if err = errors.Join(err, linkErr); err == nil {
		log.Println("to join: go run .", conn.Code())
		err = errors.Join(game.Start(conn), ebiten.RunGame(Window{ebitenhook.Play(game)}), conn.Close())
	}
	if err != nil {
		log.Fatal(err)
	}
}
