// Package plan checks, fingerprints, copies, compares and encodes a game's own types, all by one plan that is compiled once for each.
//
// A value is a graph of objects: arrays of one type, which pointers and slices point into, and maps. Each walk
// takes them from a queue, so that no chain of them deepens the stack. docs/protocol.md has the encoding.
package plan

import (
	"errors"
	"math"
	"reflect"
)

// ErrType is a type or a value that cannot be sent.
var ErrType = errors.New("netplay: a type cannot be sent")

// ErrPanic is a panic in one of the game's functions.
var ErrPanic = errors.New("netplay: the game has panicked")

// Unbounded is the largest size of a type that has none.
const Unbounded = math.MaxInt32

// A node is the plan of one type, with its structs flattened.
type node struct {
	t      reflect.Type
	sliced reflect.Type // []t
	id     int
	size   uintptr
	height int // one more than that of any type inside it, pointers aside

	ops   []op   // all that is encoded, in order
	links []op   // all that a copy cannot take as bytes
	spans []span // all that it can
	taps  []op

	leastSize, mostSize int  // of the encoding, without the objects that it points to
	refers              bool // to other objects
	hasParts            bool // that are not numbers
	hasLocal            bool
	isCompiled          bool
	isTarget            bool // of a pointer or a slice
	// isSharedOnly says that it cannot travel, so that a pointer to it must be one of those that every peer has.
	isSharedOnly bool
}

type span struct{ offset, size uintptr }

func (n *node) isFlat() bool { return len(n.links) == 0 }

// nth returns the place of an element.
func (n *node) nth(first address, i int) address { return first.plus(uintptr(i) * n.size) }

func (n *node) allocate(count int) address {
	if n.isFlat() {
		return plainMemory(max(count*int(n.size), 1))
	}
	if count == 1 {
		return targetOf(reflect.New(n.t))
	}
	return targetOf(reflect.MakeSlice(n.sliced, count, count))
}

// assign is Go's assignment.
func (n *node) assign(to, from address) {
	if n.isFlat() {
		copy(runAt[byte](to, int(n.size)), runAt[byte](from, int(n.size)))
	} else {
		valueAt(n.t, to).Set(valueAt(n.t, from))
	}
}

// An op is one part of a type.
type op struct {
	kind   kind
	offset uintptr
	// count is the numbers in a run, or the elements of an array. A pointer or a slice counts
	// an array as its elements, and count is then how many of elem make one of its own.
	count     int
	elem, key *node
	t         reflect.Type
	// Numbers of one Go kind that follow each other are one column. joins says that these are part of the op before's, though
	// they do not follow it in memory. So the bytes do not depend on padding, on the size of an int, or on local fields.
	goKind  reflect.Kind
	joins   bool
	field   string  // for errors
	own     *method // for kindOwn and kindCloned
	choices []*node // the types that an interface may hold
}

type kind uint8

// The numbers come first, in the order of table.Kind.
const (
	kindBool kind = iota
	kindByte
	kindShort
	kindInt32
	kindUint32
	kindInt64
	kindUint64
	kindFloat32
	kindFloat64

	kindString
	kindTime
	kindArray
	kindPointer
	kindSlice
	kindMap
	kindInterface
	kindOwn     // it encodes itself
	kindCloned  // only among the links: an array of one, which copies itself
	kindKept    // a local field that a copy keeps
	kindDropped // one that it leaves zero
)

// numbers has each kind's bytes in memory, and the least and the most in the encoding.
var numbers = [...]struct {
	size        uintptr
	least, most int
}{
	kindBool: {1, 1, 1}, kindByte: {1, 1, 1}, kindShort: {2, 2, 2}, kindInt32: {4, 1, 5}, kindUint32: {4, 1, 5},
	kindInt64: {8, 1, mostInteger}, kindUint64: {8, 1, mostInteger}, kindFloat32: {4, 4, 4}, kindFloat64: {8, 8, 8},
}

func (k kind) isNumber() bool { return k <= kindFloat64 }

// numberKind returns the kind of a number's type, and how many of that kind it is.
// An int is of the kind that has its size here. Both encode alike.
func numberKind(t reflect.Type) (k kind, count int, isNumber bool) {
	switch t.Kind() {
	case reflect.Bool:
		return kindBool, 1, true
	case reflect.Int8, reflect.Uint8:
		return kindByte, 1, true
	case reflect.Int16, reflect.Uint16:
		return kindShort, 1, true
	case reflect.Int, reflect.Int32, reflect.Int64:
		return map[uintptr]kind{4: kindInt32, 8: kindInt64}[t.Size()], 1, true
	case reflect.Uint, reflect.Uint32, reflect.Uint64:
		return map[uintptr]kind{4: kindUint32, 8: kindUint64}[t.Size()], 1, true
	case reflect.Float32, reflect.Complex64:
		return kindFloat32, int(t.Size() / 4), true
	case reflect.Float64, reflect.Complex128:
		return kindFloat64, int(t.Size() / 8), true
	default:
		return 0, 0, false
	}
}

// addSizes returns size + count × each, up to Unbounded.
func addSizes(size, count, each int) int {
	return int(min(int64(size)+int64(min(count, Unbounded))*int64(each), Unbounded))
}

// A failure is what a walk panics with, to end from any depth.
type failure struct{ error }

// catch ends a walk. A panic of the game's goes on.
func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case failure:
		*err = cause.error
	default:
		panic(cause)
	}
}
