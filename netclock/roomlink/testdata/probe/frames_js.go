package main

import "syscall/js"

var (
	frames  = make(chan bool, 1)
	onFrame = js.FuncOf(func(js.Value, []js.Value) any {
		frames <- true
		return nil
	})
)

func awaitFrame() {
	js.Global().Call("requestAnimationFrame", onFrame)
	<-frames
}

func isHidden() bool { return js.Global().Get("document").Get("hidden").Bool() }
