package plan

import (
	"math/bits"
	"reflect"
	"slices"
)

// A poser finds the things in a value.
type poser struct {
	pose   *Pose
	shared *sharedObjects
	isTree bool
	world  uint64 // a hash of the value's own ID
	// What lists hold comes before what a field points to, so that a thing with no ID is known by its place, and not by who aims at it.
	owned, pointedTo []lead
	seen             map[sighting]struct{}
}

// A lead is a slice's elements, a pointer's target or a map, whose things are still to be found.
type lead struct {
	part  *part
	shape *Shape
	at    address
	count int
	scope uint64
}

type sighting struct {
	shape *Shape
	at    address
}

// Glides reports whether any number is tagged to.
func (p *compiled) Glides() bool { return p.shape != nil }

// Pose takes that of a value. It needs Glides.
func (p Plan[T]) Pose(pose *Pose, value *T) {
	w := p.walker()
	defer p.spare.Put(w)
	pose.Groups, pose.Values, pose.keys, pose.starts = pose.Groups[:0], pose.Values[:0], pose.keys[:0], append(pose.starts[:0], 0)
	pose.places, pose.usedCells = pose.places[:0], 0
	r := &w.poser
	r.pose, r.shared, r.isTree = pose, &p.shared, p.isTree
	r.world = hashOf(0, p.shape.id, addressOf(value))
	r.take(p.shape, addressOf(value), 0, 0)
	for owned, pointedTo := 0, 0; owned+pointedTo < len(r.owned)+len(r.pointedTo); {
		if owned < len(r.owned) {
			r.run(r.owned[owned])
			owned++
		} else {
			r.run(r.pointedTo[pointedTo])
			pointedTo++
		}
	}
	clear(r.owned)
	clear(r.pointedTo)
	clear(r.seen)
	r.pose, r.owned, r.pointedTo = nil, r.owned[:0], r.pointedTo[:0]
}

func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a^0x9e3779b97f4a7c15, b^0xd1b54a32d192ed03)
	return high ^ low
}

func hashOf(hash uint64, key []keyPart, a address) uint64 {
	for _, k := range key {
		if k.size > 0 {
			hash = mix(hash, bitsAt(a.plus(k.offset), k.size))
			continue
		}
		text := *at[string](a.plus(k.offset))
		for i := range len(text) {
			hash = mix(hash, uint64(text[i]))
		}
		hash = mix(hash, uint64(len(text))<<8)
	}
	return hash
}

// isNew reports whether this is the first way that has led to something.
func (r *poser) isNew(s *Shape, a address) bool {
	_, isSeen := r.seen[sighting{s, a}]
	r.seen[sighting{s, a}] = struct{}{}
	return !isSeen
}

func (r *poser) take(s *Shape, a address, scope uint64, inCell int) {
	if !r.isTree && s.t.Kind() != reflect.Pointer && !r.isNew(s, a) {
		return
	}
	scope = r.keyOf(s, a, scope)
	if s.Width() > 0 {
		r.pose.add(s, a, 1, inCell)[0] = scope
	}
	for i := range s.parts {
		p := &s.parts[i]
		r.takePart(p, a.plus(p.offset), mix(scope, uint64(i)), inCell, s.t.Kind() == reflect.Struct)
	}
}

func (r *poser) keyOf(s *Shape, a address, scope uint64) uint64 {
	if s.id != nil && s.isTarget {
		scope = mix(r.world, s.number)
	}
	return hashOf(scope, s.id, a)
}

func extend[T any](list []T, count int) []T { return slices.Grow(list, count)[:len(list)+count] }

// add takes a group, and returns its keys to fill in.
func (p *Pose) add(s *Shape, first address, count, inCell int) []uint64 {
	g, width := Group{s, len(p.keys), len(p.Values), count, inCell, first}, s.Width()
	p.Groups, p.Values, p.keys, p.starts = append(p.Groups, g), extend(p.Values, count*width), extend(p.keys, count), extend(p.starts, count)
	for i := range s.Numbers {
		s.Numbers[i].read(p.Values[g.Value+i:], width, first, s.memory.size)
	}
	for i := 1; i <= count; i++ {
		p.starts[g.Thing+i] = int32(g.Value + i*width)
	}
	return p.keys[g.Thing:]
}

