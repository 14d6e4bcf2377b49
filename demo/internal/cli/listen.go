//go:build !js

package cli

import (
	"crypto/subtle"

	"github.com/ebitempo/ebitempo/demo/internal/arena"
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

// LinkOptions returns the options of a host that admits whoever knows the password. It has room for
// more connections than seats, since a player who has crashed still has one.
func (h *Hosting) LinkOptions() quiclink.Options {
	return quiclink.Options{
		Limits: netclock.Limits{MaxPeers: 4 * arena.MaxPlayers},
		Admit: func(r netclock.JoinRequest) error {
			if h.Password != "" && subtle.ConstantTimeCompare(r.Data, []byte(h.Password)) != 1 {
				return netclock.ErrPassword
			}
			return nil
		},
	}
}
