package plain

import "reflect"

// An unsharer gives a value that has just been assigned its own slices, maps and pointers.
// That is far faster than a copy through the encoding.
type unsharer func(reflect.Value)

type unsharers struct {
	known    map[reflect.Type]*unsharer // for a type that contains itself
	isOpaque bool                       // a part encodes itself, and may have fields that are out of reach
}

func (u *unsharers) of(t reflect.Type) unsharer {
	switch {
	case isFlat(t):
		return func(reflect.Value) {}
	case pointerImplements[marshaling](t), t.Kind() == reflect.Map && !isFlat(t.Key()):
		u.isOpaque = true
		return nil
	}
	if pending := u.known[t]; pending != nil {
		return func(v reflect.Value) { (*pending)(v) }
	}
	u.known[t] = new(unsharer)
	*u.known[t] = u.build(t)
	return *u.known[t]
}

func (u *unsharers) build(t reflect.Type) unsharer {
	switch t.Kind() {
	case reflect.Struct:
		return u.ofFields(t)
	case reflect.Array:
		return u.ofElements(t)
	case reflect.Slice:
		elements := u.ofElements(t)
		return unlessNil(func(v reflect.Value) {
			v.Set(reflect.AppendSlice(reflect.MakeSlice(t, 0, v.Len()), v))
			elements(v)
		})
	case reflect.Map:
		return unlessNil(u.ofMap(t))
	default:
		target := u.of(t.Elem())
		return unlessNil(func(v reflect.Value) {
			own := reflect.New(t.Elem())
			own.Elem().Set(v.Elem())
			target(own.Elem())
			v.Set(own)
		})
	}
}

func unlessNil(unshare unsharer) unsharer {
	return func(v reflect.Value) {
		if !v.IsNil() {
			unshare(v)
		}
	}
}

func (u *unsharers) ofFields(t reflect.Type) unsharer {
	var fields []unsharer
	for field := range t.Fields() {
		if field.Name != "_" && !isFlat(field.Type) {
			unshare := u.of(field.Type)
			fields = append(fields, func(v reflect.Value) { unshare(v.Field(field.Index[0])) })
		}
	}
	return func(v reflect.Value) {
		for _, unshare := range fields {
			unshare(v)
		}
	}
}

func (u *unsharers) ofElements(t reflect.Type) unsharer {
	element := u.of(t.Elem())
	if isFlat(t.Elem()) {
		return element
	}
	return func(v reflect.Value) {
		for i := range v.Len() {
			element(v.Index(i))
		}
	}
}

func (u *unsharers) ofMap(t reflect.Type) unsharer {
	unshareValue := u.of(t.Elem())
	return func(v reflect.Value) {
		own := reflect.MakeMapWithSize(t, v.Len())
		key, value := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
		for entries := v.MapRange(); entries.Next(); {
			key.SetIterKey(entries)
			value.SetIterValue(entries)
			unshareValue(value)
			own.SetMapIndex(key, value)
		}
		v.Set(own)
	}
}
