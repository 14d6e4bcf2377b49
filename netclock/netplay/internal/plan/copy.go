package plan

import (
	"fmt"
	"reflect"
	"time"
)

// A copier makes a value that has no object in common with another, and the same sharing within.
type copier struct {
	layout *layout
	// clones says that a part's own Clone counts. That cannot know of a reference into it, or keep one out of it.
	clones bool
	shelf  *Shelf // may be nil
	places places
	queue  []job
	maps   map[address]address
	depth  int
}

func (c *copier) reset() {
	clear(c.queue)
	clear(c.maps)
	c.shelf.finish()
	c.queue, c.depth, c.shelf = c.queue[:0], 0, nil
}

// run needs a zero value to fill.
func (c *copier) run(to address, root block) {
	if c.layout.hasSharing {
		c.layout.holder(root).copied = to
	}
	c.copy(root.elem, to, root.start, 1)
	for i := 0; i < len(c.queue); i++ { //nolint:intrange // it grows
		if j := c.queue[i]; j.elem != nil {
			c.copy(j.elem, j.to, j.start, j.count)
		} else {
			c.fillMap(j)
		}
	}
}

func (c *copier) copy(n *node, to, from address, count int) {
	if n.isFlat() {
		size := count * int(n.size)
		copy(runAt[byte](to, size), runAt[byte](from, size))
		return
	}
	for i := range count {
		to, from := n.nth(to, i), n.nth(from, i)
		for _, s := range n.spans {
			copy(runAt[byte](to.plus(s.offset), int(s.size)), runAt[byte](from.plus(s.offset), int(s.size)))
		}
		for j := range n.links {
			o := &n.links[j]
			c.copyLink(o, to.plus(o.offset), from.plus(o.offset))
		}
	}
}

func (c *copier) copyLink(o *op, to, from address) {
	switch o.kind {
	case kindString:
		*at[string](to) = *at[string](from)
	case kindTime:
		*at[time.Time](to) = at[time.Time](from).Round(0) // as on another machine, with no monotonic reading
	case kindPointer:
		*at[address](to), _ = c.refer(o, o.target(from), 0)
	case kindSlice:
		header := *at[sliceHeader](from)
		data, spare := c.refer(o, o.target(from), header.cap-header.len)
		*at[sliceHeader](to) = sliceHeader{data, header.len, header.len + spare}
	case kindMap:
		*at[address](to) = c.referToMap(o, *at[address](from))
	case kindInterface:
		if choice, value := o.unbox(from, &c.depth); choice >= 0 {
			copied := reflect.New(o.choices[choice].t)
			c.copy(o.choices[choice], targetOf(copied), value, 1)
			valueAt(o.t, to).Set(copied.Elem())
			c.depth--
		}
	case kindOwn:
		c.copyOwn(o, to, from)
	case kindArray, kindCloned:
		if o.kind == kindCloned && c.clones {
			o.own.cloneTo(to, from)
		} else {
			c.copy(o.elem, to, from, o.count)
		}
	case kindKept:
		valueAt(o.t, to).Set(valueAt(o.t, from))
	default:
	}
}

func (c *copier) copyOwn(o *op, to, from address) {
	if o.own.clone.IsValid() {
		o.own.cloneTo(to, from)
		return
	}
	data, err := o.own.append(nil, from)
	if err == nil {
		err = o.own.unmarshal(to, data)
	}
	if err != nil {
		panic(failure{fmt.Errorf("%w: %s does not come back from its own encoding: %w", ErrType, o.field, err)})
	}
}

// refer returns where a block's copy is, and how much of a slice's spare capacity lies in the same object.
func (c *copier) refer(o *op, b block, spare int) (copied address, keptSpare int) {
	switch {
	case b.start.isNil():
		return copied, 0
	case b.isEmpty():
		return nowhere, 0
	case c.layout.shared.holding(b) != nil:
		return b.start, 0
	case !c.layout.hasSharing:
		return c.allocate(o, b), 0
	}
	holder := c.layout.holder(b)
	if holder.copied.isNil() {
		holder.copied = c.allocate(o, holder.block)
	}
	offset := b.start.number() - holder.start.number()
	if spare > 0 {
		found, _ := c.places.find(holder.elem.t, holder.count, o.elem.t, place{offset: offset}, true)
		keptSpare = min(spare, max(found.room-b.count, 0)/o.count)
	}
	return holder.copied.plus(offset), keptSpare
}

func (c *copier) allocate(o *op, b block) address {
	if c.shelf.takes(b.elem, b.count) {
		return c.shelf.place(o, b.start, b.count*int(b.elem.size))
	}
	if size := b.count * int(b.elem.size); b.elem.isFlat() && size >= leastAligned && !c.shelf.overwrites() {
		return plainCopy(b.start, size)
	}
	to := c.shelf.zeroed(o, b.elem, b.count)
	if b.elem.refers {
		c.queue = append(c.queue, job{block: b, to: to, op: o})
	} else {
		c.copy(b.elem, to, b.start, b.count)
	}
	return to
}

func (c *copier) referToMap(o *op, m address) address {
	to, isKnown := c.maps[m]
	if !isKnown && !m.isNil() {
		to = c.shelf.emptyMap(o, mapAt(o, m).Len())
		if c.queue = append(c.queue, job{block: block{start: m}, to: to, op: o}); c.layout.hasSharing {
			c.maps[m] = to
		}
	}
	return to
}

func (c *copier) fillMap(j job) {
	o, filled, copied := j.op, mapAt(j.op, j.to), newEntry(j.op)
	for e := range entriesOf(o, j.start) {
		if !o.key.isFlat() || !o.elem.isFlat() {
			copied.key.SetZero()
			copied.value.SetZero()
			c.copy(o.key, copied.keyAt, e.keyAt, 1)
			c.copy(o.elem, copied.valueAt, e.valueAt, 1)
			e = copied
		}
		filled.SetMapIndex(e.key, e.value)
	}
}
