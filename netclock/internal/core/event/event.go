// Package event keeps callbacks, which may be added and removed while they are being called.
package event

import "slices"

type handler[T any] struct {
	call    func(T)
	removed bool
}

// A List holds the handlers of one event, in the order they were added.
// The zero value is empty. It is for one goroutine.
type List[T any] struct {
	handlers []*handler[T]
}

// Add appends a handler, which is first called for the next event.
// remove takes effect at once and is safe twice.
func (l *List[T]) Add(call func(T)) (remove func()) {
	if call == nil {
		panic("netclock: nil handler")
	}
	h := &handler[T]{call: call}
	l.handlers = append(l.handlers, h)
	return func() {
		h.removed = true
		// A copy, because an Emit may be walking the old slice.
		l.handlers = slices.DeleteFunc(slices.Clone(l.handlers), func(o *handler[T]) bool { return o == h })
	}
}

// IsEmpty reports whether there is no handler.
func (l *List[T]) IsEmpty() bool { return len(l.handlers) == 0 }

// Emit calls the handlers in order, until one of them makes *halted true.
func (l *List[T]) Emit(halted *bool, value T) {
	for _, h := range l.handlers {
		if *halted {
			return
		}
		if !h.removed {
			h.call(value)
		}
	}
}

// A Signal is a List for an event that carries no value.
type Signal struct{ list List[struct{}] }

// Add is as [List.Add].
func (s *Signal) Add(call func()) (remove func()) {
	if call == nil {
		return s.list.Add(nil)
	}
	return s.list.Add(func(struct{}) { call() })
}

// Emit is as [List.Emit].
func (s *Signal) Emit(halted *bool) { s.list.Emit(halted, struct{}{}) }
