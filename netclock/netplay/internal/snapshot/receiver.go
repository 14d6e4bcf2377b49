package snapshot

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// maxAssemblies is how many snapshots may be in pieces at once.
	maxAssemblies = 4
	// spareBases are kept though the host has moved on from them, for snapshots that were overtaken on the way.
	spareBases = 8
)

// A Receiver turns the pieces of a client's snapshots into states.
type Receiver struct {
	limit      int
	send       func(ack []byte)
	bases      []numbered // by number
	referred   uint64     // the newest base that the host has referred to
	assemblies [maxAssemblies]assembly
	ack        []byte
}

type assembly struct {
	header
	pieces [maxPieces][]byte
	have   int
}

// NewReceiver returns one for states of up to limit bytes. send must not keep its slice.
func NewReceiver(limit int, send func(ack []byte)) *Receiver {
	return &Receiver{limit: limit, send: send}
}

// Take keeps the host's message, and returns a state if that completes one.
func (in *Receiver) Take(r *wire.Reader) (stamp Stamp, state *State, err error) {
	h := readHeader(r)
	if r.Err() != nil || in.isStale(h) {
		return stamp, nil, r.Err()
	}
	body, isWhole := in.assemble(h, r.Rest)
	if !isWhole {
		return stamp, nil, nil
	}
	base, found := in.takeBase(h.base)
	if !found {
		in.acknowledge(0)
		return stamp, nil, nil
	}
	r.Rest = body
	stamp = readStamp(r)
	data, err := ApplyDelta(base, r.Rest, in.limit)
	if err != nil {
		return stamp, nil, err
	}
	state = &State{data}
	in.keep(numbered{h.number, state})
	in.acknowledge(h.number)
	return stamp, state, nil
}

func (in *Receiver) acknowledge(number uint64) {
	in.ack = binary.AppendUvarint(wire.Begin(in.ack[:0], wire.SnapshotAck), number)
	in.send(in.ack)
}

func (in *Receiver) assemble(h header, piece []byte) (body []byte, isWhole bool) {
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

func (in *Receiver) find(number uint64) (int, bool) {
	return slices.BinarySearchFunc(in.bases, number, func(b numbered, number uint64) int { return cmp.Compare(b.number, number) })
}

// isStale reports whether a snapshot is a repeat, or was overtaken so long ago that its base is gone.
func (in *Receiver) isStale(h header) bool {
	_, repeated := in.find(h.number)
	if repeated || len(in.bases) == 0 {
		return repeated
	}
	_, hasBase := in.find(h.base)
	return !hasBase && h.base < in.referred && h.number < in.bases[len(in.bases)-1].number
}

// takeBase also forgets the older ones, but for spareBases.
func (in *Receiver) takeBase(number uint64) (data []byte, found bool) {
	if number == 0 {
		return nil, true
	}
	i, found := in.find(number)
	if !found {
		return nil, false
	}
	data = in.bases[i].state.Data
	in.referred = max(in.referred, number)
	in.bases = slices.Delete(in.bases, 0, max(i-spareBases, 0))
	return data, true
}

func (in *Receiver) keep(n numbered) {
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
