package ebitenhook

// SetEdges replaces the real input of a wrapped game, which only a window has.
func SetEdges(wrapped *Wrapper, hasEdge func() bool) { wrapped.hasEdge = hasEdge }

// SetClosing makes every Update of a wrapped game one in which the player closes the window.
func SetClosing(wrapped *Wrapper) { wrapped.isClosing = func() bool { return true } }

// Moves returns the length of a Value's history.
func (v *Value[T]) Moves() int { return len(v.moves) }
