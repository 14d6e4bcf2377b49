package delta

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ebitempo/ebitempo/netclock"
)

const testLimit = 1 << 16

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(data) // never fails
	return data
}

func deltaOf(t *testing.T, base, state []byte) []byte {
	t.Helper()
	delta := new(Differ).Append(nil, base, state)
	if got, err := Apply(base, delta, len(state)); err != nil || !bytes.Equal(got, state) {
		t.Fatalf("%d bytes came back as %d others: %v", len(state), len(got), err)
	}
	return delta
}

func TestADeltaCostsLittleMoreThanWhatIsNew(t *testing.T) {
	base, added := noise(3000), noise(20)
	for name, state := range map[string][]byte{
		"the same":  base,
		"changed":   slices.Concat(base[:1000], added, base[1020:]),
		"inserted":  slices.Concat(base[:1001], added, base[1001:]),
		"its front": base[23:],
		"swapped":   slices.Concat(base[1501:], base[:1501]),
		"emptied":   nil,
	} {
		if size := len(deltaOf(t, base, state)); size > len(added)+16 {
			t.Errorf("%s: %d bytes", name, size)
		}
	}
}

func TestADeltaThatInflatesIsRefused(t *testing.T) {
	base := noise(1000)
	bomb := binary.AppendUvarint(nil, 1<<40)
	if _, err := Apply(base, bomb, testLimit); !errors.Is(err, netclock.ErrLimit) {
		t.Errorf("a claim of a terabyte: %v", err)
	}
	bomb = append(binary.AppendUvarint(nil, 2000), 0, 0xe8, 7, 0)
	for range 100 {
		bomb = binary.AppendVarint(append(bomb, 0, 0xe8, 7), -1000)
	}
	if _, err := Apply(base, append(bomb, 0), testLimit); !errors.Is(err, netclock.ErrProtocol) {
		t.Errorf("more copies than it claims: %v", err)
	}
}

func FuzzDelta(f *testing.F) {
	f.Add(noise(200), noise(200)[30:])
	f.Add(make([]byte, 100), new(Differ).Append(nil, make([]byte, 100), make([]byte, 150)))
	f.Fuzz(func(t *testing.T, base, other []byte) {
		deltaOf(t, base, other)
		if state, _ := Apply(base, other, testLimit); len(state) > testLimit {
			t.Fatalf("%d bytes", len(state))
		}
	})
}
