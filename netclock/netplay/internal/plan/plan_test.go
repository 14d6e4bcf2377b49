package plan

import (
	"bytes"
	"encoding/hex"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unique"

	"github.com/ebitempo/ebitempo/netclock/internal/long"
)

func must(t testing.TB, err error) {
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
}

func planOf[T any](t testing.TB, types, shared []any) Plan[T] {
	t.Helper()
	catalog, err := NewCatalog(types, shared)
	must(t, err)
	p, err := For[T](catalog)
	must(t, err)
	return p
}

// eachWay gives a value's copy, and what another peer gets of it.
func eachWay[T any](t *testing.T, p Plan[T], value *T, check func(got *T)) {
	t.Helper()
	for _, way := range []func(to, from *T) error{p.Copy, p.CopyByEncoding} {
		got := new(T)
		must(t, way(got, value))
		if field, differs := p.Difference(got, value); differs {
			t.Error("it differs at", field)
		}
		check(got)
	}
}

type (
	enemy interface{ health() int }
	bat   struct {
		hp   int
		prey *hero
	}
	slime  struct{ hp int16 }
	weapon struct {
		name string
		Fire func()
	}
	hero struct {
		x, y   float32
		hp     int
		target enemy
		holds  *weapon
		home   *crypt
		sprite *os.File      `netplay:"local"`
		near   map[int]*hero `netplay:"local"`
		leader *hero         `netplay:"local"`
		onHit  func()        `netplay:"local"`
		cache  *[]int        `netplay:"local"`
		frame  int           `netplay:"local"`
	}
	crypt struct {
		heroes      []*hero
		enemies     []enemy
		row, part   []int
		cell        *int
		spare       hero
		spareHP     *int
		grudges     map[*hero]uint64
		gold, purse map[string]int
		at          time.Time
		dice        rand.PCG
		nothing     []struct{}
	}
)

func (b *bat) health() int  { return b.hp }
func (s slime) health() int { return int(s.hp) }

var (
	weapons = []weapon{{name: "bow"}, {name: "axe"}}
	enemies = []any{slime{}, &bat{}}
)

func newCrypt() *crypt {
	c := &crypt{row: []int{1, 2, -3, 1 << 30}, gold: map[string]int{"b": 2, "a": 1}, nothing: make([]struct{}, 2)}
	h := &hero{x: 1.5, y: 0, hp: 100, holds: &weapons[1], home: c, sprite: os.Stdin, frame: 7}
	h.onHit, h.cache = func() { h.hp-- }, new([]int)
	h.target, h.near, h.leader = &bat{3, h}, map[int]*hero{1: h}, h
	c.heroes, c.enemies = []*hero{h, &c.spare, h}, []enemy{h.target, slime{-2}, nil}
	c.part, c.cell, c.spareHP, c.purse = c.row[1:3], &c.row[2], &c.spare.hp, c.gold
	c.grudges = map[*hero]uint64{h: 1, {hp: 5}: math.MaxUint64, {hp: 4}: 2, nil: 3}
	c.at = time.Date(2020, 1, 2, 3, 4, 5, 6, time.FixedZone("JST", 9*3600))
	c.dice.Seed(1, 2)
	return c
}

func TestAGamesOwnStructArrivesWithItsPointers(t *testing.T) {
	original := newCrypt()
	eachWay(t, planOf[crypt](t, enemies, []any{weapons}), original, func(c *crypt) {
		h := c.heroes[0]
		c.row[2], c.purse["a"] = 9, 9
		for what, holds := range map[string]bool{
			"a new hero":         h != original.heroes[0] && h.hp == 100 && original.row[2] == -3 && original.gold["a"] == 1,
			"shared":             c.heroes[2] == h && c.enemies[0] == h.target && c.grudges[h] == 1,
			"in a circle":        h.target.(*bat).prey == h && h.home == c,
			"at a field":         c.heroes[1] == &c.spare && c.spareHP == &c.spare.hp,
			"into a slice":       c.cell == &c.row[2] && c.part[1] == 9 && cap(c.part) == 3,
			"one map":            c.gold["a"] == 9,
			"the table's row":    h.holds == &weapons[1],
			"the hour":           c.at.String() == original.at.String(),
			"its own encoding":   c.dice == original.dice,
			"no cache is shared": h.near == nil && h.leader == nil && h.onHit == nil && h.cache == nil,
		} {
			if !holds {
				t.Error("not so:", what)
			}
		}
	})
}

func TestACopyKeepsALocalImageAndAnotherPeerGetsNone(t *testing.T) {
	p, original := planOf[crypt](t, enemies, []any{weapons}), newCrypt()
	var copied, sent crypt
	must(t, errors.Join(p.Copy(&copied, original), p.CopyByEncoding(&sent, original)))
	if h := copied.heroes[0]; h.sprite != original.heroes[0].sprite || h.frame != 7 || sent.heroes[0].sprite != nil || sent.heroes[0].frame != 0 {
		t.Errorf("the copy has %+v, and the peer %+v", h, sent.heroes[0])
	}
}

