package seats

import (
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/effect"
)

// A Key is the public half of a seat's secret. A host learns nothing else of that.
type Key [ed25519.PublicKeySize]byte

// A Proof shows that a connection has a seat's secret. It is of no use on another, or at another Start of the host.
type Proof struct {
	Key       Key
	HostRun   uint64
	Signature [ed25519.SignatureSize]byte
}

// A Prover makes a client's proofs.
type Prover struct{ private ed25519.PrivateKey }

// NewProver has another key for each place, so that one host cannot pass a proof on to another.
func NewProver(secret, place string) Prover {
	seed := hmac.New(sha256.New, []byte(secret))
	seed.Write([]byte(place))
	return Prover{ed25519.NewKeyFromSeed(seed.Sum(nil))}
}

// Prove returns the proof for a connection.
func (p Prover) Prove(hostRun uint64, peer netclock.PeerID, session uint64) Proof {
	signature := ed25519.Sign(p.private, claim(hostRun, peer, session))
	return Proof{Key(p.private[ed25519.SeedSize:]), hostRun, [ed25519.SignatureSize]byte(signature)}
}

// SealingKey returns the key that opens the seat's private effects.
func (p Prover) SealingKey() effect.Key {
	return effect.NewKey(sha256.Sum256(append([]byte("ebitempo effects"), p.private.Seed()...)))
}

// IsProved reports whether a hello was made for the connection that has brought it.
func (h *Hello) IsProved(peer netclock.PeerID) bool {
	return ed25519.Verify(h.Proof.Key[:], claim(h.Proof.HostRun, peer, h.Session), h.Proof.Signature[:])
}

func claim(hostRun uint64, peer netclock.PeerID, session uint64) []byte {
	b := binary.BigEndian.AppendUint64([]byte("ebitempo seat"), hostRun)
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(b, uint32(peer)), session)
}
