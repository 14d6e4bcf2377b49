package quicnet

import (
	"crypto/ecdsa"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/address"
)

// selfSigned wraps a key for TLS. Clients check the key alone, so the dates do not matter.
func selfSigned(key *ecdsa.PrivateKey) (tls.Certificate, error) {
	template := &x509.Certificate{NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}

// hostTLS returns the user's configuration, or a self-signed one, ready to listen with.
func hostTLS(options Options) (*tls.Config, error) {
	config := options.TLS.Clone()
	if config != nil && options.IdentityFile != "" {
		return nil, fmt.Errorf("%w: TLS and IdentityFile are both set", netclock.ErrConfig)
	}
	if config == nil {
		key, err := hostKey(options.IdentityFile)
		if err != nil {
			return nil, err
		}
		certificate, err := selfSigned(key)
		if err != nil {
			return nil, err
		}
		config = &tls.Config{Certificates: []tls.Certificate{certificate}}
	}
	if len(config.Certificates) == 0 && config.GetCertificate == nil {
		return nil, fmt.Errorf("%w: TLS has neither Certificates nor GetCertificate", netclock.ErrConfig)
	}
	config.NextProtos = []string{alpn}
	return config, nil
}

// fingerprintOf returns "" unless the configuration always presents the same key.
func fingerprintOf(config *tls.Config) (string, error) {
	if len(config.Certificates) != 1 || config.GetCertificate != nil || len(config.Certificates[0].Certificate) == 0 {
		return "", nil
	}
	leaf, err := x509.ParseCertificate(config.Certificates[0].Certificate[0])
	if err != nil {
		return "", fmt.Errorf("%w: TLS: %w", netclock.ErrConfig, err)
	}
	return address.Fingerprint(leaf.RawSubjectPublicKeyInfo), nil
}
