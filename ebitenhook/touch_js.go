package ebitenhook

import "syscall/js"

// Ebitengine does not listen for touchcancel, which a phone sends for a call or a gesture of its own.
// It would hold that finger down for good, so it is told of an end.
func init() {
	global := js.Global()
	if !global.Get("document").Truthy() {
		return
	}
	global.Call("addEventListener", "touchcancel", js.FuncOf(func(_ js.Value, args []js.Value) any {
		if target := args[0].Get("target"); target.InstanceOf(global.Get("HTMLCanvasElement")) {
			end := global.Get("Event").New("touchend")
			for _, list := range []string{"touches", "targetTouches", "changedTouches"} {
				end.Set(list, args[0].Get(list))
			}
			target.Call("dispatchEvent", end)
		}
		return nil
	}), true)
}
