package netplay

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/tape"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// A replayFile is a replay whose chunks have been checked. Only the places of its keyframes are kept in memory.
type replayFile struct {
	io.ReaderAt
	chunkLimit int
	mode       Mode
	keyframes  []keyframePlace
	length     time.Duration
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

func openReplayFile(file io.ReaderAt, ours identity, options *Options) (*replayFile, error) {
	f := &replayFile{ReaderAt: file, chunkLimit: options.maxEncodedSize() + tape.MaxTurnsSize}
	if err := tape.CheckStart(file); err != nil {
		return nil, err
	}
	err := f.readHeader(ours)
	if err == nil {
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

func (f *replayFile) readHeader(ours identity) error {
	c, err := tape.Read(f, tape.Start, f.chunkLimit)
	if err != nil {
		return err
	}
	r := wire.Reader{Rest: c.Data}
	theirs := readIdentity(&r)
	f.mode, f.end = Mode(r.Byte()), c.End
	r.Require(c.Kind == tape.Header)
	if r.Err() != nil {
		return damagedAt(c.End, r.Err())
	}
	return ours.match(theirs, "here", "in the replay")
}

// scan ends with io.EOF if all is well.
func (f *replayFile) scan() error {
	var rate netclock.Rate
	var turnsLeft netclock.Tick
	for range tape.MaxChunks {
		c, err := tape.Read(f, f.end, f.chunkLimit)
		if err != nil {
			return err
		}
		switch c.Kind {
		case tape.Keyframe:
			k, err := readKeyframe(c.Data)
			if err != nil {
				return damagedAt(c.End, err)
			}
			f.keyframes = append(f.keyframes, keyframePlace{f.end, f.length})
			rate, turnsLeft = k.rate, k.rate.Ticks(keyframeGap)
		case tape.Turns:
			for r := (wire.Reader{Rest: c.Data}); len(r.Rest) > 0; turnsLeft-- {
				r.Bytes(len(r.Rest))
				r.Require(turnsLeft > 0)
				if r.Err() != nil {
					return damagedAt(c.End, r.Err())
				}
				f.length += rate.TickLength()
			}
		default:
		}
		f.end = c.End
	}
	return tape.ErrTooLong
}
