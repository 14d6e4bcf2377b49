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
