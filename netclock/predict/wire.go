package predict

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/core/wire"
)

// MaxInputSize is the most bytes that one input may encode to.
const MaxInputSize = 64

// Both kinds of datagram are a header and then an item for each tick from first on.
const (
	kindInputs = 1
	kindReport = 2

	headerSize, inputHeaderSize = 10, 3
	// viewUnit is the step, in ticks, of the time at which an input's player saw the world.
	viewUnit = 1.0 / 64

	reportTicks = 32
	reportUnit  = 200 * time.Microsecond
	notArrived  = math.MinInt16
)

func appendHeader(b []byte, kind byte, first netclock.Tick) []byte {
	return binary.BigEndian.AppendUint64(append(b, wire.Version, kind), uint64(first))
}

// readHeader returns a kind of 0 for a datagram that is malformed or of another version.
func readHeader(data []byte) (kind byte, first netclock.Tick, items wire.Reader) {
	r := wire.NewReader(data)
	version, kind, first := r.Uint8(), r.Uint8(), netclock.Tick(r.Uint64())
	if r.Short() || version != wire.Version || first < -1<<62 || first > 1<<62 {
		kind = 0
	}
	return kind, first, r
}

// An encoded input is one item of a client's datagram.
type encoded struct {
	back uint16 // how long before its tick the player saw the world, in viewUnits
	data []byte
}

func (e *encoded) append(b []byte) []byte {
	return append(append(binary.BigEndian.AppendUint16(b, e.back), byte(len(e.data))), e.data...)
}

// readInput returns false at the end of the items, and at a malformed one.
func readInput(items *wire.Reader) (encoded, bool) {
	e := encoded{back: items.Uint16(), data: items.Bytes(int(items.Uint8()))}
	return e, !items.Short() && len(e.data) <= MaxInputSize
}

// earliness is one item of a host's report: how long before its tick an input first arrived.
func earliness(d time.Duration) int16 {
	return int16(min(max(d/reportUnit, notArrived+1), math.MaxInt16))
}
