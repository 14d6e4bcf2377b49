package plain

import (
	"fmt"
	"reflect"
)

// A Copier copies values, so that two have no slice or map in common.
type Copier[T any] struct {
	unshare unsharer // nil if only the type's encoding knows its parts
}

// NewCopier returns the copier of a type that has passed Check.
func NewCopier[T any]() Copier[T] {
	t, plan := reflect.TypeFor[T](), unsharers{known: map[reflect.Type]*unsharer{}}
	if !isFlat(t) && pointerImplements[selfEncoding](t) {
		return Copier[T]{}
	}
	unshare := plan.of(t)
	if plan.isOpaque {
		return Copier[T]{}
	}
	return Copier[T]{unshare}
}

// Copy uses the type's own Clone if it has one.
func (c Copier[T]) Copy(to, from *T) error {
	if own, ok := any(from).(interface{ Clone() T }); ok {
		*to = own.Clone()
		return nil
	}
	if c.unshare == nil {
		return CopyByEncoding(to, from)
	}
	return c.CopyAll(to, from)
}

// CopyAll leaves nothing shared, whatever the type's Clone would, unless only the type's own methods know its parts.
func (c Copier[T]) CopyAll(to, from *T) error {
	if c.unshare == nil {
		return c.Copy(to, from)
	}
	*to = *from
	c.unshare(reflect.ValueOf(to).Elem())
	return nil
}

// CopyByEncoding gives what another peer would get.
func CopyByEncoding[T any](to, from *T) error {
	data, err := Append(nil, from)
	if err != nil {
		return err
	}
	var zero T
	*to = zero
	if err := Decode(data, to); err != nil {
		return fmt.Errorf("%w: a %s does not come back from its encoding: %w", ErrType, reflect.TypeFor[T](), err)
	}
	return nil
}

// isFlat reports whether assigning a value of a type copies all of it.
func isFlat(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Slice, reflect.Map, reflect.Pointer, reflect.Interface, reflect.Func, reflect.Chan, reflect.UnsafePointer:
		return false
	case reflect.Array:
		return isFlat(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if !isFlat(field.Type) {
				return false
			}
		}
	default:
	}
	return true
}
