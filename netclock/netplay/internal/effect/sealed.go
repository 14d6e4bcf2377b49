package effect

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdh"
	"crypto/sha256"
	"encoding/binary"
	"math"
	"time"

	"golang.org/x/time/rate"

	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// A new host has only what the players had. So a private effect goes to all of them, once for each seat that may get it,
// and sealed by a key that only that seat and the host can work out.

const (
	// Since all get them, a host seals sealRate bytes a second, and sealBurst at once. The rest go to their seats alone.
	sealRate, sealBurst = 8 << 10, 256 << 10
	tagSize             = 12
	// A host remembers the keys that it shares with up to maxCiphers seats.
	maxCiphers = 8192
)

// A PublicKey is that of a seat, or of a host's run.
type PublicKey [32]byte

// A Key is the private half. The zero value shares nothing with anyone.
type Key struct{ private *ecdh.PrivateKey }

// NewKey returns the key of a secret seed.
func NewKey(seed [32]byte) Key {
	private, _ := ecdh.X25519().NewPrivateKey(seed[:]) // any 32 bytes are one
	return Key{private}
}

// Public returns the other half.
func (k Key) Public() (public PublicKey) {
	if k.private != nil {
		copy(public[:], k.private.PublicKey().Bytes())
	}
	return public
}

// cipherWith returns nil if there is no key on one side.
func (k Key) cipherWith(other PublicKey) cipher.AEAD {
	public, err := ecdh.X25519().NewPublicKey(other[:])
	if err != nil || k.private == nil {
		return nil
	}
	shared, err := k.private.ECDH(public)
	if err != nil {
		return nil
	}
	key := sha256.Sum256(shared)
	block, _ := aes.NewCipher(key[:]) // neither fails with these sizes
	aead, _ := cipher.NewGCMWithTagSize(block, tagSize)
	return aead
}

// nonceOf needs no bytes of its own: a sealed effect has its number in place of a type.
func nonceOf(sealed wire.Record) []byte {
	return binary.BigEndian.AppendUint32(make([]byte, 8, 12), sealed.Type)
}

// A Sealer is a host's side, for one run.
type Sealer struct {
	key     Key
	keyOf   func(wire.Seat) PublicKey
	ciphers map[PublicKey]cipher.AEAD
	budget  *rate.Limiter
	count   uint32
}

// NewSealer takes a key that no other run has.
func NewSealer(key Key, keyOf func(wire.Seat) PublicKey) *Sealer {
	return &Sealer{key: key, keyOf: keyOf, ciphers: map[PublicKey]cipher.AEAD{}, budget: rate.NewLimiter(sealRate, sealBurst)}
}

// Seal returns a tick's effects with the private ones sealed, or as they are if that would pass a limit. A nil Sealer seals nothing.
func (s *Sealer) Seal(effects []Emitted, now time.Time) []Emitted {
	copies, bytes := 0, 0
	for i := range effects {
		copies, bytes = copies+len(effects[i].To), bytes+len(effects[i].To)*(len(effects[i].Data)+overhead+tagSize)
	}
	if s == nil || copies == 0 || uint64(s.count)+uint64(copies) > math.MaxUint32 || !s.budget.AllowN(now, bytes) {
		return effects
	}
	var batch Batch
	for _, e := range effects {
		var keyless []wire.Seat
		for _, seat := range e.To {
			if aead := s.cipherFor(seat); aead == nil {
				keyless = append(keyless, seat)
			} else {
				s.count++
				sealed := wire.Record{Type: s.count}
				sealed.Data = aead.Seal(nil, nonceOf(sealed), e.appendWhole(nil), nil)
				batch.Add(Emitted{Record: sealed, IsSealed: true})
			}
		}
		if e.To = keyless; !e.IsPrivate || len(keyless) > 0 {
			batch.Add(e)
		}
	}
	if batch.Dropped > 0 {
		return effects
	}
	return batch.Effects
}

func (s *Sealer) cipherFor(seat wire.Seat) cipher.AEAD {
	theirs := s.keyOf(seat)
	if _, isKnown := s.ciphers[theirs]; !isKnown {
		if len(s.ciphers) == maxCiphers {
			clear(s.ciphers)
		}
		s.ciphers[theirs] = s.key.cipherWith(theirs)
	}
	return s.ciphers[theirs]
}

// An Opener is a client's side. The zero value opens nothing.
type Opener struct{ ciphers []cipher.AEAD }

// NewOpener opens what some hosts have sealed for a key.
func NewOpener(key Key, hosts []PublicKey) (o Opener) {
	for _, host := range hosts {
		if aead := key.cipherWith(host); aead != nil {
			o.ciphers = append(o.ciphers, aead)
		}
	}
	return o
}

// Open returns an effect as it was emitted, or false if it is sealed for another.
func (o Opener) Open(e Effect) (_ Effect, isOurs bool) {
	if !e.IsSealed {
		return e, true
	}
	for _, aead := range o.ciphers {
		if data, err := aead.Open(nil, nonceOf(e.Record), e.Data, nil); err == nil {
			r := wire.Reader{Rest: data}
			e = readEffect(&r, e.Moment)
			return e, r.Err() == nil && !e.IsSealed
		}
	}
	return e, false
}
