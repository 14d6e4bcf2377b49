// Package long keeps slow tests out of a plain "go test". The flag "-tags long" runs them.
package long

import "testing"

// Only skips a test unless the long ones were asked for.
func Only(t *testing.T) {
	t.Helper()
	if !isOn {
		t.Skip("a long test: run it with -tags long")
	}
}

// Or returns the first in a run with the long tests, and otherwise the quick one.
func Or[T any](thorough, quick T) T {
	if isOn {
		return thorough
	}
	return quick
}
