package signal

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
)

// A Secret is the part of a link that a rendezvous never learns. "" is none.
type Secret string

// NewSecret returns a random one.
func NewSecret() Secret { return Secret(rand.Text()) }

// Pass returns what shows a rendezvous that a caller is not guessing. It says nothing of the secret.
func (s Secret) Pass() []byte { return s.sign("pass") }

// SealOffer returns the proof that a caller who holds the link has written an offer, with its fingerprint.
func (s Secret) SealOffer(code Code, offer string) []byte {
	return s.sign("offer", string(code), offer)
}

// SealAnswer returns the proof that the host has written an answer, and to that very offer.
func (s Secret) SealAnswer(code Code, offer, answer string) []byte {
	return s.sign("answer", string(code), offer, answer)
}

func (s Secret) sign(parts ...string) []byte {
	if s == "" {
		return nil
	}
	mac := hmac.New(sha256.New, []byte(s))
	for _, part := range parts {
		mac.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(part))), part...))
	}
	return mac.Sum(nil)
}
