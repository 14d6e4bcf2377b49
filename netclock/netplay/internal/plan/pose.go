package plan

import (
	"math/bits"
	"reflect"
	"slices"
)

// A Pose is all the numbers that glide in one value, thing by thing. A thing is a struct that has some. It reuses its memory.
type Pose struct {
	Groups []Group
	Values []float64

	keys      []uint64 // of each thing: a hash of its ID, and of the way to it
	starts    []int32  // of each thing's values
	places    []int32  // a hash table of the things, once one has been looked for
	cells     []cell
	usedCells int
}

// A Group is things of one shape that follow each other in memory.
type Group struct {
	*Shape
	// Thing and Value are the places of its first, among the pose's.
	Thing, Value, Count int

	cell int // that it lies in, from 1
	at   address
}

// A Run is things of a group that follow each other in another pose too, from its OtherThing and OtherValue on.
type Run struct {
	Group
	OtherThing, OtherValue int
}

// Width returns the values of each thing.
func (s *Shape) Width() int { return len(s.Numbers) }

// Of returns the group's part of a list that is laid out as its pose's Values.
func (g *Group) Of(values []float64) []float64 { return values[g.Value : g.Value+g.Count*g.Width()] }

// OtherOf is Of for the other pose.
func (r *Run) OtherOf(values []float64) []float64 {
	return values[r.OtherValue : r.OtherValue+r.Count*r.Width()]
}

// Part returns the group of some of its things.
func (g *Group) Part(first, count int) Group {
	return Group{g.Shape, g.Thing + first, g.Value + first*g.Width(), count, g.cell, g.memory.nth(g.at, first)}
}

// Things returns how many it has.
func (p *Pose) Things() int { return len(p.keys) }

// A cell is a copy of what Go gives no address: a map's value, or one that an interface holds.
type cell struct {
	entry
	part    *part
	holder  reflect.Value // the map or the interface
	outer   int
	isDirty bool
}

// Pair returns those of its things that another pose has too, in the memory of a slice.
func (p *Pose) Pair(other *Pose, runs []Run) []Run {
	runs = runs[:0]
	next := 0
	for i := range p.Groups {
		g := &p.Groups[i]
		keys := p.keys[g.Thing : g.Thing+g.Count]
		for first := 0; first < len(keys); {
			found := other.find(keys[first], next)
			if found < 0 {
				first++
				continue
			}
			count := 1
			for theirs := other.keys[found:]; first+count < len(keys) && count < len(theirs) && keys[first+count] == theirs[count]; {
				count++
			}
			if next = found + count; int(other.starts[next]-other.starts[found]) == count*g.Width() { // or else two hashes are alike
				runs = append(runs, Run{g.Part(first, count), found, int(other.starts[found])})
			}
			first += count
		}
	}
	return runs
}

// find looks first where a thing is expected, and just after that. It returns -1 for a key that is missing, and for
// one that is elsewhere and that two things have, since either could be the wrong one.
func (p *Pose) find(key uint64, expected int) int {
	const near = 4
	if i := slices.Index(p.keys[expected:min(expected+near, len(p.keys))], key); i >= 0 {
		return expected + i
	}
	if len(p.places) == 0 {
		size := 2 << bits.Len(uint(len(p.keys)))
		p.places = slices.Grow(p.places, size)[:size]
		clear(p.places)
		for i, key := range p.keys {
			if slot := p.slotOf(key); *slot == 0 {
				*slot = int32(i + 1)
			} else {
				*slot = -int32(i + 1)
			}
		}
	}
	return int(max(*p.slotOf(key)-1, -1))
}

func (p *Pose) slotOf(key uint64) *int32 {
	for i, mask := key, uint64(len(p.places)-1); ; i++ {
		if slot := &p.places[i&mask]; *slot == 0 || p.keys[max(*slot, -*slot)-1] == key {
			return slot
		}
	}
}

// Glide sets a group a factor of the way to its place from some other values, which are laid out as the pose's.
// It changes the value that the pose was taken from, which must be the caller's own. Commit must follow the last.
func (p *Pose) Glide(g *Group, from []float64, factor float64) {
	start, end := g.Of(from), g.Of(p.Values)
	for i := range g.Numbers {
		g.Numbers[i].glide(start[i:], end[i:], factor, g.Width(), g.at, g.memory.size)
	}
	p.touch(g)
}

// Set is Glide to any values of the group's own.
func (p *Pose) Set(g *Group, values []float64) {
	for thing := range g.Count {
		for i := range g.Numbers {
			g.Numbers[i].set(g.memory.nth(g.at, thing), values[thing*g.Width()+i])
		}
	}
	p.touch(g)
}

func (p *Pose) touch(g *Group) {
	if g.cell != 0 {
		p.cells[g.cell-1].isDirty = true
	}
}

// Commit puts the things that have been set back into their maps and interfaces.
func (p *Pose) Commit() {
	for i := p.usedCells - 1; i >= 0; i-- { // inner ones first
		switch c := &p.cells[i]; {
		case !c.isDirty:
		case c.part.kind == reflect.Map:
			c.holder.SetMapIndex(c.key, c.value)
		default:
			if c.holder.Set(c.value); c.outer != 0 {
				p.cells[c.outer-1].isDirty = true
			}
		}
		p.cells[i].isDirty = false
	}
}
