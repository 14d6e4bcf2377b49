package plan

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// A Catalog has what a game has said of its types, and remembers their plans. Any goroutine may use it.
type Catalog struct {
	types  []reflect.Type // that interfaces may hold, by name
	shared sharedObjects
	plans  sync.Map // by reflect.Type
}

// NewCatalog takes a game's Rules.Types and Rules.Shared.
func NewCatalog(types, shared []any) (*Catalog, error) {
	c := &Catalog{}
	for _, value := range shared {
		if err := c.shared.add(reflect.ValueOf(value)); err != nil {
			return nil, err
		}
	}
	c.shared.index()
	for _, value := range types {
		if value == nil {
			return nil, fmt.Errorf("%w: Rules.Types holds a nil, which has no type", ErrType)
		}
		if t := reflect.TypeOf(value); !slices.Contains(c.types, t) {
			c.types = append(c.types, t)
		}
	}
	slices.SortStableFunc(c.types, func(a, b reflect.Type) int { return cmp.Compare(Name(a), Name(b)) })
	return c, nil
}

// For returns the plan of a type, or an ErrType that lists every field which cannot travel, with its cure.
func For[T any](c *Catalog) (Plan[T], error) {
	t := reflect.TypeFor[T]()
	known, isKnown := c.plans.Load(t)
	if !isKnown {
		known, _ = c.plans.LoadOrStore(t, c.compile(t))
	}
	p, _ := known.(*compiled)
	return Plan[T]{p}, p.err
}

func (c *Catalog) compile(t reflect.Type) *compiled {
	compiler := newCompiler(c)
	name := cmp.Or(t.Name(), t.String())
	p := &compiled{root: compiler.compileAll(t, name), shared: c.shared}
	p.shape = shapeAll(compiler, t, name)
	switch {
	case t.Kind() == reflect.Pointer:
		p.err = fmt.Errorf("%w: %s is a pointer; use %s", ErrType, t, t.Elem())
	case len(compiler.problems) > 0:
		p.err = fmt.Errorf("%w: these parts of %s cannot travel:\n\t%s", ErrType, t, strings.Join(compiler.problems, "\n\t"))
	default:
		p.nodes, p.fingerprint = compiler.nodes, compiler.fingerprint()
		p.book = sync.OnceValue(func() *book { return newBook(p.nodes) })
		p.hasOpaque = slices.ContainsFunc(p.nodes, func(n *node) bool {
			return slices.ContainsFunc(n.ops, func(o op) bool { return o.kind == kindOwn || o.kind == kindTime })
		})
		p.isTree = !compiler.hasPointers && !isRecursive(p.root, map[*node]bool{})
	}
	return p
}

// isRecursive is given whether each node that has been met is on the way to this one.
func isRecursive(n *node, isOnTheWay map[*node]bool) bool {
	if isOn, isMet := isOnTheWay[n]; isMet || n == nil {
		return isOn
	}
	isOnTheWay[n] = true
	defer func() { isOnTheWay[n] = false }()
	return slices.ContainsFunc(n.ops, func(o op) bool { return isRecursive(o.key, isOnTheWay) || isRecursive(o.elem, isOnTheWay) })
}
