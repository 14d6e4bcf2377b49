package version1

import (
	"fmt"
	"hash/fnv"
	"io"
	"reflect"
	"slices"
	"strings"
)

// Shape hashes the names and kinds of the fields of some types, as a header has them.
func Shape(types ...reflect.Type) uint32 {
	hash := fnv.New32a()
	for _, t := range types {
		if !pointerImplements[selfEncoding](t) {
			writeShape(hash, t, nil)
		}
	}
	return hash.Sum32()
}

func writeShape(w io.Writer, t reflect.Type, within []reflect.Type) {
	fmt.Fprint(w, t.Kind(), " ")
	if slices.Contains(within, t) || pointerImplements[marshaling](t) {
		return
	}
	within = append(within, t)
	switch t.Kind() {
	case reflect.Struct:
		for field := range t.Fields() {
			fmt.Fprint(w, field.Name, " ")
			writeShape(w, field.Type, within)
		}
	case reflect.Array:
		fmt.Fprint(w, t.Len())
		writeShape(w, t.Elem(), within)
	case reflect.Map:
		writeShape(w, t.Key(), within)
		writeShape(w, t.Elem(), within)
	case reflect.Slice, reflect.Pointer:
		writeShape(w, t.Elem(), within)
	default:
	}
}

// NameHash identifies a type by its name.
func NameHash[T any]() uint32 {
	name := reflect.TypeFor[T]().String()
	isNamed := reflect.TypeFor[T]().Name() != ""
	if _, short, found := strings.Cut(name, "."); found && isNamed {
		name = short
	}
	hash := fnv.New32a()
	fmt.Fprint(hash, name)
	return hash.Sum32()
}
