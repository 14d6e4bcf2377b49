//go:build !js

package roomlink

import (
	"testing"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
)

func TestARendezvousIsFoundAsPeopleWriteIt(t *testing.T) {
	for text, want := range map[string]string{
		"play.example.com":                "wss://play.example.com/rendezvous",
		"play.example.com:8443/":          "wss://play.example.com:8443/rendezvous",
		"HTTPS://example.com/games/meet":  "wss://example.com/games/meet",
		"wss://example.com/rendezvous#hi": "wss://example.com/rendezvous",
		"a.example.com, b.example.com,":   "wss://a.example.com/rendezvous",
		"localhost":                       "ws://localhost:4434/rendezvous",
		"203.0.113.7":                     "ws://203.0.113.7:4434/rendezvous",
		"[::1]:80":                        "ws://[::1]:80/rendezvous",
		"":                                "wss://site.example/rendezvous",
	} {
		o, _ := settle("game", &Options{Rendezvous: " " + text + "\n", Insecure: true})
		if got, err := o.venue(signal.Invitation{Page: "https://site.example/play/index.html?x=1"}); err != nil || got.URL() != want {
			t.Errorf("%q: got %v and %v, want %q", text, got, err, want)
		}
	}
}
