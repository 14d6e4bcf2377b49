package ebitenhook

import "github.com/hajimehoshi/ebiten/v2"

// SetEdges replaces the real input of a wrapped game, which only a window has.
func SetEdges(wrapped ebiten.Game, hasEdge func() bool) { wrapped.(*wrapper).hasEdge = hasEdge }

// SetClosing makes every Update of a wrapped game one in which the player closes the window.
func SetClosing(wrapped ebiten.Game) { wrapped.(*wrapper).isClosing = func() bool { return true } }

// Moves returns the length of a Value's history.
func (v *Value[T]) Moves() int { return len(v.moves) }
