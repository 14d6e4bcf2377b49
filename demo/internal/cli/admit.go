package cli

import (
	"crypto/subtle"

	"github.com/ebitempo/ebitempo/demo/internal/arena"
	"github.com/ebitempo/ebitempo/netclock"
)

// Limits have room for more connections than seats, since a player who has crashed still has one.
var Limits = netclock.Limits{MaxPeers: 4 * arena.MaxPlayers}

// Admit lets in whoever knows the password, if there is one.
func Admit(password string) func(netclock.JoinRequest) error {
	return func(r netclock.JoinRequest) error {
		if password != "" && subtle.ConstantTimeCompare(r.Data, []byte(password)) != 1 {
			return netclock.ErrPassword
		}
		return nil
	}
}
