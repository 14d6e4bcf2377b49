package quicnet

import (
	"crypto/ecdsa"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"time"

	"github.com/quic-go/quic-go"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/address"
)

// An Identity is who a host is.
type Identity struct {
	TLS *tls.Config
	// Key is nil if the certificates are the user's.
	Key *ecdsa.PrivateKey
	// fingerprint is "" unless TLS always presents the same key.
	fingerprint string
}

func newIdentity(options Options) (id Identity, err error) {
	id.TLS = options.TLS.Clone()
	switch {
	case id.TLS == nil:
		id.Key, err = hostKey(options.IdentityFile)
		if err != nil {
			return id, err
		}
		// Clients check the key alone, so the dates do not matter.
		template := &x509.Certificate{NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)}
		der, err := x509.CreateCertificate(rand.Reader, template, template, id.Key.Public(), id.Key)
		if err != nil {
			return id, err
		}
		id.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: id.Key}}}
	case options.IdentityFile != "":
		return id, fmt.Errorf("%w: TLS and IdentityFile are both set", netclock.ErrConfig)
	case len(id.TLS.Certificates) == 0 && id.TLS.GetCertificate == nil:
		return id, fmt.Errorf("%w: TLS has neither Certificates nor GetCertificate", netclock.ErrConfig)
	}
	id.TLS.NextProtos = []string{alpn}
	if all := id.TLS.Certificates; len(all) == 1 && id.TLS.GetCertificate == nil && len(all[0].Certificate) > 0 {
		leaf, err := x509.ParseCertificate(all[0].Certificate[0])
		if err != nil {
			return id, fmt.Errorf("%w: TLS: %w", netclock.ErrConfig, err)
		}
		id.fingerprint = address.Fingerprint(leaf.RawSubjectPublicKeyInfo)
	}
	return id, nil
}

// resetKey comes from the host's key, so that after a restart it can tell its
// old clients at once that their connections are gone. It is nil without one.
func (id Identity) resetKey() *quic.StatelessResetKey {
	if id.Key == nil {
		return nil
	}
	// Neither can fail: a P-256 key always encodes, and the length is legal.
	secret, _ := id.Key.Bytes()
	key, _ := hkdf.Key(sha256.New, secret, nil, "ebitempo stateless reset", len(quic.StatelessResetKey{}))
	return (*quic.StatelessResetKey)(key)
}
