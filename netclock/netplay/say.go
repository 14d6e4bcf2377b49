package netplay

import (
	"cmp"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// Say sends a plain value of any type to every player and spectator, and to this end too: a chat line, or "ready". It goes outside the
// ticks, so it also comes in a lobby or a pause, and Step never sees it. All who are connected get what is said in one order.
//
// It fails as [Command] does, whose limits it shares, and with netclock.ErrNoPeer while the host is out of reach.
func Say[M, W, I any](g *Game[W, I], message M) error {
	record, err := recordOf(g.rules.vocabulary, &message)
	switch {
	case err != nil:
		return err
	case g.server != nil:
		return g.onHost(func(h *host[W, I]) { h.match.Seats.Say(record, &h.match.Out) })
	case g.client != nil:
		return g.client.say(record)
	}
	return netclock.ErrNotStarted
}

// OnSaid adds a handler for what [Say] sends of one type, with who has said it: Nobody for a dedicated server. It runs inside the clock's Advance.
// The values come from the network, so check them.
func OnSaid[M, W, I any](g *Game[W, I], handler func(from PlayerID, message M)) (remove func()) {
	m := messageOf[M](g.rules.vocabulary, true)
	g.handlers.err = cmp.Or(g.handlers.err, m.err)
	return g.handlers.onSaid.Add(func(record wire.Record) {
		var message M
		if m.err == nil && m.read(record, &message, false) {
			handler(PlayerID(record.Owner), message)
		}
	})
}
