package plan

import (
	"fmt"
	"reflect"
	"slices"
	"time"
)

// A compiler makes the nodes of one type and of all that it reaches.
type compiler struct {
	catalog  *Catalog
	nodes    []*node // by ID
	byType   map[reflect.Type]*node
	paths    map[*node]string // by which each was first reached
	problems []string
	trying   []reflect.Type // the types that isSharedOnly is being asked about
	// hasPointers also counts interfaces.
	hasPointers bool
}

func newCompiler(catalog *Catalog) *compiler {
	return &compiler{catalog: catalog, byType: map[reflect.Type]*node{}, paths: map[*node]string{}}
}

// compileAll returns the node of a type.
func (c *compiler) compileAll(t reflect.Type, path string) *node {
	root := c.nodeOf(t, path)
	for i := 0; i < len(c.nodes); i++ { //nolint:intrange // it grows
		c.compile(c.nodes[i])
	}
	return root
}

// nodeOf returns a node that may have yet to be compiled.
func (c *compiler) nodeOf(t reflect.Type, path string) *node {
	if c.byType[t] == nil {
		n := &node{t: t, sliced: reflect.SliceOf(t), id: len(c.nodes), size: t.Size(), height: heightOf(t)}
		c.nodes, c.byType[t], c.paths[n] = append(c.nodes, n), n, path
	}
	return c.byType[t]
}

func (c *compiler) compile(n *node) *node {
	if !n.isCompiled {
		n.isCompiled = true
		c.addPart(n, n.t, 0, c.paths[n])
	}
	return n
}

func heightOf(t reflect.Type) (height int) {
	switch t.Kind() {
	case reflect.Array:
		height = heightOf(t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			height = max(height, heightOf(f.Type))
		}
	default:
	}
	return height + 1
}

func (c *compiler) refuse(path string, t reflect.Type, cure string) {
	if problem := fmt.Sprintf("%s (%s): %s", path, t, cure); !slices.Contains(c.problems, problem) {
		c.problems = append(c.problems, problem)
	}
}

// addPart adds the ops of a value that lies at an offset in a node's type.
func (c *compiler) addPart(n *node, t reflect.Type, offset uintptr, path string) {
	o := op{offset: offset, t: t, field: path, count: 1}
	own, encodesItself := methodsOf(t)
	switch cure := cureFor(t); {
	case t == reflect.TypeFor[time.Time]():
		o.kind = kindTime
		n.add(o, 4, Unbounded)
	case encodesItself:
		if o.kind, o.own = kindOwn, own; isPlainMemory(t) { // for a likeness, which must find its floats
			o.elem = c.nodeByKind(t, path)
		}
		n.add(o, 1, 0) // only the game knows the most
	case cure != "":
		c.refuse(path, t, cure)
	case own.clone.IsValid():
		links, spans := slices.Clone(n.links), slices.Clone(n.spans)
		c.addByKind(n, o) // the bytes are the same with a Clone as without
		o.kind, o.own, o.elem = kindCloned, own, c.nodeByKind(t, path)
		n.links, n.spans = slices.Concat(links, []op{o}), spans
	default:
		c.addByKind(n, o)
	}
}

// nodeByKind returns a node that passes over a type's own methods. No object is made of it, so it has no ID.
func (c *compiler) nodeByKind(t reflect.Type, path string) *node {
	n := &node{t: t, size: t.Size(), isCompiled: true}
	c.addByKind(n, op{t: t, field: path, count: 1})
	return n
}

func (c *compiler) addByKind(n *node, o op) {
	inner, length := o.t, 1
	for ; inner.Kind() == reflect.Array && (inner == o.t || !hasOwnEncoding(inner)); inner = inner.Elem() {
		length *= inner.Len()
	}
	if length == 0 {
		return
	}
	if k, count, isNumber := numberKind(inner); isNumber && (inner == o.t || !hasOwnEncoding(inner)) {
		most := numbers[k].most
		if o.goKind = inner.Kind(); o.goKind == reflect.Int || o.goKind == reflect.Uint { // so that every machine refuses the same inputs
			most = mostInteger
		}
		o.kind, o.count = k, count*length
		n.add(o, o.count*numbers[k].least, addSizes(0, o.count, most))
		return
	}
	switch o.t.Kind() {
	case reflect.String:
		o.kind = kindString
		n.add(o, 1, Unbounded)
	case reflect.Struct:
		c.addFields(n, o)
	case reflect.Array:
		o.kind, o.count, o.elem = kindArray, o.t.Len(), c.compile(c.nodeOf(o.t.Elem(), o.field+"[]"))
		n.addArray(o)
	case reflect.Pointer, reflect.Slice:
		c.addReference(n, o)
	case reflect.Map:
		o.kind, o.key, o.elem = kindMap, c.nodeOf(o.t.Key(), o.field+"'s key"), c.nodeOf(o.t.Elem(), o.field+"[]")
		n.add(o, 1, Unbounded)
	default:
		o.kind, c.hasPointers = kindInterface, true
		for _, t := range c.catalog.types {
			if t.Implements(o.t) {
				o.choices = append(o.choices, c.nodeOf(t, fmt.Sprintf("%s.(%s)", o.field, t)))
			}
		}
		n.add(o, 1, Unbounded)
	}
}

func (c *compiler) addFields(n *node, o op) {
	for f := range o.t.Fields() {
		part := op{offset: o.offset + f.Offset, t: f.Type, field: o.field + "." + f.Name}
		switch tag, err := tagOf(f); {
		case err != nil:
			c.refuse(part.field, f.Type, err.Error())
		case f.Name == "_":
		case tag.isLocal:
			n.addLocal(part)
		default:
			if tag.isTap {
				n.taps = append(n.taps, part)
			}
			c.addPart(n, f.Type, part.offset, part.field)
		}
	}
}

func (c *compiler) addReference(n *node, o op) {
	target, path := o.t.Elem(), o.field
	if o.kind = kindPointer; o.t.Kind() == reflect.Slice {
		o.kind, path = kindSlice, path+"[]"
	}
	c.hasPointers = c.hasPointers || o.kind == kindPointer
	// A slice of an array may overlap a pointer to it, so both are counted in the array's elements.
	for ; target.Kind() == reflect.Array && target.Size() > 0 && !hasOwnEncoding(target); target = target.Elem() {
		o.count *= target.Len()
	}
	if c.byType[target] == nil && c.isSharedOnly(target) {
		o.elem = c.nodeOf(target, path)
		o.elem.isCompiled, o.elem.isSharedOnly = true, true
	}
	o.elem = c.nodeOf(target, path)
	o.elem.isTarget = true
	n.add(o, 1, Unbounded)
}

// isSharedOnly reports whether a type cannot travel, but some shared object holds one.
func (c *compiler) isSharedOnly(t reflect.Type) bool {
	isIn := func(s *sharedObject) bool { return (places{}).count(s.elem, t) > 0 }
	if slices.Contains(c.trying, t) || !slices.ContainsFunc(c.catalog.shared.listed, isIn) {
		return false
	}
	trial := newCompiler(c.catalog)
	trial.trying = append(slices.Clone(c.trying), t)
	trial.compileAll(t, "")
	return len(trial.problems) > 0
}

// isPlainMemory reports whether a type is numbers alone.
func isPlainMemory(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return isPlainMemory(t.Elem())
	case reflect.Struct:
		return !slices.ContainsFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool { return !isPlainMemory(f.Type) })
	default:
		_, _, isNumber := numberKind(t)
		return isNumber
	}
}
