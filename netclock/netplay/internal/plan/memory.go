package plan

import (
	"bytes"
	"reflect"
	"unsafe"
)

// This file has all of the package's unsafe code.

// An address is where a value is. The zero address is nil.
type address struct{ p unsafe.Pointer }

func addressOf[T any](value *T) address { return address{unsafe.Pointer(value)} }

// targetOf returns where a pointer points, or where a slice or a map is kept.
func targetOf(v reflect.Value) address { return address{v.UnsafePointer()} }

func (a address) isNil() bool     { return a.p == nil }
func (a address) number() uintptr { return uintptr(a.p) }

// plus must stay within the allocation.
func (a address) plus(offset uintptr) address { return address{unsafe.Add(a.p, offset)} }

// at needs a T there, or a type with its layout. An address has the layout of any pointer or map.
func at[T any](a address) *T { return (*T)(a.p) }

func runAt[T any](a address, count int) []T { return unsafe.Slice((*T)(a.p), count) }

// A sliceHeader has the layout of any slice.
type sliceHeader struct {
	data     address
	len, cap int
}

// valueAt returns a value that can be set, whether or not its field is exported.
func valueAt(t reflect.Type, a address) reflect.Value { return reflect.NewAt(t, a.p).Elem() }

// nowhere is the place of everything that takes no memory.
var nowhere = addressOf(new(struct{ _ [0]uint64 }))

func sizeOf[T any]() uintptr { return unsafe.Sizeof(*new(T)) }

// plainMemory returns zeroed memory for values that hold no pointer, aligned for any of them.
func plainMemory(size int) address {
	return address{unsafe.Pointer(unsafe.SliceData(make([]uint64, (size+7)/8)))}
}

const leastAligned = 16

// plainCopy spares the zeroing. It needs leastAligned bytes, since Go aligns smaller allocations of bytes to less than 8.
func plainCopy(from address, size int) address {
	return address{unsafe.Pointer(unsafe.SliceData(bytes.Clone(runAt[byte](from, size))))}
}
