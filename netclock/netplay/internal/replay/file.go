package replay

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/seats"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/version1"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// A File is a replay whose chunks have been checked. Only the places of its keyframes are kept in memory.
type File struct {
	Header
	Length time.Duration

	data       io.ReaderAt
	version    byte
	glossary   match.Glossary
	chunkLimit int
	keyframes  []keyframePlace
	end        int64
}

type keyframePlace struct {
	offset int64
	time   time.Duration
}

func damagedAt(offset int64, cause error) error {
	if errors.Is(cause, netclock.ErrLimit) {
		return cause
	}
	return fmt.Errorf("%w: before offset %d: %w", ErrDamaged, offset, cause)
}

// Open checks a whole file, which must be of the same rules.
func Open[W, I any](data io.ReaderAt, ours seats.Identity, maxStateSize int) (f *File, err error) {
	f = &File{data: data, chunkLimit: match.MaxEncodedSize(maxStateSize) + maxTurnsSize}
	if f.version, err = readVersion(data); err != nil {
		return nil, err
	}
	if err = readHeader[W, I](f, ours); err == nil {
		err = f.scan()
	}
	switch {
	case !errors.Is(err, io.EOF):
		return nil, err
	case len(f.keyframes) == 0:
		return nil, fmt.Errorf("%w: it ends before its first state", ErrDamaged)
	}
	return f, nil
}

func (f *File) chunkAt(offset int64) (chunk, error) { return readChunk(f.data, offset, f.chunkLimit) }

func readHeader[W, I any](f *File, ours seats.Identity) error {
	c, err := f.chunkAt(firstChunk)
	if err != nil {
		return err
	}
	r := wire.Reader{Rest: c.data}
	if f.version == 1 { // which has one hash for both types
		f.Name, f.World.Fingerprint = r.Name(), r.Fixed(4)
		shape := version1.Shape(reflect.TypeFor[W](), reflect.TypeFor[I]())
		ours.World, ours.Input = seats.Type{Name: ours.World.Name + " or " + ours.Input.Name, Fingerprint: uint64(shape)}, seats.Type{}
	} else {
		f.Identity = seats.ReadIdentity(&r)
	}
	f.Mode, f.end = r.Byte(), c.end
	r.Require(c.kind == headerChunk)
	if r.Err() != nil {
		return damagedAt(c.end, r.Err())
	}
	return ours.Match(f.Identity, "here", "in the replay")
}

// scan ends with io.EOF if all is well.
func (f *File) scan() error {
	var rate netclock.Rate
	var turnsLeft netclock.Tick
	for range maxChunks {
		c, err := f.chunkAt(f.end)
		if err != nil {
			return err
		}
		switch c.kind {
		case keyframeChunk:
			k, err := readKeyframe(c.data)
			if err != nil {
				return damagedAt(c.end, err)
			}
			f.keyframes = append(f.keyframes, keyframePlace{f.end, f.Length})
			rate, turnsLeft = k.Rate, k.Rate.Ticks(keyframeGap)
		case turnsChunk:
			for r := (wire.Reader{Rest: c.data}); len(r.Rest) > 0; turnsLeft-- {
				r.Bytes(len(r.Rest))
				r.Require(turnsLeft > 0)
				if r.Err() != nil {
					return damagedAt(c.end, r.Err())
				}
				f.Length += rate.TickLength()
			}
		case termsChunk:
			r := wire.Reader{Rest: c.data}
			if f.glossary.Read(&r); r.Err() != nil {
				return damagedAt(c.end, r.Err())
			}
		default:
		}
		f.end = c.end
	}
	return errTooLong
}
