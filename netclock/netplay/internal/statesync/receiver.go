package statesync

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/delta"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// maxAssemblies is how many snapshots may be in pieces at once.
	maxAssemblies = 4
	// spareBases are kept though the host has moved on from them, for snapshots that were overtaken on the way.
	spareBases = 8
)

// A receiver turns the pieces of a client's snapshots into states.
type receiver struct {
	limit      int    // of a state's bytes
	bases      []base // by number
	referred   uint64 // the newest base that the host has referred to
	assemblies [maxAssemblies]assembly
}

// An arrival is a whole snapshot.
type arrival struct {
	stamp
	number uint64
	data   []byte
}

type assembly struct {
	header
	pieces [maxPieces][]byte
	have   int
}

// take keeps the host's message, and returns a snapshot if that completes one.
func (in *receiver) take(r *wire.Reader, out *wire.Outbox) (*arrival, error) {
	h := readHeader(r)
	if r.Err() != nil || in.isStale(h) {
		return nil, r.Err()
	}
	body, isWhole := in.assemble(h, r.Rest)
	if !isWhole {
		return nil, nil
	}
	from, found := in.takeBase(h.base)
	if !found {
		acknowledge(0, out)
		return nil, nil
	}
	r.Rest = body
	s := readStamp(r, from.match)
	data, err := delta.Apply(from.data(), r.Rest, in.limit)
	if err != nil {
		return nil, err
	}
	in.keep(base{h.number, s.Match, &match.Encoded{Data: data}})
	acknowledge(h.number, out)
	return &arrival{s, h.number, data}, nil
}

func acknowledge(number uint64, out *wire.Outbox) {
	out.Add(netclock.HostID, wire.Unreliable, binary.AppendUvarint(wire.Begin(wire.SnapshotAck), number))
}

func (in *receiver) assemble(h header, piece []byte) (body []byte, isWhole bool) {
	if h.count == 1 {
		return piece, true
	}
	a := &in.assemblies[h.number%maxAssemblies]
	if h.number > a.number {
		*a = assembly{header: h}
	}
	if h.number != a.number || h.count != a.count || a.pieces[h.piece] != nil || len(piece) == 0 || len(piece) > pieceSize {
		return nil, false
	}
	a.pieces[h.piece] = piece
	a.have++
	if a.have < a.count {
		return nil, false
	}
	return slices.Concat(a.pieces[:a.count]...), true
}

func (in *receiver) find(number uint64) (int, bool) {
	return slices.BinarySearchFunc(in.bases, number, func(b base, number uint64) int { return cmp.Compare(b.number, number) })
}

// isStale reports whether a snapshot is a repeat, or was overtaken so long ago that its base is gone.
func (in *receiver) isStale(h header) bool {
	_, repeated := in.find(h.number)
	if repeated || len(in.bases) == 0 {
		return repeated
	}
	_, hasBase := in.find(h.base)
	return !hasBase && h.base < in.referred && h.number < in.bases[len(in.bases)-1].number
}

// takeBase also forgets the older ones, but for spareBases.
func (in *receiver) takeBase(number uint64) (b base, found bool) {
	if number == 0 {
		return b, true
	}
	i, found := in.find(number)
	if !found {
		return b, false
	}
	b = in.bases[i]
	in.referred = max(in.referred, number)
	in.bases = slices.Delete(in.bases, 0, max(i-spareBases, 0))
	return b, true
}

func (in *receiver) keep(n base) {
	if len(in.bases) > maxBases {
		oldest := 0
		if in.bases[0].number == in.referred {
			oldest = 1
		}
		in.bases = slices.Delete(in.bases, oldest, oldest+1)
	}
	i, _ := in.find(n.number)
	in.bases = slices.Insert(in.bases, i, n)
}
