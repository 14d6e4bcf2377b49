package plan

import (
	"fmt"
	"hash/fnv"
	"io"
	"reflect"
	"strings"
)

// Name returns a type's name without any package, which may differ between a client and a server.
func Name(t reflect.Type) string {
	var name strings.Builder
	for rest := t.String(); rest != ""; {
		end := strings.IndexAny(rest+" ", "[]*,;{}() ")
		word := rest[:end]
		name.WriteString(word[strings.LastIndex(word, ".")+1:] + rest[end:min(end+1, len(rest))])
		rest = rest[min(end+1, len(rest)):]
	}
	return name.String()
}

// fingerprint hashes all that decides what the bytes of a value mean: the names and kinds of
// the fields that travel, which types are one, what each interface may hold, and what is shared.
func (c *compiler) fingerprint() uint64 {
	hash := fnv.New64a()
	for _, n := range c.nodes {
		fmt.Fprint(hash, "\n")
		if !n.isSharedOnly {
			c.writeShape(hash, n.t)
		}
	}
	for _, s := range c.catalog.shared.listed {
		for _, n := range c.nodes {
			if count := s.count * (places{}).count(s.elem, n.t); count > 0 && n.isTarget {
				fmt.Fprintf(hash, "\nshared %d has %d of %d as %s", s.number, count, n.id, s.key)
				for i := range s.count {
					writeFacts(hash, valueAt(s.elem, s.start.plus(uintptr(i)*s.elem.Size())))
				}
			}
		}
	}
	if c.nodes[0].refers { // the numbers of its objects count on from there
		fmt.Fprint(hash, "\nof ", len(c.catalog.shared.listed))
	}
	return hash.Sum64()
}

// writeFacts writes what tells one shared row from another on every machine: its own integers, bools and strings.
func writeFacts(w io.Writer, v reflect.Value) {
	switch k := v.Kind(); {
	case v.CanInt():
		fmt.Fprint(w, " ", v.Int())
	case v.CanUint() && k != reflect.Uintptr:
		fmt.Fprint(w, " ", v.Uint())
	case k == reflect.Bool:
		fmt.Fprint(w, " ", v.Bool())
	case k == reflect.String:
		fmt.Fprintf(w, " %q", v.String())
	case k == reflect.Array:
		for _, element := range v.Seq2() {
			writeFacts(w, element)
		}
	case k == reflect.Struct && cureFor(v.Type()) == "" && !isOpaque(v.Type()):
		for f := range travelling(v.Type()) {
			writeFacts(w, v.FieldByIndex(f.Index))
		}
	}
}

func (c *compiler) writePart(w io.Writer, t reflect.Type) {
	if n := c.byType[t]; n != nil {
		fmt.Fprint(w, "#", n.id)
	} else {
		c.writeShape(w, t)
	}
}

func (c *compiler) writeShape(w io.Writer, t reflect.Type) {
	if isOpaque(t) {
		fmt.Fprint(w, "own ", Name(t))
		return
	}
	fmt.Fprint(w, t.Kind(), "(")
	switch t.Kind() {
	case reflect.Struct:
		for f := range travelling(t) {
			if tag, _ := tagOf(f); tag.isTap { // the other tags are for the picture alone
				fmt.Fprint(w, f.Name, " tap ")
			} else {
				fmt.Fprint(w, f.Name, "  ")
			}
			c.writePart(w, f.Type)
		}
	case reflect.Interface:
		for _, choice := range c.catalog.types {
			if choice.Implements(t) {
				fmt.Fprint(w, Name(choice))
				c.writePart(w, choice)
			}
		}
	case reflect.Map:
		c.writePart(w, t.Key())
		c.writePart(w, t.Elem())
	case reflect.Array:
		if fmt.Fprint(w, t.Len()); t.Len() > 0 {
			c.writePart(w, t.Elem())
		}
	case reflect.Pointer, reflect.Slice:
		c.writePart(w, t.Elem())
	default:
	}
	fmt.Fprint(w, ")")
}
