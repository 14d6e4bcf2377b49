//go:build !js

package traverse

import (
	"strings"
	"testing"

	"github.com/pion/ice/v4"
)

// What a stranger writes goes into a browser's SDP, and into pion's parser. No packet is sent here.
func FuzzWhatTheOtherEndSays(f *testing.F) {
	f.Add(candidateAt("203.0.113.7 5000", "srflx"))
	f.Add("name password 00ff")
	f.Add("name pass\r\na=candidate:1 00ff")
	f.Fuzz(func(t *testing.T, text string) {
		if d, err := parseDescription(text); err == nil && strings.ContainsAny(d.String(), "\r\n\x00") {
			t.Errorf("%q adds a line", text)
		}
		passed, ok := newExchange(Config{}).in.pass(text)
		if parsed, err := ice.UnmarshalCandidate(passed); ok && err == nil && parsed.Address() != strings.Fields(passed)[4] {
			t.Errorf("the gate has read %q, and pion reads the address %q", passed, parsed.Address())
		}
	})
}
