//go:build !js

package webnet

import (
	"crypto/x509"
	"net/http"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
)

func FuzzForwardedProtocol(f *testing.F) {
	f.Add(`for=a;proto="http"`)
	f.Fuzz(func(t *testing.T, first string) {
		alone := forwardedProtocol(http.Header{"Forwarded": {first}})
		if got := forwardedProtocol(http.Header{"Forwarded": {first + ",proto=https"}}); got != alone {
			t.Errorf("a later proxy changed %q to %q", alone, got)
		}
	})
}

func TestCertificatesAreShortLived(t *testing.T) {
	first, err := Listen("127.0.0.1:0", HostOptions{}, nil, time.Now)
	linktest.Must(t, err)
	linktest.CloseLater(t, first)
	served, err := first.guest.certificates.get(nil)
	linktest.Must(t, err)
	leaf, err := x509.ParseCertificate(served.Certificate[0])
	linktest.Must(t, err)
	if leaf.NotAfter.Sub(leaf.NotBefore) >= 2*week || time.Until(leaf.NotAfter) < skew-time.Minute || time.Since(leaf.NotBefore) < skew {
		t.Errorf("valid from %v to %v", leaf.NotBefore, leaf.NotAfter)
	}
}
