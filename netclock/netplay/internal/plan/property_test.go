package plan

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"
)

var propertySeeds = flag.Int("types", 300, "the number of random types")

// A maker makes a random type, and random values of it whose pointers, slices and maps often share what they refer to.
type maker struct {
	*rand.Rand
	types, listed []reflect.Type
	made          []reflect.Value // every place so far
	serial        int
}

func choose[T any](m *maker, from []T) T { return from[m.IntN(len(from))] }

func (m *maker) newType(depth int) (t reflect.Type) {
	defer func() { m.types = append(m.types, t) }()
	leaves := []any{false, int8(0), uint16(0), int32(0), uint32(0), 0, uint(0), int64(0), float32(0), 0.0, 0i, "", struct{}{}, time.Time{},
		prefixed{}, counted{}, lender{}, link{}, &weapon{}}
	switch choice := m.IntN(12); {
	case depth <= 0 || choice == 0:
		return reflect.TypeOf(choose(m, leaves))
	case choice == 1 && len(m.types) > 0:
		return choose(m, m.types)
	case choice <= 3 && len(m.types) > 0:
		return reflect.PointerTo(choose(m, m.types))
	case choice == 4 && len(m.types) > 0:
		return reflect.SliceOf(choose(m, m.types))
	case choice == 5:
		return reflect.SliceOf(m.newType(depth - 1))
	case choice == 6:
		return reflect.ArrayOf(m.IntN(4), m.newType(depth-1))
	case choice == 7:
		keys := []reflect.Type{reflect.TypeFor[int](), reflect.TypeFor[string](), reflect.TypeFor[*link](), reflect.TypeFor[[2]*int]()}
		return reflect.MapOf(choose(m, keys), m.newType(depth-1))
	case choice == 8:
		m.listed = append(m.listed, m.newType(depth-2))
		return reflect.TypeFor[any]()
	}
	return m.newStruct(depth)
}

func (m *maker) newStruct(depth int) reflect.Type {
	fields := make([]reflect.StructField, 1+m.IntN(2+depth))
	for i := range fields {
		fields[i] = reflect.StructField{Name: fmt.Sprint("f", i), PkgPath: "game", Type: m.newType(depth - 1)}
		if m.IntN(12) == 0 {
			fields[i].Tag = `netplay:"local"`
		}
	}
	return reflect.StructOf(fields)
}

// earlier returns a place that has been made, if any fits.
func (m *maker) earlier(fits func(reflect.Value) bool) (v reflect.Value, found bool) {
	fitting := slices.DeleteFunc(slices.Clone(m.made), func(v reflect.Value) bool { return !fits(v) })
	if len(fitting) == 0 || m.IntN(3) == 0 {
		return v, false
	}
	return choose(m, fitting), true
}

// fill gives every number a value of its own where it can. isLasting says that v is not about to be copied.
func (m *maker) fill(v reflect.Value, depth int, isLasting bool) {
	v = valueAt(v.Type(), targetOf(v.Addr()))
	if isLasting {
		m.made = append(m.made, v)
	}
	m.serial++
	switch t := v.Type(); {
	case t == reflect.TypeFor[*weapon]():
		v.Set(reflect.ValueOf(&weapons[m.IntN(2)]))
	case t == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(m.Int64N(1<<33), 0).In(time.FixedZone("X", m.IntN(9999)))))
	case t == reflect.TypeFor[prefixed]():
		v.SetBytes([]byte{byte(m.serial)})
	case t == reflect.TypeFor[counted]():
		v.Set(reflect.ValueOf(counted{[]int{m.serial}}))
	case v.CanInt():
		v.SetInt(int64(m.serial) * choose(m, []int64{1, -1, 99_999}))
	case v.CanUint():
		v.SetUint(m.Uint64() >> m.IntN(64))
	case v.CanFloat():
		v.SetFloat(m.NormFloat64())
	case v.CanComplex():
		v.SetComplex(complex(m.Float64(), 1))
	case t.Kind() == reflect.Bool:
		v.SetBool(m.IntN(2) == 0)
	case t.Kind() == reflect.String:
		v.SetString(fmt.Sprint("\xff", m.serial))
	case t.Kind() == reflect.Struct:
		for field, part := range v.Fields() {
			m.fill(part, depth, isLasting && field.Tag == "" && field.Name != "PCG")
		}
	case t.Kind() == reflect.Array:
		for _, part := range v.Seq2() {
			m.fill(part, depth, isLasting)
		}
	case depth > 0 && m.IntN(8) > 0:
		m.fillReference(v, depth-1)
	}
}

