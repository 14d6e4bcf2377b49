//go:build !js

package main

import (
	"cmp"
	"fmt"

	"github.com/ebitempo/ebitempo/demo/internal/ui"
)

const howToGivePassword = "Start again with -password."

// A form has nothing to ask outside a browser, where flags give the same.
type form struct{}

func (*form) buttons() []ui.Button { return nil }
func (*form) update(*player)       {}

// survive does not: a mistake in a flag ends the program before it has a window.
func (*form) survive(p *player, err error) error {
	p.start(true)
	return cmp.Or(err, p.err)
}

func (*form) checkName(name string) {
	if drawn := ui.Drawable(name); drawn != name {
		fmt.Printf("The game has only Latin, Greek and Cyrillic letters, so your name is drawn as %s\n", drawn)
	}
}

func hasTouchScreen() bool { return false }
