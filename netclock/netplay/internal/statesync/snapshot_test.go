package statesync

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/delta"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wiretest"
)

const testLimit = 1 << 16

// body returns that of a snapshot with a zero stamp.
func body(base, state []byte) []byte {
	return new(delta.Differ).Append(new(stamp).append(nil, 0), base, state)
}

func pieceOf(h header, data []byte) *wire.Reader {
	return &wire.Reader{Rest: append(h.append(nil), data...)[1:]}
}

func TestPiecesMakeOneStateInAnyOrder(t *testing.T) {
	state := noise(3 * pieceSize)
	pieces := slices.Collect(slices.Chunk(body(nil, state), pieceSize))
	var out wire.Outbox
	in, states := receiver{limit: testLimit}, 0
	for _, piece := range []int{3, 1, 1, 0, 2, 2, 0} {
		got, err := in.take(pieceOf(header{number: 1, piece: piece, count: len(pieces)}, pieces[piece]), &out)
		if err != nil || (got != nil && !bytes.Equal(got.data, state)) {
			t.Fatalf("piece %d: %v", piece, err)
		}
		if got != nil {
			states++
		}
	}
	if acks := len(slices.Collect(out.Drain())); states != 1 || acks != 1 {
		t.Errorf("%d states and %d acknowledgements", states, acks)
	}
}

func TestASnapshotThatWasOvertakenIsStillRead(t *testing.T) {
	states := [][]byte{nil, noise(41), noise(42), noise(43), noise(44)}
	in := receiver{limit: testLimit}
	for _, h := range []header{{number: 1}, {number: 2, base: 1}, {number: 4, base: 2}, {number: 3, base: 1}} {
		h.count = 1
		if got, err := in.take(pieceOf(h, body(states[h.base], states[h.number])), new(wire.Outbox)); err != nil || got == nil || !bytes.Equal(got.data, states[h.number]) {
			t.Errorf("snapshot %d gave %v: %v", h.number, got, err)
		}
	}
}

func TestGoldenBytes(t *testing.T) {
	var out wire.Outbox
	s, in := sender{peer: 2}, receiver{limit: testLimit}
	first := stamp{Moment: wire.Moment{Match: 7, Tick: 100}, lastSurprise: 99, settled: 98, effectMessages: 3, owesEffects: true}
	s.send(new(encoder), &first, &match.Encoded{Data: []byte("world")}, time.Time{}, &out)
	s.acknowledge(1, time.Time{}, &out)
	last := stamp{Moment: wire.Moment{Match: 7, Tick: 101}, lastSurprise: 101, settled: 101, isLast: true}
	s.send(new(encoder), &last, &match.Encoded{Data: []byte("world!")}, time.Time{}, &out)
	snapshots := wiretest.WantLetters(t, &out,
		"07 01 01 00 01  64 05 0000000000000007 01 02 03  05 05 776f726c64",
		"07 02 01 00 01  65 02 00 00 00  06 00 05 00 01 21",
	)
	for i, want := range []stamp{first, last} {
		if got, err := in.take(&wire.Reader{Rest: snapshots[i][1:]}, &out); err != nil || got.stamp != want {
			t.Errorf("got %+v, %v", got, err)
		}
	}
	wiretest.WantLetters(t, &out, "08 01", "08 02")
}

func FuzzReceiver(f *testing.F) {
	whole := body(nil, noise(40))
	piece := func(h header, data []byte) []byte { return wire.AppendBytes(nil, pieceOf(h, data).Rest) }
	f.Add(slices.Concat(piece(header{1, 0, 0, 2}, whole[:9]), piece(header{1, 0, 1, 2}, whole[9:]), piece(header{2, 1, 0, 1}, whole)))
	f.Fuzz(func(t *testing.T, data []byte) {
		in := receiver{limit: testLimit}
		for messages := (wire.Reader{Rest: data}); len(messages.Rest) > 0; {
			got, _ := in.take(&wire.Reader{Rest: messages.Bytes(netclock.MaxDatagramSize)}, new(wire.Outbox))
			if (got != nil && len(got.data) > testLimit) || len(in.bases) > maxBases+1 {
				t.Fatal("past a limit")
			}
		}
	})
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(data) // never fails
	return data
}
