//go:build long

package main

import (
	"regexp"
	"strings"
	"testing"
)

func TestTheTargetsHold(t *testing.T) {
	published := regexp.MustCompile(`far, (one|hidden): the other's worst snap|broadband, hidden: the ms to the other's screen`)
	for line := range strings.Lines(feelbench(t, "-screens 30/144/fixed,60/144/sync -contenders ours,blend,two,one,hidden,plain")) {
		if strings.HasPrefix(line, "MISSED") && !published.MatchString(line) {
			t.Error(line)
		}
	}
}
