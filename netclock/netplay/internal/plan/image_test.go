package plan

import (
	"hash/crc32"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/ebitempo/ebitempo/netclock/netplay/internal/table"
)

// An imageLink sends values as differences, from one end that has images to another.
type imageLink[T any] struct {
	t          testing.TB
	plan       Plan[T]
	here, away table.Base
	differ     table.Differ
	patcher    table.Patcher
	shelf      Shelf
	last       []byte // that it has sent
}

func newImageLink[T any](t testing.TB, p Plan[T]) *imageLink[T] {
	return &imageLink[T]{t: t, plan: p, here: table.Base{Newer: p.EmptyImage()}, away: table.Base{Newer: p.EmptyImage()}}
}

// send returns what arrives of a value that is some ticks after the last.
func (l *imageLink[T]) send(value *T, ticks int64) *T {
	l.t.Helper()
	ours, err := l.plan.Capture(value, l.here.Newer)
	must(l.t, err)
	l.here.Ahead, l.away.Ahead = ticks, ticks
	l.last, _ = l.differ.Append(nil, l.here, ours)
	theirs, err := l.patcher.Apply(l.away, l.last, 1<<22)
	must(l.t, err)
	got := new(T)
	must(l.t, l.plan.Restore(theirs, got, 1<<22, &l.shelf))
	again, err := l.plan.Capture(got, nil)
	must(l.t, err)
	if encoded, _ := l.plan.Append(nil, value); theirs.Sum != ours.Sum || again.Sum != ours.Sum || ours.Size != len(encoded) {
		l.t.Fatalf("the sums are %x, %x and %x; the size is %d for %d bytes", ours.Sum, theirs.Sum, again.Sum, ours.Size, len(encoded))
	}
	l.here, l.away = table.Base{Older: l.here.Newer, Newer: ours, Gap: ticks}, table.Base{Older: l.away.Newer, Newer: theirs, Gap: ticks}
	return got
}

type (
	shot  struct{ x, y, vx, vy float32 }
	flyer struct {
		isSeen bool
		shot
		id   uint64
		fuel int
		name string
	}
	mover interface{ move() }
	flock struct {
		things   []flyer
		nameless []shot
		pointers []*flyer
		boxed    []mover
		byNumber map[int]shot
		byName   map[string]*flyer
	}
)

func (s *shot) move() { s.x, s.y = s.x+s.vx, s.y+s.vy }

func newShot(r *rand.Rand) shot {
	return shot{float32(1100 + r.IntN(800)), float32(1100 + r.IntN(800)), float32(r.IntN(1<<20)) / (1 << 20), float32(r.IntN(1<<20)) / (1 << 20)}
}

func (f *flock) move() {
	for i := range f.things {
		f.things[i].move()
		f.things[i].fuel--
	}
	for i := range f.nameless {
		f.nameless[i].move()
	}
	for _, each := range f.pointers {
		each.move()
	}
	for _, each := range f.boxed {
		each.move()
	}
	for key, each := range f.byNumber {
		each.move()
		f.byNumber[key] = each
	}
	for _, each := range f.byName {
		each.move()
	}
}

// remove takes one from the front, and fills the place of another with the last.
func remove[T any](all []T) []T {
	all[len(all)/2] = all[len(all)-1]
	return all[1 : len(all)-1]
}

func TestARemovalMovesNothingElse(t *testing.T) {
	const count = 600
	r := rand.New(rand.NewPCG(1, 1))
	newFlyer := func() *flyer { return &flyer{true, newShot(r), r.Uint64(), r.IntN(1000), "bat"} }
	byNumber, byName := map[int]shot{}, map[string]*flyer{}
	for i := range count {
		byNumber[i], byName[string(rune('a'+i))] = newShot(r), newFlyer()
	}
	for name, w := range map[string]*flock{
		"values":     {things: many(count, func() flyer { return *newFlyer() })},
		"with no ID": {nameless: many(count, func() shot { return newShot(r) })},
		"pointers":   {pointers: many(count, newFlyer)},
		"interfaces": {boxed: many(count, func() mover { return []mover{newFlyer(), new(newShot(r))}[r.IntN(2)] })},
		"a map":      {byNumber: byNumber},
		"by name":    {byName: byName},
	} {
		link := newImageLink(t, planOf[flock](t, []any{&flyer{}, &shot{}}, nil))
		for tick := range 8 {
			w.move()
			w.move()
			switch {
			case w.things != nil:
				w.things = remove(w.things)
			case w.nameless != nil:
				w.nameless = remove(w.nameless)
			case w.pointers != nil:
				w.pointers = remove(w.pointers)
			case w.boxed != nil:
				w.boxed = remove(w.boxed)
			}
			delete(w.byNumber, 7*tick)
			delete(w.byName, string(rune('a'+7*tick)))
			if !reflect.DeepEqual(link.send(w, 2), w) {
				t.Fatal(name, "has not arrived as it was")
			}
			if tick >= 2 && len(link.last) > 60 {
				t.Errorf("%s: %d bytes for %d things that fly straight", name, len(link.last), count)
			}
		}
	}
}

