//go:build !js

package cli

import "github.com/ebitempo/ebitempo/netclock/quiclink"

// LinkOptions returns those of a host on an address.
func (h *Hosting) LinkOptions() quiclink.Options {
	return quiclink.Options{Limits: Limits, Admit: Admit(h.Password)}
}
