// Command netplay is a whole multiplayer game. Run it, then again with the string that it prints.
// The arrows fly, and the space bar fires.
package main

import (
	"errors"
	"fmt"
	"image/color"
	"log"
	"math"
	"os"
	"slices"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/ebitenutil"
	"github.com/hajimehoshi/ebiten/v2/inpututil"
	"github.com/hajimehoshi/ebiten/v2/vector"

	"github.com/ebitempo/ebitempo/ebitenhook"
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

// The rules.

const width, height, shipSize, shipSpeed, shotSpeed = 480, 320, 10, 4, 12

var rules = netplay.Rules[World, Keys]{Name: "shots 2", Step: step, Legal: legal}

type Keys struct {
	X, Y int8
	Fire bool `netplay:"tap"`
}

type World struct {
	Ships []Ship
	Shots []Shot
}

type Ship struct {
	Player     netplay.PlayerID `netplay:"id"`
	X, Y       float32          `netplay:"glide,teleport=100"`
	AimX, AimY int8
	Score      int
}

type Shot struct {
	ID     netplay.ID `netplay:"id"`
	Owner  netplay.PlayerID
	X, Y   float32 `netplay:"glide"`
	VX, VY float32
}

func step(w *World, t netplay.Turn[Keys]) {
	w.Ships = slices.DeleteFunc(w.Ships, func(s Ship) bool { return slices.Contains(t.Left, s.Player) })
	for _, id := range t.Joined {
		w.Ships = append(w.Ships, Ship{Player: id, X: float32(t.Rand.IntN(width)), Y: height / 2, AimX: 1})
	}
	for i := range w.Ships {
		p, _ := t.Player(w.Ships[i].Player)
		fly(w, &w.Ships[i], p.Input, t)
	}
	for i := range w.Shots {
		w.Shots[i].X += w.Shots[i].VX
		w.Shots[i].Y += w.Shots[i].VY
	}
	w.Shots = slices.DeleteFunc(w.Shots, func(s Shot) bool {
		return s.X < 0 || s.X > width || s.Y < 0 || s.Y > height || scores(w, s)
	})
}

func fly(w *World, s *Ship, keys Keys, t netplay.Turn[Keys]) {
	s.X = min(max(s.X+float32(keys.X)*shipSpeed, 0), width)
	s.Y = min(max(s.Y+float32(keys.Y)*shipSpeed, 0), height)
	if keys.X != 0 || keys.Y != 0 {
		s.AimX, s.AimY = keys.X, keys.Y
	}
	if keys.Fire {
		w.Shots = append(w.Shots, Shot{t.NewID(s.Player), s.Player, s.X, s.Y, float32(s.AimX) * shotSpeed, float32(s.AimY) * shotSpeed})
	}
}

func scores(w *World, shot Shot) bool {
	hits := slices.ContainsFunc(w.Ships, func(s Ship) bool {
		return s.Player != shot.Owner && math.Hypot(float64(s.X-shot.X), float64(s.Y-shot.Y)) < shipSize
	})
	for i := range w.Ships {
		if hits && w.Ships[i].Player == shot.Owner {
			w.Ships[i].Score++
		}
	}
	return hits
}

func legal(k Keys) bool { return -1 <= min(k.X, k.Y) && max(k.X, k.Y) <= 1 }

// The drawing.

// A Window gets its Update from the Player.
type Window struct {
	*ebitenhook.Player[netplay.View[World]]
}

func (Window) Layout(int, int) (int, int) { return width, height }

func (w Window) Draw(screen *ebiten.Image) {
	view, _ := w.View()
	for _, s := range view.World.Ships {
		vector.FillCircle(screen, s.X, s.Y, shipSize, paint(s.Player), true)
		ebitenutil.DebugPrintAt(screen, fmt.Sprint(s.Score), int(s.X)-3, int(s.Y)-28)
	}
	for _, s := range view.World.Shots {
		vector.FillCircle(screen, s.X, s.Y, 2, paint(s.Owner), true)
	}
}

func paint(p netplay.PlayerID) color.Color {
	return color.RGBA{255 - uint8(p*110), 200, uint8(p * 170), 255}
}

// The rest.

func held(key ebiten.Key) int8 { return int8(min(inpututil.KeyPressDuration(key), 1)) }

func connect() (netclock.Conn, error) {
	if len(os.Args) > 1 {
		return quiclink.Connect(os.Args[1], nil)
	}
	host, err := quiclink.Listen("127.0.0.1:0", nil)
	if err == nil {
		fmt.Println(host.JoinString())
	}
	return host, err
}

func main() {
	var window Window
	keys := func() Keys {
		return Keys{held(ebiten.KeyRight) - held(ebiten.KeyLeft), held(ebiten.KeyDown) - held(ebiten.KeyUp), window.Tapped(ebiten.KeySpace)}
	}
	game, err := netplay.New(nil, rules, keys, nil)
	if err != nil {
		log.Fatal(err)
	}
	window.Player = ebitenhook.Play(game)
	conn, err := connect()
	if err == nil {
		err = errors.Join(game.Start(conn), ebiten.RunGame(window), conn.Close())
	}
	if err != nil {
		log.Fatal(err)
	}
}
