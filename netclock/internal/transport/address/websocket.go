package address

import (
	"fmt"
	"net/netip"
	"net/url"
	"strings"
)

// ParseWeb is Parse for a client that has WebSocket. It also reads a ws or wss URL alone, as an Address with no Host.
func ParseWeb(text string) (Address, error) {
	text = Clean(text)
	lower := strings.ToLower(text)
	if !strings.HasPrefix(lower, "ws://") && !strings.HasPrefix(lower, "wss://") {
		return Parse(text, "")
	}
	socket, err := ParseWebSocket(text)
	return Address{WebSocket: socket}, err
}

// A WebSocket is a checked ws or wss URL, or "".
type WebSocket string

// ParseWebSocket checks a URL, and puts its scheme in lower case.
func ParseWebSocket(text string) (WebSocket, error) {
	u, err := url.Parse(text)
	if err != nil || len(text) > maxLength || !isWebSocket(u) || strings.Contains(text, "#") || Clean(text) != text {
		return "", fmt.Errorf("%w: %.80q is not of the form wss://example.com/path", ErrInvalid, text)
	}
	return WebSocket(u.Scheme + text[len(u.Scheme):]), nil
}

func isWebSocket(u *url.URL) bool {
	return (u.Scheme == "ws" || u.Scheme == "wss") && u.Hostname() != "" && u.User == nil
}

// IsEncrypted reports whether the URL is a wss one.
func (w WebSocket) IsEncrypted() bool { return strings.HasPrefix(string(w), "wss:") }

// IsExposed reports whether others could read the traffic: it is not encrypted, and leaves the machine.
func (w WebSocket) IsExposed() bool {
	u, err := url.Parse(string(w))
	if err != nil || w == "" || w.IsEncrypted() {
		return false
	}
	ip, _ := netip.ParseAddr(u.Hostname()) // a name gives the zero address
	return !ip.IsLoopback() && !strings.EqualFold(u.Hostname(), "localhost")
}
