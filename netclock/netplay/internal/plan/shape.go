package plan

import (
	"math"
	"reflect"
	"slices"
)

// A Shape is what the tags say of a type: which of its numbers glide, what its ID is, and where more that glides is to be found.
type Shape struct {
	Numbers []Number

	t      reflect.Type
	memory *node // has only its size
	number uint64
	id     []keyPart
	parts  []part
	// isTarget says that a pointer may lead to it. Its ID then holds in the whole value, since the way to it may change.
	isTarget bool
	glides   bool
	// isAnonymous says that some number in it is under no ID, and hasLists that some slice, array or map in it is under none.
	isAnonymous, hasLists bool
}

// A part is a field that may hold things that glide.
type part struct {
	t         reflect.Type
	kind      reflect.Kind
	offset    uintptr
	field     string
	isByPlace bool
	// shapes has that of its elements, or one for each type that an interface may hold.
	shapes []*Shape
	// A map's entries are known by their keys, unless those cannot be hashed. Keys that are pointers may lead to things too.
	key      []keyPart
	hasKey   bool
	keyShape *Shape
}

// A keyPart is some bytes of an ID, or a string.
type keyPart struct{ offset, size uintptr }

// keyOf returns false for a type whose equal values may differ in their bytes, or in each copy.
func keyOf(t reflect.Type, offset uintptr) (parts []keyPart, ok bool) {
	switch k := t.Kind(); {
	case k == reflect.String:
		return []keyPart{{offset: offset}}, true
	case reflect.Bool <= k && k <= reflect.Uint64:
		return []keyPart{{offset, t.Size()}}, true
	case k == reflect.Array:
		for i := range t.Len() {
			inner, ok := keyOf(t.Elem(), offset+uintptr(i)*t.Elem().Size())
			if parts = append(parts, inner...); !ok {
				return nil, false
			}
		}
		return parts, true
	case k == reflect.Struct:
		for f := range travelling(t) {
			inner, ok := keyOf(f.Type, offset+f.Offset)
			if parts = append(parts, inner...); !ok {
				return nil, false
			}
		}
		return parts, true
	}
	return nil, false
}

// A shaper makes the shapes of one type and of all that it reaches.
type shaper struct {
	compiler *compiler
	byType   map[styledType]*Shape
	shapes   []*Shape
}

type styledType struct {
	t     reflect.Type
	style motion
}

// shapeAll returns nil if nothing glides. It adds what cannot work to the compiler's problems.
func shapeAll(c *compiler, t reflect.Type, path string) *Shape {
	s := shaper{compiler: c, byType: map[styledType]*Shape{}}
	root := s.shapeOf(t, motion{}, path)
	for hasChanged := true; hasChanged; {
		hasChanged = s.spread()
	}
	for _, shape := range s.shapes {
		for i := range shape.parts {
			s.check(&shape.parts[i])
		}
		shape.parts = slices.DeleteFunc(shape.parts, func(p part) bool { return !p.glides() })
	}
	if !root.glides {
		return nil
	}
	return root
}

func (s *shaper) shapeOf(t reflect.Type, style motion, path string) *Shape {
	shape := s.byType[styledType{t, style}]
	if shape != nil {
		return shape
	}
	shape = &Shape{t: t, memory: &node{size: t.Size()}, number: uint64(len(s.shapes) + 1)}
	s.byType[styledType{t, style}], s.shapes = shape, append(s.shapes, shape)
	switch n := s.compiler.byType[t]; {
	case n != nil && n.isSharedOnly:
	case t.Kind() == reflect.Struct:
		s.addFields(shape, t, 0, style, path)
	default:
		s.add(shape, t, 0, style, path)
	}
	return shape
}

// addFields makes an embedded struct, and one that glides as a whole, part of the same thing.
func (s *shaper) addFields(shape *Shape, t reflect.Type, offset uintptr, outer motion, path string) {
	if t.PkgPath() != "" && (cureFor(t) != "" || t.PkgPath() == "time") {
		s.refuseToGlide(t, outer, path)
		return
	}
	for f := range t.Fields() {
		field, place := path+"."+f.Name, offset+f.Offset
		own, err := tagOf(f)
		if own.style == (motion{}) {
			own.style = outer
		} else if own.style.teleport == 0 && own.style.turn == 0 {
			own.style.teleport = outer.teleport
		}
		switch {
		case err != nil:
			s.compiler.refuse(field, f.Type, err.Error())
		case f.Name == "_" || own.isLocal:
		case own.isID:
			id, ok := keyOf(f.Type, place)
			if shape.id = append(shape.id, id...); !ok {
				s.compiler.refuse(field, f.Type, "an ID must be made of integers and strings")
			}
		case f.Type.Kind() == reflect.Struct && (f.Anonymous || own.style.glides):
			s.addFields(shape, f.Type, place, own.style, field)
		default:
			s.add(shape, f.Type, place, own.style, field)
		}
	}
}

func (s *shaper) refuseToGlide(t reflect.Type, style motion, path string) {
	if style.glides {
		s.compiler.refuse(path, t, "only numbers can glide; move the tag to the fields that do")
	}
}

