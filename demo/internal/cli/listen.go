//go:build !js

package cli

import (
	"crypto/subtle"
	"errors"

	"github.com/ebitempo/ebitempo/demo/internal/arena"
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

// LinkOptions returns the options of a host that admits as many players as there are seats, if they know the password.
func (h *Hosting) LinkOptions() quiclink.Options {
	return quiclink.Options{
		Limits: netclock.Limits{MaxPeers: arena.MaxPlayers},
		Admit: func(r netclock.JoinRequest) error {
			if h.Password != "" && subtle.ConstantTimeCompare(r.Data, []byte(h.Password)) != 1 {
				return errors.New(WrongPassword)
			}
			return nil
		},
	}
}
