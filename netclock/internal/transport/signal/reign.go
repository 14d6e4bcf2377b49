package signal

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"slices"
)

const (
	// MaxHeirs is the most players who stand in line for a room.
	MaxHeirs = 7
	maxTerm  = 1 << 50
	// NameLength is that of every Name.
	NameLength = 16
)

// A Key is the secret of one end of a room, by which a rendezvous knows it on a new line.
type Key string

// A Name is what the others know that end by.
type Name string

// NewKey returns a random one.
func NewKey() Key { return Key(rand.Text()) }

// Name returns a hash.
func (k Key) Name() Name {
	sum := sha256.Sum256([]byte(k))
	return Name(base64.RawURLEncoding.EncodeToString(sum[:NameLength*3/4]))
}

// A Reign is one host's time in a room. The rendezvous grants each under a higher term, from 1. With no Host, the place is vacant.
type Reign struct {
	Term int64 `json:"term"`
	Host Name  `json:"host"`
}

// A Council is who may replace a host, the best first. Voters is how many of them the host has heard lately.
type Council struct {
	Heirs  []Name `json:"heirs"`
	Voters int    `json:"voters"`
}

// IsValid reports whether an honest host could have sent it.
func (c Council) IsValid() bool {
	return len(c.Heirs) <= MaxHeirs && c.Voters <= len(c.Heirs) && !slices.ContainsFunc(c.Heirs, func(n Name) bool { return len(n) > maxWord })
}

// With returns it with a former host last in line.
func (c Council) With(host Name) Council {
	return Council{append(slices.Clone(c.Heirs[:min(len(c.Heirs), MaxHeirs-1)]), host), c.Voters}
}

// Without returns the council that is left when one of it has become the host.
func (c Council) Without(host Name) Council {
	left := slices.DeleteFunc(slices.Clone(c.Heirs), func(n Name) bool { return n == host })
	return Council{left, c.Voters - len(c.Heirs) + len(left)}
}
