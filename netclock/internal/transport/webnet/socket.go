package webnet

import (
	"fmt"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/address"
)

// protocol is our name in WebSocket's handshake.
const protocol = "ebitempo"

// protocols returns the names that an end takes, best first. With a fingerprint in the first, a client learns
// before it sends its join data whether this is the host of its join string. The proof of that is the URL's TLS.
func protocols(fingerprint string) []string {
	if fingerprint == "" {
		return []string{protocol}
	}
	return []string{protocol + "." + fingerprint, protocol}
}

// checkProtocol judges the name that the host has chosen.
func checkProtocol(chosen string, target address.Address) error {
	switch chosen {
	case protocols(target.Fingerprint)[0]:
		return nil
	case protocol:
		return fmt.Errorf("%w: the host at %s has another key than the join string", errImpostor, target.WebSocket)
	}
	return fmt.Errorf("%w: %s is not an ebitempo host", address.ErrInvalid, target.WebSocket)
}

func checkExposure(url address.WebSocket, insecure bool) error {
	if url.IsExposed() && !insecure {
		return fmt.Errorf("%w: %s needs wss, or the option Insecure", ErrInsecure, url)
	}
	return nil
}
