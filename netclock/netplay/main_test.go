package netplay_test

import (
	"runtime/debug"
	"testing"
)

func TestMain(m *testing.M) {
	debug.SetGCPercent(400) // the heaps are small, so the default would collect all the time
	m.Run()
}
