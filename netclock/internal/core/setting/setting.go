// Package setting gives the fields of a configuration their defaults and checks their ranges.
package setting

import (
	"cmp"
	"errors"
	"fmt"
)

// ErrBad is netclock.ErrConfig.
var ErrBad = errors.New("netclock: bad setting")

// Fill replaces a zero field by fallback, and returns an ErrBad that names a field out of range.
func Fill[T cmp.Ordered](name string, field *T, fallback, lowest, highest T) error {
	*field = cmp.Or(*field, fallback)
	return Check(ErrBad, name, *field, lowest, highest)
}

// Check returns an error of this kind that names a value out of range.
func Check[T cmp.Ordered](kind error, name string, value, lowest, highest T) error {
	if lowest <= value && value <= highest { // false for NaN
		return nil
	}
	return fmt.Errorf("%w: %s is %v, want %v to %v", kind, name, value, lowest, highest)
}
