package main

import (
	"sync/atomic"
	"time"
	_ "unsafe" // for linkname
)

// realNanoseconds reads the machine's clock, which package time hides from code in virtual time.
//
//go:linkname realNanoseconds runtime.nanotime
func realNanoseconds() int64

// A meter adds up real time.
type meter struct{ total atomic.Int64 }

// ownWork is the time in the game's own Step, Clone and decoding, and ownDrawing that in its Blend.
// They mean something only while one match runs.
var ownWork, ownDrawing meter

func (*meter) start() int64          { return realNanoseconds() }
func (m *meter) since(start int64)   { m.total.Add(realNanoseconds() - start) }
func (m *meter) read() time.Duration { return time.Duration(m.total.Load()) }

// A cost is the real time of some frames: all of it, and the parts in the game's own functions.
type cost struct{ whole, own, drawing time.Duration }

func costSoFar() cost {
	return cost{time.Duration(realNanoseconds()), ownWork.read(), ownDrawing.read()}
}

func (c *cost) addSince(start cost) {
	now := costSoFar()
	c.whole += now.whole - start.whole
	c.own += now.own - start.own
	c.drawing += now.drawing - start.drawing
}
