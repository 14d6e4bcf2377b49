// Command probe renders busy frames in a browser, and prints its clock's p99 error against a host on the same machine.
package main

import (
	"fmt"
	"image/color"
	"log"
	"math"
	"os"
	"slices"
	"strconv"
	"syscall/js"
	"time"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/ebitempo/ebitempo/ebitenhook"
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/weblink"
)

type game struct {
	*ebitenhook.Hook
	clock  *netclock.Clock
	origin float64 // the host's, in ms since 1970
	start  time.Time
	errors []float64
}

func (g *game) Layout(int, int) (int, int) { return 320, 240 }

func (g *game) Draw(screen *ebiten.Image) {
	screen.Fill(color.Gray{uint8(g.BeginDraw().Tick)})
	for busy := time.Now(); time.Since(busy) < 8*time.Millisecond; {
	}
	performance := js.Global().Get("performance")
	epoch := performance.Get("timeOrigin").Float() - g.origin
	before, ours, after := performance.Call("now").Float(), g.clock.TimeIn(0), performance.Call("now").Float()
	if time.Since(g.start) > 20*time.Second && after-before < 0.25 {
		g.errors = append(g.errors, math.Abs(ours.Seconds()*1000-epoch-(before+after)/2))
	}
	if time.Since(g.start) > time.Minute {
		slices.Sort(g.errors)
		fmt.Println("p99", g.errors[len(g.errors)*99/100], "frames", len(g.errors))
		g.End(nil)
	}
}

func main() {
	conn, err := weblink.Connect(os.Args[1][len("-join="):], nil)
	if err != nil {
		log.Fatal(err)
	}
	g := &game{start: time.Now()}
	g.origin, _ = strconv.ParseFloat(os.Args[2][len("-name="):], 64)
	g.clock, _ = netclock.New(netclock.Config{})
	g.Hook = ebitenhook.New(g.clock, nil)
	log.Print(g.clock.Start(conn), ebiten.RunGame(g))
}
