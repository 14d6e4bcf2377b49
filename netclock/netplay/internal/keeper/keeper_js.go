package keeper

import (
	"context"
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

// mostListed is how many tabs' secrets a browser keeps for a game.
const mostListed = 16

// The tab's own storage has a secret for a reload, and the browser's list for whichever tab comes next. A tab that is duplicated gets
// a copy of the storage, so a page holds a lock on its secret, which a crash frees too. A site with no certificate has no locks.
// There a secret is stored only while its page is gone.
var (
	taking   sync.Mutex // no event's handler takes it, since a page has one thread
	secrets  = map[string]string{}
	isTaken  = map[string]bool{}
	hasLocks bool

	listen = sync.OnceFunc(func() {
		on(js.Global(), "pagehide", store)
		on(js.Global(), "pageshow", use)
		on(js.Global().Get("document"), "freeze", store) // a frozen tab may be discarded with no further word
		on(js.Global().Get("document"), "resume", use)
	})
)

// Take returns a secret that no running game has, until release.
func Take(game string) (secret string, release func(), err error) {
	listen()
	taking.Lock()
	defer taking.Unlock()
	var key string
	for slot := 1; key == "" || isTaken[key]; slot++ {
		key = "ebitempo-" + nameOf(game) + "-" + strconv.Itoa(slot)
	}
	if secrets[key] == "" {
		for _, secret := range append(leftBehind(key), rand.Text()) {
			if lock(secret) {
				secrets[key] = secret
				break
			}
		}
		use(key)
	}
	isTaken[key] = true
	return secrets[key], func() { delete(isTaken, key) }, nil
}

// leftBehind returns this tab's own secret unless another tab has taken it, and then those of the pages that went last.
func leftBehind(key string) []string {
	own, _ := jsweb.Tab.Get(key)
	list, isKept := jsweb.Browser.Get(key)
	listed := strings.Fields(list)
	if slices.Reverse(listed); own != "" && (!isKept || slices.Contains(listed, own)) {
		return slices.Insert(listed, 0, own)
	}
	return listed
}

// lock is false if another page has the secret. Otherwise this one holds it until it goes.
func lock(secret string) bool {
	isFree := make(chan bool, 1)
	granted := js.FuncOf(func(_ js.Value, lock []js.Value) any {
		if hasLocks = true; !lock[0].Truthy() {
			isFree <- false
			return nil
		}
		isFree <- true
		return js.Global().Get("Promise").New(js.Global().Get("Function").Get("prototype")) // which never settles
	})
	defer granted.Release()
	navigator := js.Global().Get("navigator")
	if !navigator.Truthy() || !navigator.Get("locks").Truthy() {
		return true
	}
	request := navigator.Get("locks").Call("request", "ebitempo-"+secret, jsweb.Object("ifAvailable", js.ValueOf(true)), granted)
	go func() {
		if _, err := jsweb.Await(context.Background(), request); err != nil { // as in a sandboxed frame
			isFree <- true
		}
	}()
	return <-isFree
}

func store(key string) {
	listed := append(others(key), secrets[key])
	jsweb.Tab.Set(key, secrets[key])
	jsweb.Browser.Set(key, strings.Join(listed[max(len(listed)-mostListed, 0):], " "))
}

func use(key string) {
	if hasLocks {
		store(key)
		return
	}
	jsweb.Tab.Set(key, "")
	jsweb.Browser.Set(key, strings.Join(others(key), " "))
}

func others(key string) []string {
	list, _ := jsweb.Browser.Get(key)
	return slices.DeleteFunc(strings.Fields(list), func(secret string) bool { return secret == secrets[key] })
}

func on(target js.Value, event string, each func(key string)) {
	if !target.Truthy() || !target.Get("addEventListener").Truthy() { // outside a page
		return
	}
	target.Call("addEventListener", event, js.FuncOf(func(js.Value, []js.Value) any {
		for key := range secrets {
			each(key)
		}
		return nil
	}))
}
