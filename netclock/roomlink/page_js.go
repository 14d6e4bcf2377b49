package roomlink

import (
	"sync"
	"syscall/js"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/jsweb"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/traverse"
)

// A browser runs no rendezvous. It ignores OwnAddress, so that one source serves both builds.
type ownRendezvous struct{}

func newOwnRendezvous(Options) (*ownRendezvous, error)        { return &ownRendezvous{}, nil }
func spareRendezvous(Options, *traverse.Venue) *ownRendezvous { return nil }
func (*ownRendezvous) ensure() error                          { return nil }
func (*ownRendezvous) page() string                           { return "" }
func (*ownRendezvous) close()                                 {}

var thisDevice = sync.OnceValue(func() device {
	if media := js.Global().Get("matchMedia"); media.Truthy() && media.Invoke("(pointer: coarse) and (hover: none)").Get("matches").Bool() {
		return phone
	}
	return browser
})

func deviceOf(*Network) device { return thisDevice() }

func pageURL() string {
	if location := js.Global().Get("location"); location.Truthy() {
		return location.Get("href").String()
	}
	return ""
}

const roomKey = "ebitempo-room-"

// recallRoom returns the link of the room that this tab was in before a reload, once.
func recallRoom(game string) string {
	link, _ := jsweb.Tab.Get(roomKey + game)
	jsweb.Tab.Set(roomKey+game, "")
	return link
}

// rememberRoom stores the link as the page goes, unless nobody is there to keep the room open.
func rememberRoom(game string, c *Conn) (forget func()) {
	if pageURL() == "" {
		return func() {}
	}
	store := js.FuncOf(func(js.Value, []js.Value) any {
		if c.ID() != netclock.HostID || len(c.Counters().Peers) > 0 {
			jsweb.Tab.Set(roomKey+game, c.Link())
		}
		return nil
	})
	js.Global().Call("addEventListener", "pagehide", store)
	return func() {
		js.Global().Call("removeEventListener", "pagehide", store)
		store.Release()
	}
}

const alarmScript = `let t; onmessage = e => { clearInterval(t); if (e.data) t = setInterval(() => postMessage(0), 4) }`

// keepAwake keeps Go's timers running in a hidden tab, which gets one timer a second. A worker's are not held back, and any call into Go runs those that are due.
func keepAwake() (stop func()) {
	global := js.Global()
	page := global.Get("document")
	if !page.Truthy() || !global.Get("Worker").Truthy() {
		return func() {}
	}
	script := global.Get("Blob").New(global.Get("Array").Call("of", alarmScript), jsweb.Object("type", js.ValueOf("text/javascript")))
	url := global.Get("URL").Call("createObjectURL", script)
	worker, err := jsweb.Try(func() js.Value { return global.Get("Worker").New(url) })
	if err != nil { // the page's policy forbids it
		return func() {}
	}
	var handlers jsweb.Handlers
	handlers.On(worker, "onmessage", func(js.Value) {})
	follow := js.FuncOf(func(js.Value, []js.Value) any { return worker.Call("postMessage", page.Get("hidden")) })
	follow.Invoke()
	page.Call("addEventListener", "visibilitychange", follow)
	return func() {
		page.Call("removeEventListener", "visibilitychange", follow)
		follow.Release()
		handlers.Release()
		worker.Call("terminate")
		global.Get("URL").Call("revokeObjectURL", url)
	}
}
