// Package address reads and writes join strings: "fingerprint@host:port", and for browsers "/hash.hash" after that.
// A host that takes WebSocket adds a comma and its URL.
package address

import (
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"unicode"
)

// ErrInvalid is wrapped by every error of this package.
var ErrInvalid = errors.New("bad address")

// Base 32 survives shells, URLs, chat programs and a change of letter case.
var encoding = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

// maxLength is the longest host name with a fingerprint, a port and hashes, and room to spare.
const maxLength = 1024

// Fingerprint returns the name of a public key, given in PKIX form.
func Fingerprint(publicKey []byte) string {
	sum := sha256.Sum256(publicKey)
	return encoding.EncodeToString(sum[:])
}

// An Address says where a host is and, optionally, who.
type Address struct {
	Fingerprint string
	Host        string
	Port        uint16
	Hashes      string // as from JoinHashes
	WebSocket   WebSocket
}

// JoinHashes writes the hashes of certificates.
func JoinHashes(hashes [][]byte) string {
	texts := make([]string, len(hashes))
	for i, hash := range hashes {
		texts[i] = encoding.EncodeToString(hash)
	}
	return strings.Join(texts, ".")
}

// CertificateHashes is the inverse of JoinHashes. It is nil if any is malformed.
func (a Address) CertificateHashes() (hashes [][]byte) {
	for text := range strings.SplitSeq(a.Hashes, ".") {
		hash := decodeHash(text)
		if hash == nil {
			return nil
		}
		hashes = append(hashes, hash)
	}
	return hashes
}

// decodeHash returns nil unless text is exactly how some hash is written. The decoder alone ignores the last letter's spare bits.
func decodeHash(text string) []byte {
	hash, err := encoding.DecodeString(text)
	if err != nil || len(hash) != sha256.Size || encoding.EncodeToString(hash) != text {
		return nil
	}
	return hash
}

// HostPort returns "host:port".
func (a Address) HostPort() string { return net.JoinHostPort(a.Host, strconv.Itoa(int(a.Port))) }

func (a Address) String() string {
	if a.Host == "" {
		return string(a.WebSocket)
	}
	text := strings.TrimSuffix(strings.TrimPrefix(a.Fingerprint+"@"+a.HostPort()+"/"+a.Hashes, "@"), "/")
	if a.WebSocket == "" {
		return text
	}
	return text + "," + string(a.WebSocket)
}

// Parse reads "host:port" or a join string, whatever a chat program has done to it: see Clean.
// A fingerprint given separately must agree with the string's.
func Parse(text, fingerprint string) (Address, error) {
	text = Clean(text)
	if len(text) > maxLength {
		return Address{}, fmt.Errorf("%w: %d bytes long, limit %d", ErrInvalid, len(text), maxLength)
	}
	fingerprint = strings.ToLower(Clean(fingerprint))
	text, socketURL, hasSocket := strings.Cut(text, ",")
	if before, after, found := strings.Cut(text, "@"); found {
		before = strings.ToLower(before)
		if before == "" || (fingerprint != "" && fingerprint != before) {
			return Address{}, fmt.Errorf("%w: the fingerprint before the @ is missing, or not the one in the options", ErrInvalid)
		}
		fingerprint, text = before, after
	}
	if fingerprint != "" && decodeHash(fingerprint) == nil {
		return Address{}, fmt.Errorf("%w: the fingerprint %.60q is damaged: it should be %d letters and digits; was it copied whole?",
			ErrInvalid, fingerprint, encoding.EncodedLen(sha256.Size))
	}
	hostPort, hashes, _ := strings.Cut(text, "/")
	host, portText, err := net.SplitHostPort(hostPort)
	if err != nil || host == "" || strings.HasPrefix(hashes, "/") || strings.ContainsFunc(host, notInHost) {
		return Address{}, fmt.Errorf("%w: %.80q is not host:port", ErrInvalid, text)
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil || port == 0 {
		return Address{}, fmt.Errorf("%w: the port %.20q is not a number from 1 to 65535", ErrInvalid, portText)
	}
	a := Address{Fingerprint: fingerprint, Host: host, Port: uint16(port), Hashes: strings.ToLower(hashes)}
	if hashes != "" && a.CertificateHashes() == nil {
		return Address{}, fmt.Errorf("%w: the certificate hashes after the / are malformed; was it copied whole?", ErrInvalid)
	}
	if hasSocket {
		a.WebSocket, err = ParseWebSocket(socketURL)
		if err != nil {
			return Address{}, err
		}
	}
	return a, nil
}

func notInHost(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(".-_:%", r)
}

// Clean removes the quotes around a text, and white space and invisible characters anywhere in it.
func Clean(text string) string {
	visible := strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.White_Space, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			return -1
		}
		return r
	}, text)
	return strings.TrimFunc(visible, func(r rune) bool { return unicode.Is(unicode.Quotation_Mark, r) || r == '`' })
}

// maxTried is the most addresses of one name that are tried.
const maxTried = 8

// InTurns returns a name's addresses in the order in which to try them: IPv4 first, as a host listens, and then the two kinds in turns.
func InTurns(ips []netip.Addr) (ordered []netip.Addr) {
	byKind := map[bool][]netip.Addr{}
	for _, ip := range ips {
		ip = ip.Unmap()
		byKind[ip.Is4()] = append(byKind[ip.Is4()], ip)
	}
	for i := range ips {
		for _, kind := range [][]netip.Addr{byKind[true], byKind[false]} {
			ordered = append(ordered, kind[min(i, len(kind)):min(i+1, len(kind))]...)
		}
	}
	return ordered[:min(len(ordered), maxTried)]
}
