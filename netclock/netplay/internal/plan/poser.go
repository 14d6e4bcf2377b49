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
	pose.Things, pose.Values, pose.places, pose.usedCells = pose.Things[:0], pose.Values[:0], pose.places[:0], 0
	r := &w.poser
	r.pose, r.shared, r.isTree = pose, &p.shared, p.isTree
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

func (r *poser) take(s *Shape, a address, scope uint64, inCell int32) {
	if !r.isTree && s.t.Kind() != reflect.Pointer && !r.isNew(s, a) {
		return
	}
	if s.id != nil && s.isTarget {
		scope = s.number
	}
	scope = hashOf(scope, s.id, a)
	if pose := r.pose; len(s.Numbers) > 0 {
		first := len(pose.Values)
		pose.Things = append(pose.Things, Thing{s, int32(first), inCell, scope, a})
		pose.Values = slices.Grow(pose.Values, len(s.Numbers))[:first+len(s.Numbers)]
		s.read(pose.Values[first:], a)
	}
	for i := range s.parts {
		p := &s.parts[i]
		r.takePart(p, a.plus(p.offset), mix(scope, uint64(i)), inCell, s.t.Kind() == reflect.Struct)
	}
}

func (s *Shape) read(values []float64, a address) {
	for i := range s.Numbers {
		switch n := &s.Numbers[i]; n.kind {
		case reflect.Float32:
			values[i] = float64(*at[float32](a.plus(n.offset)))
		case reflect.Float64:
			values[i] = *at[float64](a.plus(n.offset))
		default:
			values[i] = n.whole(a.plus(n.offset))
		}
	}
}

func (r *poser) takePart(p *part, a address, scope uint64, inCell int32, isField bool) {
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

func (r *poser) takeHeld(p *part, holder reflect.Value, scope uint64, inCell int32, isField bool) {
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
		r.take(p.shapes[i], c.valueAt, mix(scope, uint64(i)), int32(r.pose.usedCells))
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
		r.take(p.shapes[0], valueAt, hashOf(v.scope, p.key, keyAt), int32(r.pose.usedCells))
		if p.keyShape != nil && p.keyShape.glides {
			r.take(p.keyShape, keyAt, v.scope, 0) // in no cell, so that a key is never put back changed
		}
	}
}

func (r *poser) takeAll(v lead, inCell int32) {
	for i := range v.count {
		scope := v.scope
		if v.part.isByPlace {
			scope = mix(scope, uint64(i))
		}
		r.take(v.shape, v.shape.memory.nth(v.at, i), scope, inCell)
	}
}

// newCell returns one that is valid until the next.
func (p *Pose) newCell(of *part, t reflect.Type, holder reflect.Value, outer int32) *cell {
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
