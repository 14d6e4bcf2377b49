//go:build long

package main

import "testing"

func TestTheTargetsHold(t *testing.T) {
	feelbench(t, 0, "-screens", "30/144/fixed,60/144/sync", "-contenders", "ours,blend,two,one,hidden,plain")
}
