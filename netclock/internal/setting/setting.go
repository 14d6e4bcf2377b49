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
	if lowest <= *field && *field <= highest { // false for NaN
		return nil
	}
	return fmt.Errorf("%w: %s is %v, want %v to %v", ErrBad, name, *field, lowest, highest)
}
