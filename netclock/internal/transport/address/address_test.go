package address

import (
	"errors"
	"strings"
	"testing"
)

var whole = Address{Fingerprint: Fingerprint(nil), Host: "game.test", Port: 4433, Hashes: Fingerprint([]byte{1}), WebSocket: "wss://game.test/Play?a=b,c@d"}

func TestAWrappedStringIsReadWhole(t *testing.T) {
	text := whole.String()
	for _, gap := range []string{"\n", "\r\n  ", "\t", "\x00", "\u00a0", "\u00ad", "\u200b", "\u2028", "\u034f", "\u3164", "\ufe0f", "\ufeff"} {
		for i := range len(text) + 1 {
			if got, err := Parse(text[:i]+gap+text[i:], ""); got != whole {
				t.Fatalf("with %q at %d: %+v, %v", gap, i, got, err)
			}
		}
	}
}

func TestDamageIsNamed(t *testing.T) {
	for _, hash := range []string{whole.Fingerprint, whole.Hashes} {
		for what, damaged := range map[string]string{
			"too short":            hash[1:],
			"too long":             hash + "a",
			"outside the alphabet": "0" + hash[1:],
			"spare bits set":       hash[:len(hash)-1] + "b",
		} {
			if _, err := Parse(strings.Replace(whole.String(), hash, damaged, 1), ""); !errors.Is(err, ErrInvalid) {
				t.Errorf("%s: %v", what, err)
			}
		}
	}
}

func TestOnlyPlainTrafficBeyondLoopbackIsExposed(t *testing.T) {
	for url, want := range map[string]bool{
		"wss://game.test": false, "WSS://game.test": false, "ws://127.0.0.1:80/a": false, "ws://[::1]": false, "ws://LocalHost:80": false,
		"ws://game.test": true, "ws://192.0.2.1": true, "ws://localhost.game.test": true, "ws://127.0.0.1.game.test": true,
	} {
		if a, err := ParseWeb(url); err != nil || a.WebSocket.IsExposed() != want {
			t.Errorf("%s: want exposed %v; error %v", url, want, err)
		}
	}
}

func TestBadURLsAreRefused(t *testing.T) {
	for _, text := range []string{"wss://", "ws://localhost@game.test", "wss://game.test/#a", "game.test:1,", "game.test:1,https://game.test"} {
		if _, err := ParseWeb(text); !errors.Is(err, ErrInvalid) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(" “" + Fingerprint(nil) + "@[::1]:4433” ")
	f.Add("example.test:1")
	f.Add("@:")
	f.Add(whole.String())
	f.Add("WS://[::1]:80/a")
	f.Fuzz(func(t *testing.T, text string) {
		a, err := ParseWeb(text)
		if err != nil {
			if !errors.Is(err, ErrInvalid) {
				t.Fatal(err)
			}
			return
		}
		if again, err := ParseWeb(a.String()); again != a && len(a.String()) <= maxLength {
			t.Fatalf("%q is %+v, but comes back as %+v, %v", text, a, again, err)
		}
	})
}
