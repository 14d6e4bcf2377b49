package event

import "testing"

func want[T comparable](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Errorf("%s: got %+v, want %+v", what, got, wanted)
	}
}

func TestAHandlerMayChangeTheListThatCallsIt(t *testing.T) {
	for change, wanted := range map[string]string{"none": "abab", "remove": "aa", "add": "ababc", "halt": "a"} {
		var signal Signal
		var calls string
		var halted bool
		var removeB func()
		signal.Add(func() {
			calls += "a"
			switch change {
			case "remove":
				removeB()
			case "add":
				signal.Add(func() { calls += "c" })
			case "halt":
				halted = true
			}
		})
		removeB = signal.Add(func() { calls += "b" })
		signal.Emit(&halted)
		signal.Emit(&halted)
		want(t, change, calls, wanted)
	}
}

func TestARemovedHandlerIsLetGo(t *testing.T) {
	var list List[int]
	list.Add(func(int) {})()
	want(t, "handlers", len(list.handlers), 0)
}

func TestANilFunctionPanicsWhenItIsAdded(t *testing.T) {
	for message, add := range map[string]func(){
		"netclock: nil handler":  func() { new(Signal).Add(nil) },
		"netclock: nil callback": func() { new(Agenda[uint64, int64]).Add(1, 1, nil) },
	} {
		t.Run(message, func(t *testing.T) {
			defer func() { want[any](t, "panic", recover(), message) }()
			add()
		})
	}
}
