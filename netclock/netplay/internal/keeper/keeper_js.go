package keeper

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall/js"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/jsweb"
)

// IsAutomatic says whether a game has its secret kept without asking.
const IsAutomatic = true

// mostGone is how many closed tabs' secrets a browser keeps for a game.
const mostGone = 8

// A page's secrets are stored only while it is gone, since a tab that is duplicated gets a copy of the storage. The tab's own
// storage has them for a reload, and the browser's list for whichever tab comes next.
var (
	mu      sync.Mutex
	secrets = map[string]string{}
	isTaken = map[string]bool{}

	listen = sync.OnceFunc(func() {
		on(js.Global(), "pagehide", store)
		on(js.Global(), "pageshow", unstore)
		on(js.Global().Get("document"), "freeze", store) // a frozen tab may be discarded with no further word
		on(js.Global().Get("document"), "resume", unstore)
	})
)

// Take returns a secret that no running game has, until release.
func Take(game string) (secret string, release func(), err error) {
	listen()
	mu.Lock()
	defer mu.Unlock()
	var key string
	for slot := 1; key == "" || isTaken[key]; slot++ {
		key = "ebitempo-" + nameOf(game) + "-" + strconv.Itoa(slot)
	}
	if secrets[key] == "" {
		secrets[key] = cmp.Or(leftBehind(key), rand.Text())
		unstore(key)
	}
	isTaken[key] = true
	return secrets[key], func() {
		mu.Lock()
		defer mu.Unlock()
		delete(isTaken, key)
	}, nil
}

// leftBehind returns this tab's own secret unless another tab has taken it, or else that of the page that went last.
func leftBehind(key string) string {
	own, _ := jsweb.Tab.Get(key)
	list, isKept := jsweb.Browser.Get(key)
	if gone := strings.Fields(list); isKept && !slices.Contains(gone, own) {
		own = ""
		if len(gone) > 0 {
			own = gone[len(gone)-1]
		}
	}
	return own
}

func store(key string) {
	gone := append(othersGone(key), secrets[key])
	jsweb.Tab.Set(key, secrets[key])
	jsweb.Browser.Set(key, strings.Join(gone[max(len(gone)-mostGone, 0):], " "))
}

func unstore(key string) {
	jsweb.Tab.Set(key, "")
	jsweb.Browser.Set(key, strings.Join(othersGone(key), " "))
}

func othersGone(key string) []string {
	list, _ := jsweb.Browser.Get(key)
	return slices.DeleteFunc(strings.Fields(list), func(secret string) bool { return secret == secrets[key] })
}

func on(target js.Value, event string, each func(key string)) {
	if !target.Truthy() || !target.Get("addEventListener").Truthy() { // outside a page
		return
	}
	target.Call("addEventListener", event, js.FuncOf(func(js.Value, []js.Value) any {
		mu.Lock()
		defer mu.Unlock()
		for key := range secrets {
			each(key)
		}
		return nil
	}))
}
