package main

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/ebitempo/ebitempo/demo/internal/ui"
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

const ms = time.Millisecond

func action(key ebiten.Key, label string, do func()) ui.Button {
	return ui.Button{Key: key, Label: func() string { return label }, Do: do}
}

// toggle is lit while the field has the value on.
func toggle(key ebiten.Key, label string, field *bool, on bool) ui.Button {
	return ui.Button{
		Key: key, Lit: func() bool { return *field == on }, Do: func() { *field = !*field },
		Label: func() string { return label + map[bool]string{true: ": on", false: ": off"}[*field == on] },
	}
}

// after returns the first step above a value, or else the lowest.
func after[T cmp.Ordered](value T, steps ...T) T {
	return steps[max(slices.IndexFunc(steps, func(step T) bool { return step > value }), 0)]
}

// dial returns a button that changes both directions of a connection's link.
func dial(key ebiten.Key, c *connection, label func(netsim.Direction) string, turn func(*netsim.Direction)) ui.Button {
	return ui.Button{Key: key, Label: func() string { return label(c.link.Up) }, Do: func() {
		direction := netsim.Direction{Delay: c.link.Up.Delay, Jitter: c.link.Up.Jitter, Loss: c.link.Up.Loss}
		turn(&direction)
		c.setLink(netsim.Profile{Name: "custom", Up: direction, Down: direction})
	}}
}

func linkButtons(c *connection) []ui.Button {
	return []ui.Button{
		{Key: ebiten.Key1, Label: func() string { return "Link: " + cmp.Or(c.link.Name, "real") }, Do: func() {
			links := append(netsim.Profiles(), netsim.Profile{})
			c.setLink(links[(slices.IndexFunc(links, func(p netsim.Profile) bool { return p.Name == c.link.Name })+1)%len(links)])
		}},
		dial(ebiten.Key2, c, func(d netsim.Direction) string { return fmt.Sprintf("One way: %v", d.Delay) },
			func(d *netsim.Direction) { d.Delay = after(d.Delay, 0, 20*ms, 50*ms, 100*ms, 200*ms) }),
		dial(ebiten.Key3, c, func(d netsim.Direction) string { return fmt.Sprintf("Jitter: %v", d.Jitter) },
			func(d *netsim.Direction) { d.Jitter = after(d.Jitter, 0, 5*ms, 20*ms, 50*ms) }),
		dial(ebiten.Key4, c, func(d netsim.Direction) string { return fmt.Sprintf("Loss: %.3g%%", 100*d.Loss) },
			func(d *netsim.Direction) { d.Loss = after(d.Loss, 0, 0.02, 0.1, 0.3) }),
		action(ebiten.Key5, "Cut link 3 s", func() { c.path.Cut(3 * time.Second) }),
		action(ebiten.Key6, "Cut link 15 s", func() { c.path.Cut(15 * time.Second) }),
	}
}

// tempoButtons ignore the host's errors: a match is always on, and a key pressed too fast may be dropped.
func tempoButtons(order func(func(netclock.HostControls))) []ui.Button {
	var paused, slow bool
	pause, slowMotion := toggle(ebiten.KeyZ, "Pause all", &paused, true), toggle(ebiten.KeyC, "Slow motion", &slow, true)
	pause.Do = func() {
		if paused = !paused; paused {
			order(func(h netclock.HostControls) { _, _ = h.Pause() })
		} else {
			order(func(h netclock.HostControls) { _ = h.Resume() })
		}
	}
	slowMotion.Do = func() {
		slow = !slow
		scale := map[bool]float64{true: 0.25, false: 1}[slow]
		order(func(h netclock.HostControls) { _ = h.SetScale(scale) })
	}
	return []ui.Button{pause, action(ebiten.KeyX, "Step one tick", func() {
		paused = true
		order(func(h netclock.HostControls) { _, _ = h.TickOnce() })
	}), slowMotion}
}

// newPanel returns the play-testing panel. Faults go to the first player, so that a second shows the match undisturbed.
func (g *game) newPanel() ui.Panel {
	p := g.players[0]
	freeze := func(d time.Duration) func() { return func() { p.frozenUntil = time.Now().Add(d) } }
	panel := ui.Panel{Title: "Play-testing: press a key, or click"}
	if c := &p.connection; !c.hosts() { // a host has no link, and its clock is the true one
		if panel.Buttons = linkButtons(c); !c.isSimulated() {
			panel.Buttons = []ui.Button{action(ebiten.Key1, "Rejoin by a bad link", func() {
				c.link, _ = netsim.Named("wifi")
				c.isDetoured = true
				p.err = p.rejoin()
			})}
		}
		panel.Buttons = append(panel.Buttons,
			action(ebiten.Key7, "Freeze 0.5 s", freeze(500*ms)),
			action(ebiten.Key8, "Freeze 3 s", freeze(3*time.Second)),
			action(ebiten.Key9, "Step clock +0.2 s", func() { p.crystal.Shift(200 * ms) }),
			action(ebiten.Key0, "Step clock −2 s", func() { p.crystal.Shift(-2 * time.Second) }))
	}
	panel.Buttons = append(panel.Buttons,
		toggle(ebiten.KeyI, "Interpolation", &g.view.noInterpolation, false),
		toggle(ebiten.KeyP, "Prediction", &g.view.noPrediction, false),
		toggle(ebiten.KeyE, "Easing", &g.view.noEasing, false),
		toggle(ebiten.KeyK, "Carrying on", &g.view.noCarrying, false),
		toggle(ebiten.KeyG, "Host's ghosts", &g.view.ghosts, true),
		toggle(ebiten.KeyO, "Overlay", &g.view.overlay, true),
		action(ebiten.KeyR, "Rejoin", func() {
			for _, other := range g.players {
				if (other == p && !p.connection.hosts()) || other.trouble() != nil {
					other.err = other.rejoin()
				}
			}
		}),
	)
	panel.Buttons = append(panel.Buttons, g.form.buttons()...)
	if g.host != nil {
		panel.Buttons = append(panel.Buttons, tempoButtons(g.host.order)...)
	} else if p.connection.hosts() {
		panel.Buttons = append(panel.Buttons, tempoButtons(func(use func(netclock.HostControls)) { _ = p.game.Control(use) })...)
		panel.Buttons = append(panel.Buttons, action(ebiten.KeyH, "Hand over", func() { _ = p.game.HandOver(netplay.Nobody) })) // alone, nothing happens
	}
	if g.panel.ForFingers {
		panel.Buttons = append(panel.Buttons, action(ebiten.KeyT, "Close", func() { g.panelIsOpen = !g.panelIsOpen }))
	}
	if len(g.players) > 1 {
		panel.Title += ". The numbered faults go to the left player."
	}
	return panel
}
