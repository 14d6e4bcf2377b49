package table

import (
	"bytes"
	"math"
)

// Slack returns how far apart two processors' floats of a width may come in one tick, as a share of the largest that they are worked out from.
// It allows for a speed that is the difference of two places.
func Slack(bits int) float64 {
	if bits == 32 {
		return 1.0 / (1 << 15)
	}
	return 1.0 / (1 << 32)
}

func (c Column) float(row []byte) float64 {
	if c.Kind == Float32 {
		return float64(math.Float32frombits(uint32(c.get(row))))
	}
	return math.Float64frombits(c.get(row))
}

// HaveSameRest reports whether two images can differ in their tables alone.
func HaveSameRest(a, b *Image) bool { return bytes.Equal(a.rest, b.rest) }

// AreNear reports whether two images differ by no more than the rounding of some ticks.
func AreNear(a, b *Image, ticks int) bool {
	for i, ours := range a.tables {
		theirs := b.tables[i]
		if ours.rows != theirs.rows {
			return false
		}
		for row := 0; row < ours.rows && ours.sum != theirs.sum; row++ {
			if x, y := ours.row(row), theirs.row(row); !ours.areEqual(x, y) && !ours.areNear(x, y, float64(ticks)) {
				return false
			}
		}
	}
	return HaveSameRest(a, b)
}

func (s *Shape) areNear(a, b []byte, ticks float64) bool {
	const sentinel = 1 << 24 // from which on a float more likely stands for "never" than for a place
	largest := 1.0
	for _, c := range s.Columns {
		if c.isFloat() && math.Abs(c.float(a)) < sentinel {
			largest = max(largest, math.Abs(c.float(a)))
		}
	}
	for _, c := range s.Columns {
		if c.get(a) == c.get(b) {
			continue
		}
		if !c.isFloat() {
			return false
		}
		x, y := c.float(a), c.float(b)
		if isNear := math.Abs(x-y) <= ticks*Slack(8*c.fixedSize())*max(largest, math.Abs(y)); !isNear && (!math.IsNaN(x) || !math.IsNaN(y)) {
			return false
		}
	}
	return true
}

// Nudged returns an image with each float moved by some of its last bits, but for the round ones, which every processor gets exactly.
func Nudged(im *Image, by int64) *Image {
	var b Builder
	b.Start(im)
	for i, t := range im.tables {
		for _, p := range t.pages {
			data := bytes.Clone(p.data)
			for _, c := range t.Columns {
				for at := 0; c.isFloat() && at < len(data); at += t.Stride {
					if n := c.get(data[at:]); n&0xfff != 0 {
						c.set(data[at:], c.plus(n, by))
					}
				}
			}
			b.Add(i, data)
		}
	}
	return b.Finish(im.rest)
}
