package main

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"strings"
	"syscall/js"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/skip2/go-qrcode"

	"github.com/ebitempo/ebitempo/demo/internal/arena"
	"github.com/ebitempo/ebitempo/demo/internal/ui"
	"github.com/ebitempo/ebitempo/netclock/roomlink"
)

const howToGivePassword = "Type it below."

// A form is the page's dialog for a name, an address and a password. The browser's own fields bring a keyboard and pasting.
type form struct {
	isAsking bool
	shared   *roomlink.Conn
}

// pageForm is the dialog's script in index.html.
var pageForm = js.Global().Get("joinForm")

func (*form) show(n notice) {
	var cause string
	if n.cause != nil {
		cause = n.cause.Error()
	}
	if pageForm.Truthy() {
		pageForm.Call("show", n.title, n.advice, cause, n.field)
	}
}

func (f *form) buttons() []ui.Button {
	return []ui.Button{action(ebiten.KeyN, "Name and host", func() {
		f.show(notice{title: "Join a match", advice: "You start again as a new player.", field: nameField})
	})}
}

// update joins or hosts as the form says. It opens the form when the player has to act.
func (f *form) update(p *player) {
	if !pageForm.Truthy() { // another page has the demo in it
		return
	}
	if entry := pageForm.Call("take"); entry.Truthy() {
		f.isAsking = false
		p.name = arena.CleanName(entry.Get(nameField).String())
		p.connection.join, p.connection.password = entry.Get(addressField).String(), entry.Get(passwordField).String()
		p.err = p.rejoin()
		f.checkName(p.name)
	}
	n := p.notice()
	if n.isFinal && !f.isAsking {
		f.show(n)
	} else if !n.isFinal && f.isAsking { // the link has got through after all
		pageForm.Call("hide")
	}
	f.isAsking = n.isFinal
	f.share(&p.connection)
}

// share has the page show a room's code, and its link as a text and a QR code.
func (f *form) share(c *connection) {
	if c.room == f.shared {
		return
	}
	if f.shared = c.room; c.room == nil {
		pageForm.Call("share", "")
		return
	}
	link := cmp.Or(c.room.Link(), strings.Split(js.Global().Get("location").Get("href").String(), "#")[0]+"#join="+c.room.Code())
	picture, _ := qrcode.Encode(link, qrcode.Low, -4) // a link that is too long has none
	pageForm.Call("share", c.room.Code(), link, "data:image/png;base64,"+base64.StdEncoding.EncodeToString(picture), c.opensRoom())
}

func (f *form) checkName(name string) {
	if drawn := ui.Drawable(name); drawn != name {
		advice := fmt.Sprintf("The game has only Latin, Greek and Cyrillic letters, so others see you as %s. Choose another name, or close this.", drawn)
		f.show(notice{title: "That name cannot be drawn", advice: advice, field: nameField})
	}
}

// survive keeps the page going after an error at the start, which the form lets the player correct.
func (*form) survive(p *player, err error) error {
	p.err = err
	return nil
}

func hasTouchScreen() bool {
	return js.Global().Call("matchMedia", "(pointer: coarse)").Get("matches").Bool()
}
