package statesync

import (
	"cmp"
	"slices"

	"github.com/ebitempo/ebitempo/netclock/netplay/internal/delta"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/table"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// maxAssemblies is how many snapshots may be in pieces at once.
	maxAssemblies = 4
	// spareBases are kept though the host has moved on from them, for snapshots that were overtaken on the way.
	spareBases = 8
)

// A receiver turns the pieces of a client's snapshots into what they say.
type receiver struct {
	limit      int // of a world's bytes
	empty      *match.Image
	bases      []base // by number
	referred   uint64 // the newest base that the host has referred to
	oldest     uint64 // that the host may yet forecast from
	assemblies [maxAssemblies]assembly
	patcher    table.Patcher
}

// A snapshot is a whole one.
type snapshot struct {
	stamp
	number uint64
	base   base
	sum    uint32
	extras
	turns [][]byte
	// Without turns it has the players, and with a difference the world.
	players []byte
	world   *table.Image
}

type assembly struct {
	header
	pieces [maxPieces][]byte
	have   int
}

// take keeps the host's message, and returns a snapshot if that completes one.
func (in *receiver) take(r *wire.Reader, out *wire.Outbox) (*snapshot, error) {
	h := readHeader(r)
	if r.Err() != nil || in.isStale(h.number, h.base) {
		return nil, r.Err()
	}
	body, isWhole := in.assemble(h, r.Rest)
	if !isWhole {
		return nil, nil
	}
	from, found := in.get(h.base)
	if !found {
		ack{}.send(out)
		return nil, nil
	}
	r.Rest = body
	s := &snapshot{stamp: readStamp(r, from.moment()), number: h.number, base: from}
	if r.Require(s.older == 0 || s.older < h.base); r.Err() != nil {
		return nil, r.Err()
	}
	var older base
	if s.older > 0 {
		if older, found = in.get(h.base - s.older); !found {
			if !in.isStale(h.number, h.base-s.older) {
				ack{}.send(out)
			}
			return nil, nil
		}
	}
	if err := in.read(s, older.Image, r); err != nil {
		return nil, err
	}
	in.forget(h.base, s.older)
	return s, nil
}

func (in *receiver) read(s *snapshot, older *match.Image, r *wire.Reader) (err error) {
	limit := match.MaxEncodedSize(2 * in.limit) // a difference may be longer than its result
	if s.hasEffects {
		s.effects = r.Bytes(effectsRoom)
	}
	if s.hasAudit {
		s.audit = r.Bytes(limit)
	}
	if s.isCompressed {
		if r.Rest, err = wire.Decompress(r.Rest, limit); err != nil {
			return err
		}
	}
	s.sum = uint32(r.Fixed(4))
	if s.hasTurns {
		for range s.Tick - s.base.Tick {
			s.turns = append(s.turns, r.Bytes(maxTurnBytes))
		}
	} else if s.players = r.Bytes(limit); len(s.players) == 0 {
		s.players = s.base.Players
	} else if s.players, err = delta.Apply(s.base.Players, s.players, match.MaxEncodedSize(0)); err != nil {
		return err
	}
	if r.Err() == nil && s.hasDifference {
		s.world, err = in.patcher.Apply(forecastOf(older, s.base.Image, s.Tick), r.Rest, in.limit)
	}
	return cmp.Or(r.Err(), err)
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

func (in *receiver) get(number uint64) (b base, found bool) {
	if i, found := in.find(number); found {
		return in.bases[i], true
	}
	return base{Image: in.empty}, number == 0
}

// newest returns the empty state if it has no other.
func (in *receiver) newest() base {
	if len(in.bases) == 0 {
		return base{Image: in.empty}
	}
	return in.bases[len(in.bases)-1]
}

// isStale reports whether a snapshot is a repeat, or was overtaken so long ago that a base of its is gone.
func (in *receiver) isStale(number, base uint64) bool {
	_, repeated := in.find(number)
	_, hasBase := in.find(base)
	return repeated || (!hasBase && base < in.referred && number < in.newest().number)
}

// forget drops the states that the host has moved on from. Its next forecast is from its base, and from one no older than the base before.
func (in *receiver) forget(base, older uint64) {
	if base > in.referred {
		in.oldest, in.referred = in.referred, base
	}
	if older > 0 {
		in.oldest = max(in.oldest, base-older)
	}
	i, _ := in.find(in.oldest)
	in.bases = slices.Delete(in.bases, 0, max(i-spareBases, 0))
}

func (in *receiver) keep(n base) {
	if len(in.bases) > maxBases+2 { // the host is not hearing of them, so it goes on referring to the same two
		spare := slices.IndexFunc(in.bases, func(b base) bool { return b.number != in.referred && b.number != in.oldest })
		in.bases = slices.Delete(in.bases, spare, spare+1)
	}
	i, _ := in.find(n.number)
	in.bases = slices.Insert(in.bases, i, n)
}
