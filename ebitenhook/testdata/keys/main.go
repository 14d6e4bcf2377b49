// Command keys counts the presses of a Button for each modifier key, and prints the counts on Escape.
package main

import (
	"fmt"
	"log"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/ebitempo/ebitempo/ebitenhook"
	"github.com/ebitempo/ebitempo/netclock"
)

type game struct{ *ebitenhook.Hook }

func (game) Draw(*ebiten.Image) {}

func (game) Layout(int, int) (int, int) { return 320, 240 }

func main() {
	clock, err := netclock.New(netclock.Config{SuppressOfflineWarning: true})
	if err != nil {
		log.Fatal(err)
	}
	hook := ebitenhook.New(clock, nil)
	presses := map[string]int{}
	for _, key := range []ebiten.Key{ebiten.KeyAlt, ebiten.KeyControl, ebiten.KeyMeta, ebiten.KeyShift, ebiten.KeyShiftLeft} {
		presses[key.String()] = 0
		clock.OnTick(func(netclock.Step) {
			if hook.Tapped(ebiten.KeyF1, key) {
				presses[key.String()]++
			}
		})
	}
	escape := ebitenhook.NewButton(hook, ebitenhook.Key(ebiten.KeyEscape))
	clock.OnTick(func(netclock.Step) {
		if escape.Take() {
			hook.End(nil)
		}
	})
	clock.Schedule(30, func(netclock.Tick) { fmt.Println("ready") })
	if err := clock.Start(netclock.Offline()); err != nil {
		log.Fatal(err)
	}
	if err := ebiten.RunGame(game{hook}); err != nil {
		log.Fatal(err)
	}
	fmt.Println("presses", presses)
}
