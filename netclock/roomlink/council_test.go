package roomlink

import (
	"testing"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
)

func TestARoomStaysOpenUnlessItsPlayersAreKnownToLackTheWorld(t *testing.T) {
	connected, key := struct{ peers.Watched }{}, peers.NewTicketKey()
	for name, c := range map[string]struct {
		player subject
		want   bool
	}{
		"has the world":     {subject{report: report{TicketKey: key, HasWorld: true}, session: connected}, true},
		"is away":           {subject{report: report{TicketKey: key}}, true},
		"has yet to report": {subject{session: connected}, true},
		"is still loading":  {subject{report: report{TicketKey: key}, session: connected}, false},
	} {
		if got := (&council{order: []*subject{&c.player}}).mayGoOn(); got != c.want {
			t.Errorf("with a player who %s: got %v", name, got)
		}
	}
}