// .ci/processors runs this on each kind of processor.
func TestTheSameBytesEverywhere(t *testing.T) {
	const want = "0b0b0d05090b1000000010030b030503030b050000000000000000010101010305010d09030550c53783170d04e907074a535429706367" +
		"3a000000000000000100000000000000020905030501030d01030505feff010361036205090000c03f00000000220303030f0103030303" +
		"05010d030d0101030d01050507030500ffffffffffffffff000000000000000011010101000000000000000015010101"
	p := planOf[crypt](t, enemies, []any{weapons})
	data, err := p.Append(nil, newCrypt())
	if got := hex.EncodeToString(data); err != nil || got != want || p.Fingerprint() != 0x649c0119c72c1122 {
		t.Errorf("got %s with the fingerprint %#x, %v", got, p.Fingerprint(), err)
	}
	zero := 0.0
	floats := planOf[[2]float64](t, nil, nil)
	data, _ = floats.AppendComparable(nil, &[2]float64{zero / zero, math.NaN()})
	if got := hex.EncodeToString(data); got != "000000000000f87f000000000000f87f" {
		t.Errorf("two NaNs are compared as %s", got)
	}
}

func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if !errors.Is(err, ErrType) || !strings.Contains(err.Error(), word) {
			t.Errorf("%v does not say %q", err, word)
		}
	}
}

func TestOneErrorListsEveryFieldThatCannotTravel(t *testing.T) {
	type faulty struct {
		OnHit map[int]func()
		News  chan int
		Mu    sync.Mutex
		Log   *os.File
		Zone  *time.Location
		HP    int `netplay:"locale"`
		Arms  []*weapon
		Kind  unique.Handle[string]
		Text  bytes.Buffer
	}
	_, err := For[faulty](new(Catalog))
	wantError(t, err, "faulty.OnHit[] (func())", "faulty.News", "faulty.Mu", "faulty.Log", "faulty.Zone", `"locale"`, "faulty.Arms[].Fire", "Rules.Shared", `netplay:"local"`)
	if lines := strings.Count(err.Error(), "\n"); lines != 9 {
		t.Errorf("%d fields are listed: %v", lines, err)
	}
}

func TestWhatTheRulesDoNotListIsAnErrorThatNamesTheField(t *testing.T) {
	c := newCrypt()
	_, err := planOf[crypt](t, enemies[1:], []any{weapons}).Append(nil, c)
	wantError(t, err, "crypt.enemies[]", "plan.slime", "Rules.Types")
	c.heroes[0].holds = &weapon{}
	wantError(t, planOf[crypt](t, enemies, []any{weapons}).Copy(new(crypt), c), ".holds", "Rules.Shared")
}

func TestATableOfPointersCanBeSharedInAnyForm(t *testing.T) {
	bow, axe := &weapon{name: "bow"}, &weapon{name: "axe"}
	for _, table := range []any{[]*weapon{bow, axe}, map[string]*weapon{"bow": bow, "axe": axe}, &[2]*weapon{bow, axe}, axe} {
		eachWay(t, planOf[[]*weapon](t, nil, []any{table}), &[]*weapon{axe, nil}, func(got *[]*weapon) {
			if (*got)[0] != axe {
				t.Errorf("with a %T, it is another axe", table)
			}
		})
	}
}

type (
	// A prefixed slice has an encoding that its kind would not give.
	prefixed []byte
	trusting struct{ first byte }
	counted  struct{ cells []int }
	lender   struct {
		rand.PCG
		HP int
	}
	owner struct {
		rand.PCG
		skipped int
	}
)

var clones int

func (p prefixed) AppendBinary(b []byte) ([]byte, error) {
	return append(append(b, byte(len(p))), p...), nil
}
func (p *prefixed) UnmarshalBinary(data []byte) error { *p = data[1:]; return nil }
func (t trusting) MarshalBinary() ([]byte, error)     { return []byte{t.first}, nil }
func (t *trusting) UnmarshalBinary(data []byte) error { t.first = data[0]; return nil }
func (owner) AppendBinary(b []byte) ([]byte, error)   { return b, nil }
func (*owner) UnmarshalBinary([]byte) error           { return nil }

func (c counted) Clone() counted {
	clones++
	return counted{append([]int(nil), c.cells...)}
}