func (r *poser) takePart(p *part, a address, scope uint64, inCell int, isField bool) {
	switch p.kind {
	case reflect.Struct:
		r.take(p.shapes[0], a, scope, inCell)
	case reflect.Array:
		r.takeAll(lead{p, p.shapes[0], a, p.t.Len(), scope}, inCell)
	case reflect.Slice:
		r.queue(lead{p, p.shapes[0], at[sliceHeader](a).data, at[sliceHeader](a).len, scope}, false)
	case reflect.Pointer:
		r.queue(lead{p, p.shapes[0], *at[address](a), 1, scope}, isField)
	case reflect.Map:
		if m := *at[address](a); !m.isNil() && (r.isTree || r.isNew(nil, m)) {
			r.owned = append(r.owned, lead{part: p, at: m, scope: scope})
		}
	default:
		r.takeHeld(p, valueAt(p.t, a), scope, inCell, isField)
	}
}

// queue leaves out what every peer has, which must never be changed.
func (r *poser) queue(v lead, isPointedTo bool) {
	switch b := (block{v.at, v.shape.memory, v.count}); {
	case b.isEmpty() || r.shared.holding(b) != nil:
	case isPointedTo:
		r.pointedTo = append(r.pointedTo, v)
	default:
		r.owned = append(r.owned, v)
	}
}

func (r *poser) takeHeld(p *part, holder reflect.Value, scope uint64, inCell int, isField bool) {
	held := holder.Elem()
	i := slices.IndexFunc(p.shapes, func(s *Shape) bool { return s.glides && held.IsValid() && s.t == held.Type() })
	switch {
	case i < 0:
	case held.Kind() == reflect.Pointer:
		pointer := &p.shapes[i].parts[0]
		r.queue(lead{pointer, pointer.shapes[0], targetOf(held), 1, mix(scope, uint64(i))}, isField)
	default:
		c := r.pose.newCell(p, held.Type(), holder, inCell)
		c.value.Set(held)
		r.take(p.shapes[i], c.valueAt, mix(scope, uint64(i)), r.pose.usedCells)
	}
}

func (r *poser) run(v lead) {
	if v.part.kind != reflect.Map {
		r.takeAll(v, 0)
		return
	}
	p, m := v.part, mapOf(v.part.t, v.at)
	var next reflect.MapIter
	for next.Reset(m); next.Next(); {
		c := r.pose.newCell(p, p.t.Elem(), m, 0)
		c.key.SetIterKey(&next)
		c.value.SetIterValue(&next)
		keyAt, valueAt := c.keyAt, c.valueAt
		r.take(p.shapes[0], valueAt, hashOf(v.scope, p.key, keyAt), r.pose.usedCells)
		if p.keyShape != nil && p.keyShape.glides {
			r.take(p.keyShape, keyAt, v.scope, 0) // in no cell, so that a key is never put back changed
		}
	}
}

func (r *poser) takeAll(v lead, inCell int) {
	s := v.shape
	if !r.isTree || len(s.parts) > 0 {
		for i := range v.count {
			r.take(s, s.memory.nth(v.at, i), v.scopeOf(i), inCell)
		}
		return
	}
	keys := r.pose.add(s, v.at, v.count, inCell)
	if len(s.id) == 1 && s.id[0].size == 8 && !v.part.isByPlace { // as a rule
		for i := range keys {
			keys[i] = mix(v.scope, *at[uint64](s.memory.nth(v.at, i).plus(s.id[0].offset)))
		}
		return
	}
	for i := range keys {
		keys[i] = r.keyOf(s, s.memory.nth(v.at, i), v.scopeOf(i))
	}
}

func (v *lead) scopeOf(i int) uint64 {
	if v.part.isByPlace {
		return mix(v.scope, uint64(i))
	}
	return v.scope
}

// newCell returns one that is valid until the next.
func (p *Pose) newCell(of *part, t reflect.Type, holder reflect.Value, outer int) *cell {
	if p.usedCells == len(p.cells) {
		p.cells = append(p.cells, cell{})
	}
	c := &p.cells[p.usedCells]
	if p.usedCells++; c.part != of || c.value.Type() != t {
		value := reflect.New(t)
		if c.value, c.valueAt = value.Elem(), targetOf(value); of.kind == reflect.Map {
			key := reflect.New(of.t.Key())
			c.key, c.keyAt = key.Elem(), targetOf(key)
		}
	}
	c.part, c.holder, c.outer = of, holder, outer
	return c
}
