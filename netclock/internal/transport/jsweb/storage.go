//go:build js

package jsweb

import "syscall/js"

// A Storage is one of a page's. A page may have none, as in a sandboxed frame.
type Storage string

// Tab lasts through a reload, and Browser is shared by a site's tabs for good.
const Tab, Browser Storage = "sessionStorage", "localStorage"

// Get returns "" for a key that is not set, and false if there is no storage.
func (s Storage) Get(key string) (value string, isKept bool) {
	stored, isKept := s.call("getItem", key)
	if !stored.Truthy() {
		return "", isKept
	}
	return stored.String(), true
}

// Set removes the key for an empty value. With no storage, or a full one, it does nothing.
func (s Storage) Set(key, value string) {
	if value == "" {
		s.call("removeItem", key)
	} else {
		s.call("setItem", key, value)
	}
}

// call goes by Reflect, since Go cannot recover from a getter that throws.
func (s Storage) call(method string, arguments ...any) (result js.Value, ok bool) {
	defer func() { _ = recover() }()
	return js.Global().Get("Reflect").Call("get", js.Global(), string(s)).Call(method, arguments...), true
}
