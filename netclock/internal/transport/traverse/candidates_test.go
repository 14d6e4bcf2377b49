package traverse

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
)

func candidateAt(place, kind string) string {
	return fmt.Sprintf("candidate:1 1 udp 100 %s typ %s raddr 192.168.1.2 rport 5000 generation 0", place, kind)
}

func TestOnlyAnAddressAtWhichAPlayerCouldBePasses(t *testing.T) {
	for place, want := range map[string]bool{
		"203.0.113.7 5000": true, "192.168.1.9 5000": true, "2001:db8::1 5000": true, "0a1b.local 5000": true,
		"127.0.0.1 5000": false, "::ffff:127.0.0.1 5000": false, "::1 5000": false, "169.254.1.1 5000": false, "fe80::1 5000": false,
		"224.0.0.251 5353": false, "255.255.255.255 5000": false, "0.0.0.0 5000": false, "example.com 5000": false,
		"203.0.113.7 53": false, "203.0.113.7 70000": false, "203.0.113.7": false,
	} {
		text, got := newExchange(Config{}).in.pass(candidateAt(place, "srflx"))
		if got != want || strings.Contains(text, "192.168.1.2") {
			t.Errorf("%s: got %q, %v", place, text, got)
		}
	}
	if _, ok := newExchange(Config{Ticket: signal.Ticket{Relay: "127.0.0.1:3478"}}).in.pass(candidateAt("127.0.0.1 5000", "host")); !ok {
		t.Error("loopback does not pass beside a rendezvous on loopback")
	}
}

func TestManyAddressesLeaveRoomForTheRelays(t *testing.T) {
	e := newExchange(Config{})
	for _, kind := range []string{"host", "relay"} {
		for range 100 {
			e.tell(candidateAt("203.0.113.7 5000", kind))
		}
	}
	if len(e.found) != 2*maxOfKind {
		t.Errorf("%d are told", len(e.found))
	}
}
