package plan

import (
	"bytes"
	"cmp"
	"fmt"
	"hash/fnv"
	"reflect"
	"runtime/debug"
	"sync"
	"time"

	"github.com/ebitempo/ebitempo/netclock/netplay/internal/table"
)

// A Plan is how the values of one type are copied, compared and encoded. Any goroutine may use it.
// A value that points into itself must stay where it is, so all go by pointer.
type Plan[T any] struct{ *compiled }

type compiled struct {
	root        *node
	nodes       []*node
	shape       *Shape // nil if nothing glides
	shared      sharedObjects
	fingerprint uint64
	// isTree says that the type has no pointer or interface, and does not contain itself. Comparing then ignores what shares memory.
	isTree    bool
	hasOpaque bool // parts, which only their encodings can compare
	err       error
	spare     sync.Pool // of walkers
	book      func() *book
}

// A walker has the lists that a walk needs, so that the next allocates none.
type walker struct {
	layout  layout
	copier  copier
	encoder encoder
	decoder decoder
	builder table.Builder
	poser   poser
	a, b    []byte
}

func (p *compiled) walker() *walker {
	if w, ok := p.spare.Get().(*walker); ok {
		return w
	}
	w, known := &walker{layout: layout{maps: map[address]int{}, seen: map[block]struct{}{}, shared: p.shared}}, places{}
	w.copier = copier{layout: &w.layout, maps: map[address]address{}, places: known}
	w.encoder, w.decoder = encoder{layout: &w.layout, places: known}, decoder{places: known, zones: map[zoneKey]*time.Location{}}
	w.poser.seen = map[sighting]struct{}{}
	return w
}

// Fingerprint is the same for two types only if they read the same bytes alike.
func (p *compiled) Fingerprint() uint64 { return p.fingerprint }

// MostSize returns the most bytes that a value can encode to, or Unbounded. It leaves out the parts that encode themselves.
func (p *compiled) MostSize() int { return p.root.mostSize }

// Copy makes one value equal to another. It uses the type's own Clone if it has one.
func (p Plan[T]) Copy(to, from *T) error { return p.CopyWith(nil, to, from) }

// HasClone reports whether the type copies itself, and so has no use for a Shelf.
func (Plan[T]) HasClone() bool {
	_, has := any((*T)(nil)).(interface{ Clone() T })
	return has
}

// CopyWith is Copy with a shelf, which may be nil.
func (p Plan[T]) CopyWith(shelf *Shelf, to, from *T) error {
	if own, ok := any(from).(interface{ Clone() T }); ok {
		*to = own.Clone()
		return nil
	}
	return p.copy(to, from, true, shelf)
}

// CopyAll leaves nothing shared, whatever a Clone would, unless only a type's own methods know its parts. The shelf may be nil.
func (p Plan[T]) CopyAll(shelf *Shelf, to, from *T) error { return p.copy(to, from, false, shelf) }

func (p Plan[T]) copy(to, from *T, clones bool, shelf *Shelf) (err error) {
	w, root := p.walker(), block{addressOf(from), p.root, 1}
	defer func() { w.layout.reset(); w.copier.reset(); p.spare.Put(w) }()
	defer catch(&err)
	*to = *new(T)
	w.layout.survey(root)
	w.copier.clones = clones && !w.layout.hasSharing && !w.layout.pointsOut
	w.copier.shelf = shelf
	w.copier.run(addressOf(to), root)
	return nil
}

// CopyByEncoding gives what another peer would get.
func (p Plan[T]) CopyByEncoding(to, from *T) error {
	data, err := p.Append(nil, from)
	if err != nil {
		return err
	}
	if err := p.Decode(data, to, Unbounded); err != nil {
		return fmt.Errorf("%w: a %s does not come back from its encoding: %w", ErrType, p.root.t, err)
	}
	return nil
}

// Append adds a value's encoding.
func (p Plan[T]) Append(b []byte, value *T) ([]byte, error) {
	return p.append(b, addressOf(value), exact)
}

// AppendComparable adds an encoding that is the same for two values just if Difference finds none.
func (p Plan[T]) AppendComparable(b []byte, value *T) ([]byte, error) {
	return p.append(b, addressOf(value), likeForLike)
}

