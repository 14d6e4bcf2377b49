// Command hello is a whole networked program. Run it, then again with the string that it prints.
package main

import (
	"errors"
	"fmt"
	"image/color"
	"log"
	"os"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/vector"

	"github.com/ebitempo/ebitempo/ebitenhook"
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

type Game struct {
	hook *ebitenhook.Hook
	x    *ebitenhook.Value[float32]
}

func (g *Game) Update() error              { return g.hook.Update() }
func (g *Game) Layout(int, int) (int, int) { return 320, 240 }

func (g *Game) tick(s netclock.Step) { g.x.Set(float32(max(s.Tick%120, 120-s.Tick%120)*5 - 290)) }

func (g *Game) Draw(screen *ebiten.Image) {
	vector.FillCircle(screen, g.x.At(g.hook.BeginDraw()), 120, 10, color.White, true)
}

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
	clock, _ := netclock.New(netclock.Config{}) // only a bad setting fails
	hook := ebitenhook.New(clock, nil)
	game := &Game{hook, ebitenhook.NewNumber[float32](hook, 0)}
	clock.OnTick(game.tick)
	clock.OnSynced(func() { fmt.Println("synced") })
	clock.OnDisconnected(hook.End)
	conn, err := connect()
	if err == nil {
		err = errors.Join(clock.Start(conn), ebiten.RunGame(game), conn.Close())
	}
	if err != nil {
		log.Fatal(err)
	}
}
