// Package web is what the servers that take browsers share: which pages may connect, and who is behind a proxy.
package web

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/idna"

	"github.com/ebitempo/ebitempo/netclock"
)

// Origins are pages as a browser names them. One that has "*." before its host stands for all below that host.
type Origins []string

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// hostNames writes a name as browsers do, which also allow an underscore.
var hostNames = idna.New(idna.MapForLookup(), idna.StrictDomainName(false))

// ParseOrigins returns a netclock.ErrConfig for one that no browser would send.
func ParseOrigins(texts []string) (Origins, error) {
	var origins Origins
	for _, text := range texts {
		origin, ok := normalOrigin(strings.TrimSpace(text))
		if !ok {
			return nil, fmt.Errorf("%w: the origin %.80q is not of the form https://example.com or https://*.example.com", netclock.ErrConfig, text)
		}
		origins = append(origins, origin)
	}
	return origins, nil
}

func normalOrigin(text string) (origin string, ok bool) {
	if text == "*" {
		return text, true
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme == "" || u.Scheme == "ws" || u.Scheme == "wss" || u.User != nil || len(u.Path) > 1 {
		return "", false
	}
	host, hasWildcard := strings.CutPrefix(u.Hostname(), "*.")
	if ip, ipErr := netip.ParseAddr(host); ipErr == nil {
		host = ip.String()
	} else if host, err = hostNames.ToASCII(host); err != nil || host == "" || strings.Contains(host, "*") {
		return "", false
	}
	if hasWildcard {
		host = "*." + host
	}
	usual := defaultPorts[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(net.JoinHostPort(host, cmp.Or(u.Port(), usual)), ":"+usual), true
}

// Allow takes a request's Origin header.
func (o Origins) Allow(origin string) bool {
	return slices.ContainsFunc(o, func(allowed string) bool {
		before, after, hasWildcard := strings.Cut(allowed, "*")
		return origin == allowed || (hasWildcard && strings.HasPrefix(origin, before) && strings.HasSuffix(origin[len(before):], after))
	})
}
