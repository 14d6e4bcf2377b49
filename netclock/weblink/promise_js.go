package weblink

import (
	"context"
	"syscall/js"
)

func object(key string, value js.Value) js.Value {
	o := js.Global().Get("Object").New()
	o.Set(key, value)
	return o
}

func toJS(data []byte) js.Value {
	array := js.Global().Get("Uint8Array").New(len(data))
	js.CopyBytesToJS(array, data)
	return array
}

func fromJS(array js.Value) []byte {
	data := make([]byte, array.Length())
	js.CopyBytesToGo(data, array)
	return data
}

// await returns a promise's value, or its rejection as a js.Error.
func await(ctx context.Context, promise js.Value) (js.Value, error) {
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

// construct calls a constructor, and returns what it throws.
func construct(name string, url string, options js.Value) (value js.Value, err error) {
	defer func() {
		if thrown := recover(); thrown != nil {
			failure, ok := thrown.(js.Error)
			if !ok {
				panic(thrown)
			}
			err = failure
		}
	}()
	return js.Global().Get(name).New(url, options), nil
}
