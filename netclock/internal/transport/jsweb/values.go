//go:build js

// Package jsweb wraps the browser's own promises, arrays and WebSocket, since the usual packages would add megabytes to every game.
package jsweb

import (
	"context"
	"syscall/js"
)

// Object returns one with a single property.
func Object(key string, value js.Value) js.Value {
	o := js.Global().Get("Object").New()
	o.Set(key, value)
	return o
}

// ToJS returns a Uint8Array.
func ToJS(data []byte) js.Value {
	array := js.Global().Get("Uint8Array").New(len(data))
	js.CopyBytesToJS(array, data)
	return array
}

// FromJS takes a Uint8Array.
func FromJS(array js.Value) []byte {
	data := make([]byte, array.Length())
	js.CopyBytesToGo(data, array)
	return data
}

// Await returns a promise's value, or its rejection as a js.Error.
func Await(ctx context.Context, promise js.Value) (js.Value, error) {
	type outcome struct {
		value js.Value
		err   error
	}
	settled := make(chan outcome, 1)
	var fulfil, reject js.Func
	settle := func(failed bool) js.Func {
		return js.FuncOf(func(_ js.Value, args []js.Value) any {
			o := outcome{value: args[0]}
			if failed {
				o.err = js.Error{Value: js.Global().Get("Object").Invoke(args[0])}
			}
			settled <- o
			fulfil.Release()
			reject.Release()
			return nil
		})
	}
	fulfil, reject = settle(false), settle(true)
	promise.Call("then", fulfil, reject)
	select {
	case o := <-settled:
		return o.value, o.err
	case <-ctx.Done():
		return js.Undefined(), context.Cause(ctx)
	}
}

// Try returns what a call into the browser throws.
func Try(call func() js.Value) (value js.Value, err error) {
	defer func() {
		if thrown := recover(); thrown != nil {
			failure, ok := thrown.(js.Error)
			if !ok {
				panic(thrown)
			}
			err = failure
		}
	}()
	return call(), nil
}

// Handlers are the Go functions that some objects' events call. The zero value has none.
type Handlers struct{ releases []func() }

// On sets a property such as "onopen". The handler must not block.
func (h *Handlers) On(target js.Value, name string, handler func(event js.Value)) {
	f := js.FuncOf(func(_ js.Value, args []js.Value) any {
		handler(args[0])
		return nil
	})
	target.Set(name, f)
	h.releases = append(h.releases, func() {
		target.Set(name, js.Null())
		f.Release()
	})
}

// Release takes them all off.
func (h *Handlers) Release() {
	for _, release := range h.releases {
		release()
	}
	h.releases = nil
}
