package plain

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// marshaling is a pointer to a field that the CBOR library leaves to encode itself, such as a time.Time.
type marshaling interface {
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

func pointerImplements[I any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}

// Check returns an ErrType that names the first part of T which its encoding would lose.
func Check[T any]() error {
	t := reflect.TypeFor[T]()
	if t.Kind() == reflect.Pointer {
		return fmt.Errorf("%w: %s is a pointer; use %s", ErrType, t, t.Elem())
	}
	if !pointerImplements[selfEncoding](t) {
		return checkPart(t, t.String(), nil)
	}
	if t.Kind() != reflect.Struct || t.NumField() == 1 {
		return nil
	}
	for field := range t.Fields() {
		if field.Anonymous && pointerImplements[selfEncoding](field.Type) {
			return errEmbedded(t.String(), field)
		}
	}
	return nil
}

func errEmbedded(path string, field reflect.StructField) error {
	return fmt.Errorf("%w: %s embeds %s, whose encoding would stand for all the fields; give that field a name", ErrType, path, field.Type)
}

// checkPart is given the types that t is a part of.
func checkPart(t reflect.Type, path string, within []reflect.Type) error {
	if i := slices.Index(within, t); i >= 0 {
		isPointer := func(t reflect.Type) bool { return t.Kind() == reflect.Pointer }
		if slices.ContainsFunc(within[i:], isPointer) {
			return fmt.Errorf("%w: %s points back to a %s, and could go round in a circle; keep an ID or an index", ErrType, path, t)
		}
		return nil
	}
	if pointerImplements[marshaling](t) {
		return nil
	}
	within = append(within, t)
	switch t.Kind() {
	case reflect.Chan, reflect.Func, reflect.Interface, reflect.UnsafePointer, reflect.Uintptr, reflect.Complex64, reflect.Complex128:
		return fmt.Errorf("%w: %s is a %s; keep it out, or give the whole type AppendBinary and UnmarshalBinary", ErrType, path, t)
	case reflect.Map:
		if err := checkPart(t.Key(), path+"'s key", within); err != nil {
			return err
		}
		return checkPart(t.Elem(), path+"[]", within)
	case reflect.Array, reflect.Slice:
		return checkPart(t.Elem(), path+"[]", within)
	case reflect.Pointer:
		return checkPart(t.Elem(), path, within)
	case reflect.Struct:
		return checkFields(t, path, within, map[string]string{})
	default:
		return nil
	}
}

// checkFields is given the paths of the fields so far, by their encoded names. An embedded struct adds to those.
func checkFields(t reflect.Type, path string, within []reflect.Type, named map[string]string) (err error) {
	for field := range t.Fields() {
		fieldPath := path + "." + field.Name
		key, tagged := encodedName(field)
		isEmbedded := field.Anonymous && field.Type.Kind() == reflect.Struct && !tagged
		switch {
		case field.Name == "_":
		case isEmbedded:
			err = checkFields(field.Type, fieldPath, within, named)
		case field.Anonymous && field.Type.Kind() == reflect.Pointer:
			err = fmt.Errorf("%w: %s is an embedded pointer; give that field a name", ErrType, fieldPath)
		case !field.IsExported():
			err = fmt.Errorf("%w: %s is not exported, and would be lost", ErrType, fieldPath)
		case key == "-":
			err = fmt.Errorf("%w: %s is left out by its tag, and would be lost", ErrType, fieldPath)
		case named[key] != "":
			err = fmt.Errorf("%w: %s and %s have one name, and one would be lost", ErrType, named[key], fieldPath)
		default:
			named[key] = fieldPath
			err = checkPart(field.Type, fieldPath, within)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// encodedName follows the CBOR library, which reads a json tag where it finds none of its own.
func encodedName(field reflect.StructField) (name string, tagged bool) {
	tag := field.Tag.Get("cbor")
	if tag == "" {
		tag = field.Tag.Get("json")
	}
	name, _, _ = strings.Cut(tag, ",")
	if name == "" {
		return field.Name, false
	}
	return name, true
}