func (p *compiled) append(b []byte, value address, s style) (_ []byte, err error) {
	w, root := p.walker(), block{value, p.root, 1}
	defer func() { w.layout.reset(); w.encoder.reset(); p.spare.Put(w) }()
	defer catch(&err)
	if s == exact || !p.isTree {
		w.layout.survey(root)
	}
	w.encoder.b, w.encoder.style = b, s
	w.encoder.run(root, nil)
	return w.encoder.b, nil
}

// Decode replaces a value, with memory in proportion to a limit on the bytes. After an error the value is of no use.
func (p Plan[T]) Decode(data []byte, value *T, limit int) error {
	return p.decode(value, limit, func(d *decoder, root block) {
		d.rest = data
		d.run(root, nil)
		require(len(d.rest) == 0)
	})
}

// DecodeFirst is Decode for a value that others may follow.
func (p Plan[T]) DecodeFirst(data []byte, value *T, limit int) (rest []byte, err error) {
	err = p.decode(value, limit, func(d *decoder, root block) {
		d.rest = data
		d.run(root, nil)
		rest = d.rest
	})
	return rest, err
}

func (p Plan[T]) decode(value *T, limit int, run func(*decoder, block)) (err error) {
	w := p.walker()
	defer func() {
		// A game's decoder that trusts a length must not let one peer end the match for all.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w in an UnmarshalBinary within %s: %v\n\n%s", ErrPanic, p.root.t, cause, debug.Stack())
		}
		w.decoder.reset()
		p.spare.Put(w)
	}()
	defer catch(&err)
	*value = *new(T)
	w.decoder.nodes, w.decoder.shared, w.decoder.memoryLeft = p.nodes, &p.shared, memoryFactor*int64(limit)
	run(&w.decoder, block{addressOf(value), p.root, 1})
	return nil
}

// Difference returns the first field in which two values differ, with both values. Every NaN is the same
// as any other, and an empty slice or map as nil. A value that does not encode is reported where it is sent.
func (p Plan[T]) Difference(a, b *T) (field string, differs bool) {
	if p.AreEqual(a, b) || (p.isTree && p.encodeAlike(a, b)) {
		return "", false
	}
	return cmp.Or(p.GrossDifference(a, b, 0), p.name()+"'s encoding"), true
}

// AreEqual is a quick Difference, which may also be false for two values that it finds none in.
func (p Plan[T]) AreEqual(a, b *T) bool {
	if p.isTree && !p.hasOpaque {
		return areIdentical(p.root, addressOf(a), addressOf(b), 1)
	}
	return p.encodeAlike(a, b)
}

func (p Plan[T]) encodeAlike(a, b *T) bool {
	w := p.walker()
	defer p.spare.Put(w)
	w.a, _ = p.AppendComparable(w.a[:0], a)
	w.b, _ = p.AppendComparable(w.b[:0], b)
	return bytes.Equal(w.a, w.b)
}

// GrossDifference is a slow Difference that allows for the rounding of some ticks. It returns "" if there is none.
func (p Plan[T]) GrossDifference(a, b *T, ticks int) (field string) {
	return (&finder{ticks: float64(ticks)}).find(&pair{a: reflect.ValueOf(a), b: reflect.ValueOf(b), step: p.name()})
}

func (p *compiled) name() string { return cmp.Or(p.root.t.Name(), "the state") }

// Likeness hashes all of a value but its floats and what glides.
func (p Plan[T]) Likeness(value *T) (uint64, error) {
	if p.Glides() {
		still, pose := new(T), Pose{}
		if err := p.CopyAll(nil, still, value); err != nil {
			return 0, err
		}
		p.Pose(&pose, still)
		clear(pose.Values)
		for i := range pose.Groups {
			pose.Set(&pose.Groups[i], pose.Values)
		}
		pose.Commit()
		value = still
	}
	data, err := p.append(nil, addressOf(value), floatless)
	hash := fnv.New64a()
	_, _ = hash.Write(data) // never fails
	return hash.Sum64(), err
}

// HasTaps reports whether any field is tagged as one.
func (p *compiled) HasTaps() bool { return len(p.root.taps) > 0 }

// ClearTaps makes those fields zero.
func (p Plan[T]) ClearTaps(value *T) { clearTaps(p.root, addressOf(value)) }

func clearTaps(n *node, a address) {
	for _, o := range n.taps {
		if o.elem == nil {
			valueAt(o.t, a.plus(o.offset)).SetZero()
		}
		for i := range o.count {
			clearTaps(o.elem, o.elem.nth(a.plus(o.offset), i))
		}
	}
}
