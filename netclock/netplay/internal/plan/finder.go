package plan

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/ebitempo/ebitempo/netclock/netplay/internal/table"
)

// A pair is the same part of two values, and the way to it.
type pair struct {
	a, b   reflect.Value
	parent *pair
	step   string
}

func (p *pair) path() string {
	const longest = 24 // steps
	var steps []string
	for ; p != nil; p = p.parent {
		if p.step != "" {
			steps = append(steps, p.step)
		}
	}
	if slices.Reverse(steps); len(steps) > longest {
		steps = slices.Replace(steps, longest/2, len(steps)-longest/2, "…")
	}
	return strings.Join(steps, "")
}

// A finder names the first part in which two values differ. It is slow, and only for those that do.
type finder struct {
	ticks    float64 // of rounding that it allows for
	stack    []*pair
	partners [2]map[visit]visit
}

type visit struct {
	at     address
	t      reflect.Type
	length int
}

func (f *finder) find(root *pair) string {
	f.partners = [2]map[visit]visit{{}, {}}
	for f.stack = []*pair{root}; len(f.stack) > 0; {
		last := len(f.stack) - 1
		p := f.stack[last]
		f.stack = f.stack[:last]
		if how := f.differ(p); how != "" {
			return p.path() + " (" + how + ")"
		}
		slices.Reverse(f.stack[last:])
	}
	return ""
}

func (f *finder) push(parent *pair, a, b reflect.Value, step string) {
	f.stack = append(f.stack, &pair{a, b, parent, step})
}

// differ says how two parts differ in themselves, or else stacks what is inside them.
func (f *finder) differ(p *pair) (how string) {
	a, b := p.a, p.b
	switch a.Kind() {
	case reflect.Pointer, reflect.Interface:
		return f.follow(p)
	case reflect.Struct:
		for field := range travelling(a.Type()) {
			if a.Type() != reflect.TypeFor[time.Time]() {
				f.push(p, a.FieldByIndex(field.Index), b.FieldByIndex(field.Index), "."+field.Name)
			}
		}
	case reflect.Array, reflect.Slice, reflect.Map:
		return f.enter(p)
	case reflect.Float32, reflect.Float64:
		x, y := a.Float(), b.Float()
		isNear := math.Abs(x-y) < f.ticks*table.Slack(a.Type().Bits())*max(math.Abs(y), 1)
		if !isNear && math.Float64bits(x) != math.Float64bits(y) && (!math.IsNaN(x) || !math.IsNaN(y)) {
			return fmt.Sprintf("%v and %v", a, b)
		}
	default:
		if a.Comparable() && !a.Equal(b) {
			return fmt.Sprintf("%.40v and %.40v", fmt.Sprint(a), fmt.Sprint(b))
		}
	}
	return ""
}

// meet reports whether two pointers, slices or maps are new, and else whether they were partners before.
func (f *finder) meet(p *pair, length int) (isNew, agrees bool) {
	a, b := visit{targetOf(p.a), p.a.Type(), length}, visit{targetOf(p.b), p.b.Type(), length}
	partner, hasMetA := f.partners[0][a]
	_, hasMetB := f.partners[1][b]
	f.partners[0][a], f.partners[1][b] = b, a
	return !hasMetA && !hasMetB, partner == b
}

func (f *finder) follow(p *pair) (how string) {
	switch a, b := p.a, p.b; {
	case a.IsNil() != b.IsNil():
		return "one is nil"
	case a.IsNil():
		return ""
	case a.Elem().Type() != b.Elem().Type():
		return fmt.Sprintf("a %s and a %s", a.Elem().Type(), b.Elem().Type())
	case a.Kind() == reflect.Pointer && (a.Pointer() == b.Pointer() || a.Elem().Type().Size() == 0):
		return ""
	case a.Kind() == reflect.Pointer:
		if isNew, agrees := f.meet(p, 1); !isNew && !agrees {
			return "they point at different things"
		} else if !isNew {
			return ""
		}
	}
	f.push(p, p.a.Elem(), p.b.Elem(), "")
	return ""
}

func (f *finder) enter(p *pair) (how string) {
	a, b := p.a, p.b
	if a.Len() != b.Len() {
		return fmt.Sprintf("of length %d and %d", a.Len(), b.Len())
	}
	if a.Kind() != reflect.Array {
		if _, agrees := f.meet(p, a.Len()); agrees {
			return ""
		}
	}
	for key, value := range a.Seq2() {
		step, isPlain := "[…]", key.Kind() == reflect.String || isPlainMemory(key.Type())
		if isPlain {
			step = fmt.Sprintf("[%v]", key)
		}
		if a.Kind() != reflect.Map {
			f.push(p, value, b.Index(int(key.Int())), step)
		} else if other := b.MapIndex(key); other.IsValid() {
			f.push(p, value, other, step)
		} else if isPlain { // a key with a pointer is never in both
			return "only one has the key " + step
		}
	}
	return ""
}
