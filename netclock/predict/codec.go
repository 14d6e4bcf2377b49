package predict

import (
	"bytes"
	"encoding"
	"reflect"
)

// A codec calls the methods of a game's input type. It keeps the value that they need a pointer to, so that no call allocates.
type codec[T encoding.BinaryAppender] struct {
	scratch  *T
	decoder  encoding.BinaryUnmarshaler
	repeater interface{ Repeat() T } // nil if T has no such method
	a, b     []byte
}

func newCodec[T encoding.BinaryAppender, P interface {
	*T
	encoding.BinaryUnmarshaler
}](tally *tally) codec[T] {
	c := codec[T]{scratch: new(T)}
	c.decoder = P(c.scratch)
	c.repeater, _ = c.decoder.(interface{ Repeat() T })
	if _, named := reflect.TypeFor[P]().MethodByName("Repeat"); named && c.repeater == nil {
		tally.warn(warnBadRepeat)
	}
	return c
}

func (c *codec[T]) decode(data []byte) (T, error) {
	var zero T
	*c.scratch = zero
	err := c.decoder.UnmarshalBinary(data)
	return *c.scratch, err
}

func (c *codec[T]) repeat(value T) T {
	if c.repeater == nil {
		return value
	}
	*c.scratch = value
	return c.repeater.Repeat()
}

// hasTap reports whether an input holds anything that does not repeat.
func (c *codec[T]) hasTap(value T) bool {
	if c.repeater == nil {
		return false
	}
	// One that fails to encode compares as what it wrote.
	c.a, _ = value.AppendBinary(c.a[:0])
	c.b, _ = c.repeat(value).AppendBinary(c.b[:0])
	return !bytes.Equal(c.a, c.b)
}
