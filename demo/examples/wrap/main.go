// Command wrap puts an existing game on the network's tick, with no change to the game.
package main

import (
	"fmt"
	"log"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/ebitenutil"
	"github.com/hajimehoshi/ebiten/v2/inpututil"

	"github.com/ebitempo/ebitempo/ebitenhook"
	"github.com/ebitempo/ebitempo/netclock"
)

// A counter is a game that knows nothing of ticks.
type counter struct{ updates, presses int }

func (c *counter) Update() error {
	if c.updates++; c.updates == 1 {
		fmt.Println("ready")
	}
	if inpututil.IsKeyJustPressed(ebiten.KeySpace) {
		c.presses++
		fmt.Println("press", c.presses)
	}
	if inpututil.IsKeyJustPressed(ebiten.KeyEscape) {
		return ebiten.Termination
	}
	return nil
}

func (c *counter) Draw(screen *ebiten.Image) {
	ebitenutil.DebugPrint(screen, fmt.Sprintf("%d Updates, %d presses\nSpace counts, Esc quits", c.updates, c.presses))
}

func (c *counter) Layout(int, int) (int, int) { return 320, 240 }

func main() {
	game := &counter{}
	link := netclock.Offline() // or one from quiclink, to tick with others

	clock, _ := netclock.New(netclock.Config{}) // only a bad setting fails
	if err := clock.Start(link); err != nil {
		log.Fatal(err)
	}
	if err := ebiten.RunGame(ebitenhook.Wrap(game, clock, nil)); err != nil {
		log.Fatal(err)
	}
	fmt.Println(game.presses, "presses")
}
