package snapshot

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const testLimit = 1 << 16

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(data) // never fails
	return data
}

func deltaOf(t *testing.T, base, state []byte) []byte {
	t.Helper()
	delta := new(Differ).AppendDelta(nil, base, state)
	if got, err := ApplyDelta(base, delta, len(state)); err != nil || !bytes.Equal(got, state) {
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
	if _, err := ApplyDelta(base, bomb, testLimit); !errors.Is(err, netclock.ErrLimit) {
		t.Errorf("a claim of a terabyte: %v", err)
	}
	bomb = append(binary.AppendUvarint(nil, 2000), 0, 0xe8, 7, 0)
	for range 100 {
		bomb = binary.AppendVarint(append(bomb, 0, 0xe8, 7), -1000)
	}
	if _, err := ApplyDelta(base, append(bomb, 0), testLimit); !errors.Is(err, netclock.ErrProtocol) {
		t.Errorf("more copies than it claims: %v", err)
	}
}

func TestPiecesMakeOneStateInAnyOrder(t *testing.T) {
	state := noise(3 * pieceSize)
	pieces := slices.Collect(slices.Chunk(append(Stamp{}.append(nil), deltaOf(t, nil, state)...), pieceSize))
	var acks, states int
	in := NewReceiver(testLimit, func([]byte) { acks++ })
	for _, piece := range []int{3, 1, 1, 0, 2, 2, 0} {
		_, r, _ := wire.Open(append(header{number: 1, piece: piece, count: len(pieces)}.append(nil), pieces[piece]...))
		_, got, err := in.Take(&r)
		if err != nil || (got != nil && !bytes.Equal(got.Data, state)) {
			t.Fatalf("piece %d: %v", piece, err)
		}
		if got != nil {
			states++
		}
	}
	if states != 1 || acks != 1 {
		t.Errorf("%d states and %d acknowledgements", states, acks)
	}
}

func TestASnapshotThatWasOvertakenIsStillRead(t *testing.T) {
	states := [][]byte{nil, noise(41), noise(42), noise(43), noise(44)}
	in := NewReceiver(testLimit, func([]byte) {})
	for _, h := range []header{{number: 1}, {number: 2, base: 1}, {number: 4, base: 2}, {number: 3, base: 1}} {
		h.count = 1
		_, r, _ := wire.Open(slices.Concat(h.append(nil), Stamp{}.append(nil), deltaOf(t, states[h.base], states[h.number])))
		if _, got, err := in.Take(&r); err != nil || got == nil || !bytes.Equal(got.Data, states[h.number]) {
			t.Errorf("snapshot %d gave %v: %v", h.number, got, err)
		}
	}
}

func FuzzDelta(f *testing.F) {
	f.Add(noise(200), noise(200)[30:])
	f.Add(make([]byte, 100), new(Differ).AppendDelta(nil, make([]byte, 100), make([]byte, 150)))
	f.Fuzz(func(t *testing.T, base, other []byte) {
		deltaOf(t, base, other)
		if state, _ := ApplyDelta(base, other, testLimit); len(state) > testLimit {
			t.Fatalf("%d bytes", len(state))
		}
	})
}

func FuzzReceiver(f *testing.F) {
	body := append(Stamp{}.append(nil), new(Differ).AppendDelta(nil, nil, noise(40))...)
	piece := func(h header, data []byte) []byte {
		return wire.AppendBytes(nil, append(h.append(nil), data...)[wire.HeadSize:])
	}
	f.Add(slices.Concat(piece(header{1, 0, 0, 2}, body[:9]), piece(header{1, 0, 1, 2}, body[9:]), piece(header{2, 1, 0, 1}, body)))
	f.Fuzz(func(t *testing.T, data []byte) {
		in := NewReceiver(testLimit, func([]byte) {})
		for messages := (wire.Reader{Rest: data}); len(messages.Rest) > 0; {
			_, state, _ := in.Take(&wire.Reader{Rest: messages.Bytes(netclock.MaxDatagramSize)})
			if (state != nil && len(state.Data) > testLimit) || len(in.bases) > maxBases+1 {
				t.Fatal("past a limit")
			}
		}
	})
}
