package main

import (
	"fmt"

	"github.com/hajimehoshi/ebiten/v2"
)

// A screen is the rates at which a client ticks, draws and updates.
type screen struct {
	tickRate, hertz int
	tps             int // or ebiten.SyncWithFPS
}

var everyTPS = []int{ebiten.DefaultTPS, ebiten.SyncWithFPS}

func screens() []screen {
	var all []screen
	for _, tps := range everyTPS {
		for _, tickRate := range []int{30, 60} {
			for _, hertz := range []int{60, 144, 165} {
				all = append(all, screen{tickRate, hertz, tps})
			}
		}
	}
	return all
}

func (s screen) String() string {
	mode := "fixed"
	if s.tps == ebiten.SyncWithFPS {
		mode = "sync"
	}
	return fmt.Sprintf("%d/%d/%s", s.tickRate, s.hertz, mode)
}
