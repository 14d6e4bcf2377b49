package plan

import "reflect"

// add takes the least and the most bytes of an op's encoding.
func (n *node) add(o op, least, most int) {
	n.leastSize, n.mostSize = addSizes(n.leastSize, 1, least), addSizes(n.mostSize, 1, most)
	isBytes := o.kind.isNumber() || (o.kind == kindArray && o.elem.isFlat()) || (o.kind == kindOwn && isPlainMemory(o.t) && !o.own.clone.IsValid())
	if isBytes {
		n.addSpan(o)
	} else {
		n.links = append(n.links, o)
	}
	n.hasParts = n.hasParts || !o.kind.isNumber()
	n.refers = n.refers || (kindPointer <= o.kind && o.kind <= kindInterface) || (o.elem != nil && o.elem.refers)
	if last := len(n.ops) - 1; last >= 0 && o.kind.isNumber() && n.ops[last].goKind == o.goKind {
		before := &n.ops[last]
		if before.offset+uintptr(before.count)*numbers[o.kind].size == o.offset {
			before.count += o.count
			return
		}
		o.joins = true
	}
	n.ops = append(n.ops, o)
}

func (n *node) addArray(o op) {
	if len(o.elem.taps) > 0 {
		n.taps = append(n.taps, o)
	}
	n.add(o, addSizes(0, o.count, o.elem.leastSize), addSizes(0, o.count, o.elem.mostSize))
}

func (n *node) addSpan(o op) {
	if last := len(n.spans) - 1; last >= 0 && n.spans[last].offset+n.spans[last].size == o.offset {
		n.spans[last].size += o.t.Size()
	} else if o.t.Size() > 0 {
		n.spans = append(n.spans, span{o.offset, o.t.Size()})
	}
}

// addLocal has a copy keep numbers, a string, and a pointer to what is this machine's own, such as an image.
// Anything else starts zero, since it could be a cache that two copies would share, or point into the other copy.
func (n *node) addLocal(o op) {
	n.hasLocal = true
	switch k := o.t.Kind(); {
	case isPlainMemory(o.t):
		n.addSpan(o)
	case k == reflect.String, k == reflect.Pointer && belongsToMachine(o.t.Elem()):
		o.kind = kindKept
		n.links = append(n.links, o)
	default:
		n.links = append(n.links, op{kind: kindDropped})
	}
}
