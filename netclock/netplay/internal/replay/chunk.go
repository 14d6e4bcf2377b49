// Package replay makes the bytes of a replay file, and plays those of any version. docs/protocol.md has the format.
package replay

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/ebitempo/ebitempo/netclock"
)

const (
	magic      = "ebitempo replay\n"
	version    = 2
	firstChunk = int64(len(magic) + 1)

	headSize, sumSize = 5, 4
	// A file has at most maxSize bytes, and maxChunks.
	maxSize   = 4 << 30
	maxChunks = 1 << 21
)

// ErrDamaged is a file that is no replay, or has changed since it was written.
var ErrDamaged = errors.New("netplay: the replay is damaged")

// errTooLong is a replay past the limits.
var errTooLong = fmt.Errorf("%w: a replay has at most 4 GiB and %d chunks", netclock.ErrLimit, maxChunks)

// A chunkKind says what a chunk holds. An unknown one is skipped.
type chunkKind byte

const (
	headerChunk chunkKind = iota + 1
	keyframeChunk
	turnsChunk
	pastChunk
	termsChunk
)

// A chunk is one part of a file.
type chunk struct {
	kind chunkKind
	data []byte
	end  int64 // the offset of the next
}

func appendSummed(b, data []byte) []byte {
	return binary.BigEndian.AppendUint32(append(b, data...), crc32.ChecksumIEEE(data))
}

// encodeChunk sums the head too, so that a damaged size is not taken for a file that was cut short.
func encodeChunk(kind chunkKind, data []byte) []byte {
	head := binary.BigEndian.AppendUint32([]byte{byte(kind)}, uint32(len(data)))
	return appendSummed(appendSummed(make([]byte, 0, headSize+len(data)+2*sumSize), head), data)
}

// readVersion fails unless the file is a replay of a known version.
func readVersion(file io.ReaderAt) (byte, error) {
	start := make([]byte, firstChunk)
	n, err := file.ReadAt(start, 0)
	theirs := start[len(magic)]
	switch {
	case n < len(start) && !errors.Is(err, io.EOF):
		return 0, err
	case n < len(start) || string(start[:len(magic)]) != magic:
		return 0, fmt.Errorf("%w: it does not begin as a replay does", ErrDamaged)
	case theirs < 1 || theirs > version:
		return 0, fmt.Errorf("%w: the replay has format %d, and this program reads up to %d", netclock.ErrVersion, theirs, version)
	}
	return theirs, nil
}

// readChunk returns the chunk at an offset, of up to limit bytes. Where the file ends or was cut short, it returns io.EOF.
func readChunk(file io.ReaderAt, offset int64, limit int) (c chunk, err error) {
	head, err := readSummed(file, offset, headSize)
	if err != nil {
		return c, err
	}
	size := int64(binary.BigEndian.Uint32(head[1:]))
	c.kind, c.end = chunkKind(head[0]), offset+headSize+size+2*sumSize
	switch {
	case size > int64(limit):
		return c, fmt.Errorf("%w: the replay has a chunk of %d bytes; see netplay.Options.MaxStateSize", netclock.ErrLimit, size)
	case c.end > maxSize:
		return c, errTooLong
	}
	c.data, err = readSummed(file, offset+headSize+sumSize, int(size))
	return c, err
}

func readSummed(file io.ReaderAt, offset int64, size int) ([]byte, error) {
	data := make([]byte, size+sumSize)
	if n, err := file.ReadAt(data, offset); n < len(data) {
		return nil, err
	}
	if crc32.ChecksumIEEE(data[:size]) == binary.BigEndian.Uint32(data[size:]) {
		return data[:size], nil
	}
	if endsInZeros(file, offset+int64(size)) { // as a file may after a power cut
		return nil, io.EOF
	}
	return nil, fmt.Errorf("%w: the %d bytes from offset %d fail their checksum", ErrDamaged, size, offset)
}

func endsInZeros(file io.ReaderAt, offset int64) bool {
	for buffer := make([]byte, 64<<10); offset < maxSize; offset += int64(len(buffer)) {
		n, err := file.ReadAt(buffer, offset)
		if slices.ContainsFunc(buffer[:n], func(b byte) bool { return b != 0 }) {
			return false
		}
		if err != nil {
			return errors.Is(err, io.EOF)
		}
	}
	return false
}