func TestATypesOwnMethodsCountAtAnyDepthUnlessTheyAreAFields(t *testing.T) {
	type parts struct {
		bytes   map[int][]prefixed
		counted [][1]counted
		lender  lender
		Empty   map[int]int `json:",omitempty"`
	}
	value := &parts{map[int][]prefixed{1: {{7, 8, 9}}}, [][1]counted{{{[]int{}}}}, lender{*rand.NewPCG(1, 2), 100}, map[int]int{}}
	clones = 0
	eachWay(t, planOf[parts](t, nil, nil), value, func(got *parts) {
		if !bytes.Equal(got.bytes[1][0], []byte{7, 8, 9}) || got.lender != value.lender || got.Empty == nil || clones != 1 {
			t.Errorf("got %+v after %d clones", got, clones)
		}
	})
	if data, err := planOf[owner](t, nil, nil).Append(nil, &owner{skipped: 1}); err != nil || len(data) != 1 {
		t.Errorf("a type that embeds an encoding and has its own gave %x, %v", data, err)
	}
	if err := planOf[[]trusting](t, nil, nil).Decode(appendInteger(appendInteger(nil, refOwn+1), 0), new([]trusting), 100); !errors.Is(err, ErrPanic) {
		t.Errorf("a short value: %v", err)
	}
}

type link struct {
	next *link
	deep []link
	n    int
}

func TestAListOfAMillionNodesOverflowsNoStack(t *testing.T) {
	long.Only(t)
	defer debug.SetMaxStack(debug.SetMaxStack(1 << 20))
	var list link
	for n := range 1_000_000 {
		if n%2 == 0 {
			list = link{next: new(list), n: n}
		} else {
			list = link{deep: []link{list}, n: n}
		}
	}
	p := planOf[link](t, nil, nil)
	var sent, copied link
	must(t, errors.Join(p.CopyByEncoding(&sent, &list), p.Copy(&copied, &sent)))
	last := &copied
	for range 1_000_000 {
		if last.next != nil {
			last = last.next
		} else {
			last = &last.deep[0]
		}
	}
	last.n = 5
	if field, _ := p.Difference(&copied, &list); !strings.HasSuffix(field, ".next.n (5 and 0)") || len(field) > 200 {
		t.Errorf("they differ at %.300s", field)
	}
}

func fingerprintOf[T any](t *testing.T, types ...any) uint64 {
	return planOf[T](t, types, nil).Fingerprint()
}

func TestTypesThatWouldReadBytesDifferentlyHaveOtherFingerprints(t *testing.T) {
	type renamed struct {
		A     int `json:"x"`
		B     int
		Cache func() `netplay:"local"`
	}
	distinct := []uint64{
		fingerprintOf[struct{ A, B int }](t), fingerprintOf[struct{ B, A int }](t), fingerprintOf[struct{ A, C int }](t),
		fingerprintOf[struct{ A, B uint }](t), fingerprintOf[[2]int](t), fingerprintOf[[3]int](t), fingerprintOf[[]int](t), fingerprintOf[[]*int](t),
		fingerprintOf[[]byte](t), fingerprintOf[prefixed](t), fingerprintOf[trusting](t), fingerprintOf[[]any](t, 1), fingerprintOf[[]any](t, 1, slime{}),
		fingerprintOf[struct {
			A int `netplay:"tap"`
			B int
		}](t),
	}
	if len(slices.Compact(slices.Sorted(slices.Values(distinct)))) != len(distinct) {
		t.Errorf("some are the same: %x", distinct)
	}
	if fingerprintOf[renamed](t) != distinct[0] || fingerprintOf[[]any](t, slime{}, 1) != distinct[12] {
		t.Error("a name, another library's tag, a local field or the order of Rules.Types counts")
	}
}

type (
	spaced struct {
		a, b  int
		cache byte `netplay:"local"`
		c     int
		d     int64
		e     int32
		f     cloning
	}
	packed struct {
		a, b, c int
		d       int64
		e       int32
		f       struct{ n int32 }
	}
	cloning struct{ n int32 }
)

func (c cloning) Clone() cloning { return c }

// .ci/processors runs this too.
func TestNeitherPaddingNorALocalFieldNorACloneMovesAByte(t *testing.T) {
	first, second := planOf[[]spaced](t, nil, nil), planOf[[]packed](t, nil, nil)
	a, _ := first.Append(nil, &[]spaced{{1, 2, 9, 3, 4, 5, cloning{6}}, {a: 7, e: 8}})
	b, _ := second.Append(nil, &[]packed{{1, 2, 3, 4, 5, struct{ n int32 }{6}}, {a: 7, e: 8}})
	if want := "09" + "05090d1d0101" + "1101" + "15192101"; hex.EncodeToString(a) != want || !bytes.Equal(a, b) || first.Fingerprint() != second.Fingerprint() {
		t.Errorf("got %x and %x, want %s", a, b, want)
	}
}

type armed struct{ holds *weapon }

func (a armed) Clone() armed { return armed{new(*a.holds)} }

