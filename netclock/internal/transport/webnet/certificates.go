//go:build !js

package webnet

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/binary"
	"io"
	"math/big"
	"sync"
	"time"
)

const (
	week = 7 * 24 * time.Hour
	// skew allows for a browser whose date is off. With it a certificate lasts 13 days of the 14 allowed.
	skew = 3 * 24 * time.Hour
	// announced is the number of weeks whose certificates a join string names.
	announced = 3
)

// certificates makes one certificate for each week, on the host's one key. They are a function
// of the key and the week alone, so their hashes are known ahead and survive a restart.
type certificates struct {
	key *ecdsa.PrivateKey
	now func() time.Time

	mu      sync.Mutex
	week    int64
	current [announced]tls.Certificate
}

// A deterministicSigner signs by RFC 6979, with no randomness.
type deterministicSigner struct{ *ecdsa.PrivateKey }

func (s deterministicSigner) Sign(_ io.Reader, digest []byte, options crypto.SignerOpts) ([]byte, error) {
	return s.PrivateKey.Sign(nil, digest, options)
}

func (c *certificates) upcoming() ([announced]tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	this := c.now().Unix() / int64(week.Seconds())
	if this == c.week {
		return c.current, nil
	}
	for i := range c.current {
		number := this + int64(i)
		start := time.Unix(number*int64(week.Seconds()), 0)
		template := &x509.Certificate{
			SerialNumber: c.serial(number), NotBefore: start.Add(-skew), NotAfter: start.Add(week + skew),
			// Chromium refuses a certificate with no name or no extension.
			Subject: pkix.Name{CommonName: "ebitempo"}, KeyUsage: x509.KeyUsageDigitalSignature,
		}
		der, err := x509.CreateCertificate(nil, template, template, c.key.Public(), deterministicSigner{c.key})
		if err != nil {
			return c.current, err
		}
		c.current[i] = tls.Certificate{Certificate: [][]byte{der}, PrivateKey: c.key}
	}
	c.week = this
	return c.current, nil
}

// serial differs from key to key, because Firefox refuses an issuer and serial that it has seen with another.
func (c *certificates) serial(week int64) *big.Int {
	public, _ := c.key.PublicKey.Bytes() // a P-256 key always encodes
	sum := sha256.Sum256(binary.BigEndian.AppendUint64(public, uint64(week)))
	return new(big.Int).SetBytes(sum[:16])
}

func (c *certificates) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	all, err := c.upcoming()
	return &all[0], err
}

func (c *certificates) hashes() (hashes [][]byte) {
	all, _ := c.upcoming() // the same call succeeded in Listen
	for _, certificate := range all {
		sum := sha256.Sum256(certificate.Certificate[0])
		hashes = append(hashes, sum[:])
	}
	return hashes
}
