// Package tape reads and writes the chunks of a replay file. docs/protocol.md has the format.
package tape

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
	magic   = "ebitempo replay\n"
	version = 1
	// Start is the offset of the first chunk.
	Start = int64(len(magic) + 1)

	headSize, sumSize = 5, 4
	// A file has at most maxSize bytes.
	maxSize = 4 << 30
	// MaxChunks is the most that a file has.
	MaxChunks = 1 << 21
)

// ErrDamaged is a file that is no replay, or has changed since it was written.
var ErrDamaged = errors.New("netplay: the replay is damaged")

// ErrTooLong is a replay past the limits.
var ErrTooLong = fmt.Errorf("%w: a replay has at most 4 GiB and %d chunks", netclock.ErrLimit, MaxChunks)

// A Kind says what a chunk holds. An unknown one is skipped.
type Kind byte

// The kinds.
const (
	Header Kind = iota + 1
	Keyframe
	Turns
	Past
)

// A Chunk is one part of a file.
type Chunk struct {
	Kind Kind
	Data []byte
	End  int64 // the offset of the next
}

func appendSummed(b, data []byte) []byte {
	return binary.BigEndian.AppendUint32(append(b, data...), crc32.ChecksumIEEE(data))
}

// encode sums the head too, so that a damaged size is not taken for a file that was cut short.
func encode(kind Kind, data []byte) []byte {
	head := binary.BigEndian.AppendUint32([]byte{byte(kind)}, uint32(len(data)))
	return appendSummed(appendSummed(make([]byte, 0, headSize+len(data)+2*sumSize), head), data)
}

// CheckStart returns an error unless the file is a replay of a known version.
func CheckStart(file io.ReaderAt) error {
	start := make([]byte, Start)
	n, err := file.ReadAt(start, 0)
	switch {
	case n < len(start) && !errors.Is(err, io.EOF):
		return err
	case n < len(start) || string(start[:len(magic)]) != magic:
		return fmt.Errorf("%w: it does not begin as a replay does", ErrDamaged)
	case start[len(magic)] != version:
		return fmt.Errorf("%w: the replay has format %d, and this program reads %d", netclock.ErrVersion, start[len(magic)], version)
	}
	return nil
}

// Read returns the chunk at an offset, of up to limit bytes. Where the file ends or was cut short, it returns io.EOF.
func Read(file io.ReaderAt, offset int64, limit int) (c Chunk, err error) {
	head, err := readSummed(file, offset, headSize)
	if err != nil {
		return c, err
	}
	size := int64(binary.BigEndian.Uint32(head[1:]))
	c.Kind, c.End = Kind(head[0]), offset+headSize+size+2*sumSize
	switch {
	case size > int64(limit):
		return c, fmt.Errorf("%w: the replay has a chunk of %d bytes; see netplay.Options.MaxStateSize", netclock.ErrLimit, size)
	case c.End > maxSize:
		return c, ErrTooLong
	}
	c.Data, err = readSummed(file, offset+headSize+sumSize, int(size))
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
