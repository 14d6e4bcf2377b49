package seats

import (
	"encoding/binary"
	"slices"

	"github.com/ebitempo/ebitempo/netclock/netplay/internal/effect"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// maxEras is how many hosts a lineage remembers. A client that has missed more starts afresh.
const maxEras = 16

// An Era is one host's part of a match that outlives its hosts.
type Era struct {
	Run  uint64
	From wire.Moment // the last that it has taken over
	Key  effect.PublicKey
}

// A Lineage is the eras so far, the oldest first. It is empty where the host cannot change, and is never changed.
type Lineage []Era

// With returns it with one more.
func (l Lineage) With(next Era) Lineage {
	return append(slices.Clone(l[max(len(l)+1-maxEras, 0):]), next)
}

// Run returns that of the last era, or 0.
func (l Lineage) Run() uint64 {
	if len(l) == 0 {
		return 0
	}
	return l[len(l)-1].Run
}

// Keys returns the hosts', the newest first.
func (l Lineage) Keys() (keys []effect.PublicKey) {
	for _, era := range slices.Backward(l) {
		keys = append(keys, era.Key)
	}
	return keys
}

// Has reports whether a host's run is among them.
func (l Lineage) Has(run uint64) bool { return l.index(run) >= 0 }

func (l Lineage) index(run uint64) int {
	return slices.IndexFunc(l, func(e Era) bool { return e.Run == run })
}

// Common returns the last moment that is the same in both, or false if they have nothing to do with each other.
func (l Lineage) Common(other Lineage) (through wire.Moment, isRelated bool) {
	for i, era := range slices.Backward(l) {
		if j := other.index(era.Run); j >= 0 {
			through = wire.Forever
			for _, later := range slices.Concat(l[i+1:], other[j+1:]) {
				through = wire.Earliest(through, later.From)
			}
			return through, true
		}
	}
	return through, false
}

func (l Lineage) append(b []byte) []byte {
	b = append(b, byte(len(l)))
	for _, era := range l {
		b = append(era.From.Append(binary.BigEndian.AppendUint64(b, era.Run)), era.Key[:]...)
	}
	return b
}

func readLineage(r *wire.Reader) (l Lineage) {
	for range r.Count(maxEras) {
		era := Era{Run: r.Fixed(8), From: r.Moment()}
		copy(era.Key[:], r.Take(uint64(len(era.Key))))
		l = append(l, era)
	}
	return l
}