func (m *maker) fresh(t reflect.Type, depth int) reflect.Value {
	v := reflect.New(t).Elem()
	m.fill(v, depth, false)
	return v
}

func (m *maker) fillReference(v reflect.Value, depth int) {
	switch t := v.Type(); t.Kind() {
	case reflect.Pointer:
		if target, found := m.earlier(func(v reflect.Value) bool { return v.Type() == t.Elem() }); found {
			v.Set(target.Addr())
			return
		}
		v.Set(reflect.New(t.Elem()))
		m.fill(v.Elem(), depth, true)
	case reflect.Slice:
		isRow := func(v reflect.Value) bool {
			return (v.Type() == t || (v.Kind() == reflect.Array && v.Type().Elem() == t.Elem())) && v.Len() > 0
		}
		if row, found := m.earlier(isRow); found {
			first := m.IntN(row.Len())
			v.Set(row.Slice(first, first+1+m.IntN(row.Len()-first)))
			return
		}
		v.Set(reflect.MakeSlice(t, m.IntN(4), 5))
		for _, part := range v.Seq2() {
			m.fill(part, depth, true)
		}
	case reflect.Map:
		if other, found := m.earlier(func(v reflect.Value) bool { return v.Type() == t && !v.IsNil() }); found {
			v.Set(other)
			return
		}
		v.Set(reflect.MakeMap(t))
		for range m.IntN(4) {
			v.SetMapIndex(m.fresh(t.Key(), depth), m.fresh(t.Elem(), depth))
		}
	default:
		if held := choose(m, m.listed); held.Kind() != reflect.Interface {
			v.Set(m.fresh(held, depth))
		}
	}
}

func TestAnyValueOfAnyTypeIsCopiedSentAndComparedExactly(t *testing.T) {
	var shared, noticed int
	for seed := range uint64(*propertySeeds) {
		m := &maker{Rand: rand.New(rand.NewPCG(seed, 1))}
		// The value goes in an interface, as its type has no name to make a plan by.
		kind := reflect.PointerTo(m.newStruct(4))
		types := []any{reflect.Zero(kind).Interface()}
		for _, t := range m.listed {
			if t.Kind() != reflect.Interface {
				types = append(types, reflect.Zero(t).Interface())
			}
		}
		p := planOf[any](t, types, []any{weapons})
		root := reflect.New(kind.Elem())
		m.fill(root.Elem(), 4, true)
		value := root.Interface()

		var copied, sent, shelved any
		var shelf Shelf
		images := newImageLink(t, p)
		imaged := images.send(&value, 1)
		if err := errors.Join(p.Copy(&copied, &value), p.CopyByEncoding(&sent, &value), p.CopyWith(&shelf, new(any), &value), p.CopyWith(&shelf, &shelved, &value)); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		data, _ := p.Append(nil, &value)
		for way, got := range []*any{&copied, &sent, &shelved, imaged} {
			again, _ := p.Append(nil, got)
			if field, differs := p.Difference(got, &value); deepDifference(got, &value) != "" || differs || !bytes.Equal(again, data) {
				t.Fatalf("seed %d, way %d: %q by the test, %q by the plan, the same bytes %t", seed, way, deepDifference(got, &value), field, bytes.Equal(again, data))
			}
		}

		// A change to the original, be it only in what is shared, is one that both comparisons see alike, and that no copy has.
		changed := choose(m, m.made)
		if changed.Kind() == reflect.Pointer && !changed.IsNil() && changed.Type() != reflect.TypeFor[*weapon]() {
			twin := reflect.New(changed.Type().Elem())
			twin.Elem().Set(changed.Elem())
			changed.Set(twin)
			shared++
		} else if changed.CanInt() {
			changed.SetInt(changed.Int() ^ 1)
		}
		for range 2 { // the second time, the change is forecast to go on
			if how := deepDifference(images.send(&value, 1), &value); how != "" || deepDifference(imaged, &sent) != "" {
				t.Fatalf("seed %d: as a difference, %q", seed, how)
			}
		}
		how := deepDifference(&copied, &value)
		if _, differs := p.Difference(&copied, &value); differs != (how != "") || deepDifference(&copied, &sent) != "" {
			t.Fatalf("seed %d: after a change to a %s, the test says %q and the plan %t", seed, changed.Type(), how, differs)
		} else if differs {
			noticed++
		}
	}
	if shared < *propertySeeds/20 || noticed < *propertySeeds/10 {
		t.Errorf("only %d pointers were changed, and %d changes noticed", shared, noticed)
	}
}
