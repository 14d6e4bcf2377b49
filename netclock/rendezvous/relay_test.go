package rendezvous_test

import (
	"errors"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/rendezvous"
	"github.com/ebitempo/ebitempo/netclock/roomlink"
)

func (w world) relayedPair() (host, player *roomlink.Conn) {
	host, err := roomlink.Host("game", w.home().Options(&roomlink.Options{RelayOnly: true}))
	linktest.Must(w, err)
	player, err = roomlink.Join("game", linktest.CloseLater(w, host).Code(), w.home().Options(nil))
	linktest.Must(w, err)
	return host, linktest.CloseLater(w, player)
}

func TestTheRelayKeepsToEachQuota(t *testing.T) {
	for name, limits := range map[string]rendezvous.Limits{
		"a second": {RelayRate: 45_000}, "a day": {RelayBytesPerDay: 500_000}, "an address": {RelayBytesPerAddressAndDay: 350_000},
	} {
		inWorld(t, limits, func(w world) {
			host, player := w.relayedPair()
			linktest.Next(w, player, netclock.PeerJoined)
			for range 2000 { // 200 KB/s for 10 s
				_ = host.Send(player.ID(), make([]byte, 1000)) // it may time out
				time.Sleep(5 * time.Millisecond)
			}
			if s := w.server.Stats(); s.RelayedBytes < 250_000 || s.RelayedBytes > 505_000 || s.DroppedPackets == 0 {
				w.Errorf("%s: %+v", name, s)
			}
		})
	}
}

func TestTheRelaysAddressesAreLimitedAndEndWithTheirRoom(t *testing.T) {
	inWorld(t, rendezvous.Limits{Relays: 4}, func(w world) {
		host, first := w.relayedPair()
		linktest.Next(w, first, netclock.PeerJoined)
		time.Sleep(time.Second)
		_, second := w.relayedPair()
		if err := linktest.Next(w, second, netclock.PeerLeft).Err; !errors.Is(err, netclock.ErrTimeout) || w.server.Stats().Relays != 4 || w.server.Stats().Refusals["relays"] == 0 {
			w.Errorf("%v, %+v", err, w.server.Stats())
		}
		linktest.Must(w, host.Close())
		linktest.Next(w, second, netclock.PeerJoined)
	})
}