type dungeon struct {
	before, tiles, after [][]int
	walls                []shot
	inline               [100][100]uint16
	ticks                int
}

func newDungeon(r *rand.Rand) *dungeon {
	return &dungeon{
		tiles: many(200, func() []int { return many(200, func() int { return r.IntN(8) }) }),
		walls: many(2000, func() shot { return newShot(r) }),
	}
}

func TestALevelThatStandsStillIsSharedAndNotSent(t *testing.T) {
	w := newDungeon(rand.New(rand.NewPCG(1, 1)))
	link := newImageLink(t, planOf[dungeon](t, nil, nil))
	last := link.send(w, 1)
	for tick := range 5 {
		w.ticks++
		w.after = append(w.after, []int{tick})
		w.tiles[20+tick][3], w.tiles[150][tick], w.inline[tick][50], w.walls[100*tick].x = 9, 9, 9, 9
		got := link.send(w, 1)
		if how := deepDifference(got, w); how != "" || last.tiles[150][tick] == 9 {
			t.Fatal("a broken tile is wrong:", how)
		}
		if len(link.last) > 80 || &got.tiles[0][0] != &last.tiles[0][0] {
			t.Errorf("tick %d took %d bytes, or has its own copy of the level", tick, len(link.last))
		}
		last = got
	}
	w.before = append(w.before, []int{1, 2, 3})
	if link.send(w, 1); len(link.last) > 150 {
		t.Errorf("a slice before the level has moved it: %d bytes", len(link.last))
	}
}

// The forecast must have the same bits on every processor, whatever the numbers.
func TestTheSameDifferencesEverywhere(t *testing.T) {
	type wild struct {
		on     bool
		small  int8
		wide   int
		count  uint
		short  uint16
		single float32
		double float64
	}
	r := rand.New(rand.NewPCG(2, 2))
	odd := []float64{0, math.Inf(1), math.MaxFloat32, -math.MaxFloat32, 1e-44, 5e-324, 1e300, 0.1}
	var w []wild
	link, sum := newImageLink(t, planOf[[]wild](t, nil, nil)), uint32(0)
	for range 200 {
		w = slices.Insert(w, r.IntN(len(w)+1), wild{count: uint(r.Uint32())})
		for i := range w {
			switch each, n := &w[i], odd[r.IntN(len(odd))]; r.IntN(12) {
			case 0:
				each.on, each.wide, each.short, each.double = !each.on, int(int32(r.Uint32())), uint16(r.Uint32()), n
			case 1:
				each.single = math.Float32frombits(r.Uint32())
			case 2:
				each.single, each.double = float32(min(n, math.MaxFloat32)), math.Float64frombits(r.Uint64()>>2)
			default:
				each.small, each.wide, each.double = each.small+50, each.wide/2, each.double+0.3
			}
		}
		if how := deepDifference(link.send(&w, 1+r.Int64N(7)), &w); how != "" {
			t.Fatal(how)
		}
		sum = crc32.Update(sum, crc32.IEEETable, link.last)
	}
	if sum != 0x571c0ed1 || link.here.Newer.Sum != 0x81d4aeba {
		t.Errorf("the differences' sum is %#x, and the image's %#x", sum, link.here.Newer.Sum)
	}
}

func FuzzApply(f *testing.F) {
	type wild struct {
		crypt
		flock
	}
	r, p := rand.New(rand.NewPCG(1, 1)), planOf[wild](f, append([]any{&shot{}}, enemies...), []any{weapons})
	w := &wild{*newCrypt(), flock{things: make([]flyer, 3), boxed: []mover{new(newShot(r))}, byNumber: map[int]shot{1: newShot(r)}}}
	link := newImageLink(f, p)
	var base table.Base
	for i := range 4 {
		w.move()
		w.nameless = append(w.nameless, many(i/3*100+1, func() shot { return newShot(r) })...)
		base = link.away
		link.send(w, 1)
		f.Add(link.last)
	}
	for i := range min(len(link.last), 200) {
		f.Add(slices.Concat(link.last[:i], []byte{^link.last[i]}, link.last[i+1:]))
	}
	base.Ahead = 3
	f.Fuzz(func(t *testing.T, data []byte) {
		const limit = 1 << 14
		im, err := new(table.Patcher).Apply(base, data, limit)
		var got, again wild
		if err != nil || p.Restore(im, &got, limit, new(Shelf)) != nil {
			return
		}
		if im.Size > limit || p.CopyByEncoding(&again, &got) != nil || deepDifference(&got, &again) != "" {
			t.Fatal("what was restored is past the limit, or does not encode")
		}
	})
}
