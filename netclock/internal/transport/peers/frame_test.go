package peers

import (
	"bytes"
	"encoding/hex"
	"errors"
	"strings"
	"testing"
	"unicode"

	"github.com/ebitempo/ebitempo/netclock"
)

func TestGoldenFrames(t *testing.T) {
	for want, got := range map[string][]byte{
		"01 00000011 02 00000007 02aabb 00027077 00000001 72": appendFrame(nil, frameHello, greeting{7, []byte{0xaa, 0xbb}, []byte("pw"), 1, "r"}.encode()),
		"02 0000000c 02 00000002 00 0000 00400000":            appendFrame(nil, frameWelcome, greeting{id: 2, maxTransfer: 4 << 20}.encode()),
		"03 00000002 6869":                     appendFrame(nil, frameMessage, []byte("hi")),
		"04 0000000b 04 0000000000000009 6e6f": appendFrame(nil, frameBye, bye{Reason{CodeRefused, "no"}, 9}.encode()),
		"05 0000000a 00000001 00000009 03 ab":  appendFrame(nil, frameChunk, chunk{1, 9, true, true, []byte{0xab}}.append(nil)),
		"06 00000009 00000001 00000009 01":     appendFrame(nil, frameReceipt, receipt{1, 9, true}.encode()),
	} {
		if hex.EncodeToString(got) != strings.ReplaceAll(want, " ", "") {
			t.Errorf("got %x, want %s", got, want)
		}
	}
	for code, want := range map[Code]error{
		0: netclock.ErrClosed, 2: netclock.ErrTimeout, 3: netclock.ErrRemoved, 4: netclock.ErrRefused,
		5: netclock.ErrTickRate, 6: netclock.ErrVersion, 7: netclock.ErrProtocol, 8: netclock.ErrLimit, 200: netclock.ErrClosed,
	} {
		if got := decodeBye([]byte{byte(code)}).reason; !errors.Is(got, want) {
			t.Errorf("code %d is %v, want %v", code, got, want)
		}
	}
}

func TestAnotherVersionIsNamedBesideOurs(t *testing.T) {
	for kind, want := range map[frameKind]string{
		frameHello:   "protocol versions differ: 2 on the host, 9 on the client",
		frameWelcome: "protocol versions differ: 9 on the host, 2 on the client",
	} {
		_, err := readGreeting(bytes.NewReader(appendFrame(nil, kind, []byte{9})), kind)
		if !errors.Is(err, netclock.ErrVersion) || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzStream(f *testing.F) {
	f.Add(appendFrame(nil, frameHello, greeting{id: 7, token: []byte{1}, data: []byte("pw")}.encode()))
	f.Add(appendFrame(nil, frameWelcome, greeting{id: 2}.encode()))
	f.Add(appendFrame(nil, frameBye, []byte("\x0412345678no\x1b[2J\xff")))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, kind := range []frameKind{frameHello, frameWelcome} {
			g, err := readGreeting(bytes.NewReader(data), kind)
			if err == nil && !bytes.HasPrefix(data[frameHeader:], g.encode()) {
				t.Fatalf("%x was read as %+v", data, g)
			}
			if err != nil && (len(err.Error()) > 2*maxDetail || strings.ContainsFunc(err.Error(), unicode.IsControl)) {
				t.Fatalf("%q is not short, plain text", err)
			}
		}
	})
}
