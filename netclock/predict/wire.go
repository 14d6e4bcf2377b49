package predict

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/core/wire"
)

// MaxInputSize is the most bytes that one input may encode to.
const MaxInputSize = 126

// docs/protocol.md has the layouts.
const (
	kindInputs = 1
	kindReport = 2
	kindStats  = 3

	headerSize, inputHeaderSize = 10, 3
	// viewUnit is the step, in ticks, of the time at which an input's player saw the world.
	viewUnit = 1.0 / 64

	// An item's length has extraFlag added for an extra copy. An item of skipLength skips ticks.
	extraFlag, skipLength = 128, 255

	reportTicks    = 32
	mostReportSize = headerSize + 4 + 4*binary.MaxVarintLen32 + reportTicks*binary.MaxVarintLen16
	reportUnit     = 200 * time.Microsecond
	// In place of its earliness, a report says that an input has not arrived, or only as an extra copy.
	notArrived, rescued = math.MinInt16, math.MinInt16 + 1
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

func (e *encoded) append(b []byte, isExtra bool) []byte {
	length := byte(len(e.data))
	if isExtra {
		length += extraFlag
	}
	return append(append(binary.BigEndian.AppendUint16(b, e.back), length), e.data...)
}

func appendSkip(b []byte, ticks netclock.Tick) []byte {
	return append(binary.BigEndian.AppendUint16(b, uint16(ticks)), skipLength)
}

// An item is an input as it has arrived.
type item struct {
	encoded
	skipped netclock.Tick // before it
	isExtra bool
}

// readItem returns false at the end of the items, and at a malformed one.
func readItem(items *wire.Reader) (it item, ok bool) {
	back, length := items.Uint16(), items.Uint8()
	if length == skipLength {
		it.skipped = netclock.Tick(back)
		back, length = items.Uint16(), items.Uint8()
	}
	it.encoded, it.isExtra = encoded{back, items.Bytes(int(length % extraFlag))}, length >= extraFlag
	return it, !items.Short() && len(it.data) <= MaxInputSize
}

// earliness is one item of a host's report: how long before its tick an input first arrived.
func earliness(d time.Duration) int16 {
	return int16(min(max(d/reportUnit, rescued+1), math.MaxInt16))
}

// A tag opens a client's inputs, and says which prediction they belong to.
type tag struct {
	match netclock.MatchID
	epoch uint32 // rises with each restart
}

func (t tag) append(b []byte) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(b, uint64(t.match)), t.epoch)
}

func readTag(r *wire.Reader) tag { return tag{netclock.MatchID(r.Uint64()), r.Uint32()} }

// A report says how a client's inputs have fared.
type report struct {
	first              netclock.Tick
	epoch              uint32
	guessed            uint32 // a bit for each tick, from the lowest
	inputs, late, lost uint32 // as in Stats
	early              [reportTicks]int16
}

// append writes each earliness as its distance from the one before, which is small.
func (r *report) append(b []byte) []byte {
	b = binary.BigEndian.AppendUint32(appendHeader(b, kindReport, r.first), r.epoch)
	for _, field := range [...]uint32{r.guessed, r.inputs, r.late, r.lost} {
		b = binary.AppendUvarint(b, uint64(field))
	}
	var last int16
	for _, early := range r.early {
		b, last = binary.AppendVarint(b, int64(early-last)), early
	}
	return b
}

func readReport(data []byte) (r report, ok bool) {
	if len(data) < headerSize+4 {
		return r, false
	}
	_, r.first, _ = readHeader(data)
	r.epoch, data = binary.BigEndian.Uint32(data[headerSize:]), data[headerSize+4:]
	for _, field := range [...]*uint32{&r.guessed, &r.inputs, &r.late, &r.lost} {
		value, size := binary.Uvarint(data)
		*field, data = uint32(value), data[max(size, 0):]
	}
	var last int16
	for i := range r.early {
		distance, size := binary.Varint(data)
		if size <= 0 {
			return r, false
		}
		last += int16(distance)
		r.early[i], data = last, data[size:]
	}
	return r, true
}

// clientCounts are the counts that a client sends its host, in the order of the wire.
func clientCounts(s *Stats) [8]*int64 {
	return [...]*int64{
		&s.Frames, &s.StarvedFrames, &s.SnapshotsTooOld, &s.SnapshotsTooNew,
		&s.ReplayedTicks, &s.Compared, &s.Mispredicted, &s.MispredictedWithoutInput,
	}
}

func appendStats(b []byte, s *Stats) []byte {
	for _, count := range clientCounts(s) {
		b = binary.BigEndian.AppendUint64(b, uint64(*count))
	}
	b = binary.BigEndian.AppendUint64(b, math.Float64bits(s.MeanError))
	return binary.BigEndian.AppendUint64(b, math.Float64bits(s.WorstError))
}

// readStats sets the client's part of s, unless the datagram is malformed.
func readStats(r wire.Reader, s *Stats) {
	read := *s
	for _, count := range clientCounts(&read) {
		*count = int64(min(r.Uint64(), math.MaxInt64))
	}
	read.MeanError, read.WorstError = math.Float64frombits(r.Uint64()), math.Float64frombits(r.Uint64())
	if sum := read.MeanError + read.WorstError; !r.Short() && !math.IsNaN(sum) && !math.IsInf(sum, 0) {
		*s = read
	}
}