func TestWhatIsEqualOnOneEndIsOnTheOther(t *testing.T) {
	type parts struct {
		armed armed
		born  time.Time
		ages  map[time.Time]int
	}
	born := time.Unix(1e9, 0).In(time.FixedZone("IST", 19800))
	eachWay(t, planOf[parts](t, nil, []any{weapons}), &parts{armed{&weapons[0]}, born, map[time.Time]int{born: 7}}, func(got *parts) {
		if got.armed.holds != &weapons[0] || got.ages[got.born] != 7 {
			t.Errorf("got %+v", got)
		}
	})
}

func TestAPointerAtWhatDoesNotTravelIsAnError(t *testing.T) {
	type parts struct {
		scratch [2]byte `netplay:"local"`
		own     trusting
		last    byte
		at      *byte
	}
	p, value := planOf[parts](t, nil, nil), new(parts)
	for _, value.at = range []*byte{&value.scratch[1], &value.own.first} {
		_, err := p.Append(nil, value)
		wantError(t, err, "parts.at", "local or encodes itself")
	}
	value.at = &value.last
	eachWay(t, p, value, func(got *parts) {
		if got.at != &got.last {
			t.Error("a pointer at a field after those is lost")
		}
	})
}

func TestSharedRowsInAnotherOrderHaveAnotherFingerprint(t *testing.T) {
	bow, axe := &weapon{name: "bow"}, &weapon{name: "axe"}
	of := func(shared ...any) uint64 { return planOf[[]*weapon](t, nil, shared).Fingerprint() }
	distinct := []uint64{of(bow, axe), of(axe, bow), of(weapons), of(weapons[:1]), of(map[int]*weapon{1: bow}), of(map[int]*weapon{2: bow})}
	if len(slices.Compact(slices.Sorted(slices.Values(distinct)))) != len(distinct) || of(new(*bow), &weapon{"axe", func() {}}) != distinct[0] {
		t.Errorf("got %x", distinct)
	}
}

func TestTapsAreClearedAtAnyDepth(t *testing.T) {
	type pad struct {
		stick   [4]float32
		buttons [2]bool `netplay:"tap"`
	}
	p, pads := planOf[[2]pad](t, nil, nil), [2]pad{1: {[4]float32{1}, [2]bool{true, true}}}
	if p.ClearTaps(&pads); pads != [2]pad{1: {stick: [4]float32{1}}} || p.MostSize() != 36 {
		t.Errorf("got %v, of at most %d bytes", pads, p.MostSize())
	}
}

func TestAFewBytesCannotClaimMuchMemory(t *testing.T) {
	type padded struct {
		On    bool
		Cache [1 << 20]byte `netplay:"local"`
	}
	huge := appendInteger(nil, 1<<30)
	for what, err := range map[string]error{
		"a long slice":  planOf[[]int](t, nil, nil).Decode(huge, new([]int), 1<<20),
		"a large map":   planOf[map[int]int](t, nil, nil).Decode(huge, new(map[int]int), 1<<20),
		"empty things":  planOf[[]struct{}](t, nil, nil).Decode(huge, new([]struct{}), 1<<20),
		"local fields":  planOf[[]padded](t, nil, nil).Decode(append(appendInteger(nil, refOwn+100), make([]byte, 100)...), new([]padded), 1<<20),
		"many promises": planOf[[][][]int](t, nil, nil).Decode(bytes.Repeat(appendInteger(nil, refOwn+100), 202), new([][][]int), 1<<20),
	} {
		if err == nil {
			t.Error(what, "was taken")
		}
	}
}

func FuzzDecode(f *testing.F) {
	type wild struct {
		crypt
		anything map[any]any
		grid     [][2]int16
		corner   *[2]int16
		odd      []trusting
	}
	p := planOf[wild](f, append([]any{"", []int{}, [1]any{}, new(int)}, enemies...), []any{weapons})
	seed := &wild{*newCrypt(), map[any]any{"a": [1]any{[]int{1}}, new(5): slime{}}, make([][2]int16, 3), nil, make([]trusting, 1)}
	seed.corner = &seed.grid[1]
	data, err := p.Append(nil, seed)
	must(f, err)
	f.Add(data)
	for i := range data {
		for _, b := range []byte{refNil<<1 | 1, refWithin<<1 | 1, refOwn<<1 | 1, data[i] + 2} {
			f.Add(slices.Concat(data[:i], []byte{b}, data[i+1:]))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var got, copied, again wild
		if p.Decode(data, &got, len(data)) != nil {
			return
		}
		if errors.Join(p.Copy(&copied, &got), p.CopyByEncoding(&again, &got)) != nil {
			t.Fatal("what was decoded does not encode")
		}
		if how := deepDifference(&got, &again); how != "" {
			t.Fatal(how)
		}
	})
}
