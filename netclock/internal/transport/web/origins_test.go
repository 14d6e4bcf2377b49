package web

import (
	"errors"
	"testing"

	"github.com/ebitempo/ebitempo/netclock"
)

func TestAnOriginMatchesWhatABrowserSends(t *testing.T) {
	for _, c := range []struct {
		listed          string
		allows, refuses []string
	}{
		{" HTTPS://Example.com:443/", []string{"https://example.com"}, []string{"http://example.com", "https://example.com:8443", "https://a.example.com", "null", ""}},
		{"capacitor://localhost", []string{"capacitor://localhost"}, []string{"https://localhost"}},
		{"https://*.itch.zone", []string{"https://html-classic.itch.zone", "https://a.b.itch.zone"},
			[]string{"https://itch.zone", "https://evilitch.zone", "https://a.itch.zone.example", "http://a.itch.zone", "https://a.itch.zone:444"}},
		{"https://MÜLLER.example", []string{"https://xn--mller-kva.example"}, []string{"https://muller.example"}},
		{"https://*.straße.example:8443", []string{"https://a.xn--strae-oqa.example:8443"}, []string{"https://a.strasse.example:8443"}},
		{"http://[0:0::1]:80", []string{"http://[::1]"}, []string{"http://[::1]:8080"}},
		{"http://my_pc:8080", []string{"http://my_pc:8080"}, []string{"http://my_pc"}},
		{"*", []string{"null", "https://example.com"}, nil},
	} {
		origins, err := ParseOrigins([]string{c.listed})
		if err != nil {
			t.Fatal(err)
		}
		for want, all := range map[bool][]string{true: c.allows, false: c.refuses} {
			for _, origin := range all {
				if origins.Allow(origin) != want {
					t.Errorf("with %q, that %q is allowed should be %t", c.listed, origin, want)
				}
			}
		}
	}
}

func TestAnOriginThatCouldNeverMatchIsRefused(t *testing.T) {
	for _, origin := range []string{"", "example.com", "localhost:8080", "https://example.com/game", "https://a*.example.com", "https://*", "https://a.*.com", "wss://example.com"} {
		if _, err := ParseOrigins([]string{origin}); !errors.Is(err, netclock.ErrConfig) {
			t.Errorf("%q: %v", origin, err)
		}
	}
}
