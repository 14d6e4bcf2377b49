package keeper

import (
	"crypto/rand"
	"strconv"
	"sync"
	"syscall/js"
)

// IsAutomatic says whether a game has its secret kept without asking.
const IsAutomatic = true

// The page's secrets are in the tab's storage only while the page is gone, since a tab that is duplicated gets a copy of that.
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
		secrets[key] = rand.Text()
		if stored := storage("getItem", key); stored.Truthy() {
			secrets[key] = stored.String()
		}
		unstore(key)
	}
	isTaken[key] = true
	return secrets[key], func() {
		mu.Lock()
		defer mu.Unlock()
		delete(isTaken, key)
	}, nil
}

func store(key string)   { storage("setItem", key, secrets[key]) }
func unstore(key string) { storage("removeItem", key) }

// storage returns undefined where a page may not have any, as in a sandboxed frame. A reload then makes a new player.
func storage(method string, arguments ...any) (result js.Value) {
	defer func() { _ = recover() }()
	return js.Global().Get("Reflect").Call("get", js.Global(), "sessionStorage").Call(method, arguments...)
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