func isGlidable(k reflect.Kind) bool {
	return reflect.Int <= k && k <= reflect.Float64 && k != reflect.Uintptr
}

func (s *shaper) add(shape *Shape, t reflect.Type, offset uintptr, style motion, path string) {
	p := part{t: t, kind: t.Kind(), offset: offset, field: path, isByPlace: style.isByPlace || style.glides}
	switch p.kind {
	case reflect.Struct:
		p.shapes = []*Shape{s.shapeOf(t, style, path)}
	case reflect.Array:
		if style.glides && isGlidable(t.Elem().Kind()) {
			for i := range t.Len() {
				s.add(shape, t.Elem(), offset+uintptr(i)*t.Elem().Size(), style, path)
			}
			return
		}
		fallthrough
	case reflect.Slice:
		if k := t.Elem().Kind(); k != reflect.Slice && k != reflect.Array { // a list within a thing must say so for itself
			style.isByPlace = false
		}
		p.shapes = []*Shape{s.shapeOf(t.Elem(), style, path+"[]")}
	case reflect.Pointer:
		p.shapes = []*Shape{s.shapeOf(t.Elem(), style, path)}
		p.shapes[0].isTarget = true
	case reflect.Map:
		p.shapes = []*Shape{s.shapeOf(t.Elem(), style, path+"[]")}
		if p.key, p.hasKey = keyOf(t.Key(), 0); t.Key().Kind() == reflect.Pointer || t.Key().Kind() == reflect.Interface {
			p.keyShape = s.shapeOf(t.Key(), motion{}, path+"'s key")
		}
	case reflect.Interface:
		s.refuseToGlide(t, style, path)
		for _, held := range s.compiler.catalog.types {
			if held.Implements(t) {
				p.shapes = append(p.shapes, s.shapeOf(held, motion{}, path+".("+held.String()+")"))
			}
		}
	default:
		s.addNumber(shape, t, offset, style, path)
		return
	}
	shape.parts = append(shape.parts, p)
}

func (s *shaper) addNumber(shape *Shape, t reflect.Type, offset uintptr, style motion, path string) {
	n := Number{Turn: style.turn, offset: offset, kind: t.Kind(), size: t.Size()}
	switch {
	case !style.glides && style.isByPlace:
		s.compiler.refuse(path, t, `the tag "place" is for a slice of things that glide`)
	case !style.glides:
	case !isGlidable(n.kind):
		s.refuseToGlide(t, style, path)
	case n.kind < reflect.Float32 && n.Turn != math.Trunc(n.Turn):
		s.compiler.refuse(path, t, `an integer cannot count radians; say what a whole turn is, as in "angle=360"`)
	default:
		if style.teleport > 0 {
			n.Weight = 1 / style.teleport
		}
		shape.Numbers = append(shape.Numbers, n)
	}
}

func (p *part) glides() bool {
	return slices.ContainsFunc(p.shapes, func(s *Shape) bool { return s.glides }) || (p.keyShape != nil && p.keyShape.glides)
}

func (p *part) isList() bool {
	return p.kind == reflect.Slice || p.kind == reflect.Array || p.kind == reflect.Map
}

// spread passes what is true of each shape on to those that hold it, since types may hold each other. It reports whether anything changed.
func (s *shaper) spread() (hasChanged bool) {
	for _, shape := range s.shapes {
		glides, isAnonymous, hasLists := len(shape.Numbers) > 0, len(shape.Numbers) > 0, false
		for i := range shape.parts {
			p := &shape.parts[i]
			glides, hasLists = glides || p.glides(), hasLists || (p.isList() && p.glides())
			for _, inner := range p.shapes {
				isAnonymous, hasLists = isAnonymous || inner.isAnonymous, hasLists || inner.hasLists
			}
		}
		isAnonymous, hasLists = isAnonymous && shape.id == nil, hasLists && shape.id == nil
		hasChanged = hasChanged || glides != shape.glides || isAnonymous != shape.isAnonymous || hasLists != shape.hasLists
		shape.glides, shape.isAnonymous, shape.hasLists = glides, isAnonymous, hasLists
	}
	return hasChanged
}

// check refuses things that could be taken for each other. Where the IDs in a list are not enough, it has the places count too.
func (s *shaper) check(p *part) {
	if !p.isList() {
		return
	}
	elem := p.shapes[0]
	switch {
	case p.kind == reflect.Slice && elem.isAnonymous && !p.isByPlace:
		s.compiler.refuse(p.field, p.t, `its things glide, and a removal would slide each into the next one's place; tag their ID "id", or if they keep their places, this field "place"`)
	case p.kind == reflect.Map && !p.hasKey && (elem.isAnonymous || elem.hasLists):
		s.compiler.refuse(p.field, p.t, `its things glide, and its keys are not made of integers and strings; tag their ID "id"`)
	case p.keyShape != nil && p.keyShape.isAnonymous:
		s.compiler.refuse(p.field, p.t, `its keys glide, and have no order; tag their ID "id"`)
	}
	p.isByPlace = elem.isAnonymous || elem.hasLists
}
