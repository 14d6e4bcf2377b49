package picture_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/picture"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/plan"
)

type (
	point struct{ x, y float64 }
	bat   struct {
		id    int   `netplay:"id"`
		at    point `netplay:"glide,teleport=100"`
		score int
		name  string
	}
	slime struct {
		bat
		prey *bat
	}
	creature interface{ place() point }
	cave     struct {
		values   []bat
		pointers []*slime
		mixed    []creature
		byName   map[int]bat
		set      map[*slime]bool
		rooms    [][]bat
		boss     *slime
	}
)

func (b bat) place() point { return b.at }

func planOf[W any](t *testing.T, shared ...any) plan.Plan[W] {
	t.Helper()
	catalog, err := plan.NewCatalog([]any{bat{}, &slime{}}, shared)
	if err != nil {
		t.Fatal(err)
	}
	p, err := plan.For[W](catalog)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// A film is a path whose worlds a test may replace.
type film[W any] struct {
	picture.Artist[W]
	worlds []*W // by tick
	now    time.Time
}

func newFilm[W any](t *testing.T, worlds []*W, shared ...any) *film[W] {
	f := &film[W]{worlds: worlds, now: time.Unix(1, 0)}
	f.Artist = (&picture.Style[W]{Plan: planOf[W](t, shared...)}).NewArtist(func(at netclock.Position) picture.Span[W] {
		still := func(tick netclock.Tick) picture.Still[W] { return picture.Still[W]{World: f.worlds[tick], Tick: tick} }
		return picture.Span[W]{From: still(at.Tick - 1), To: still(at.Tick), Factor: at.Fraction}
	})
	return f
}

// at draws 10 ms after the last.
func (f *film[W]) at(ticks float64) W {
	f.now = f.now.Add(10 * time.Millisecond)
	return f.Draw(picture.PositionAt(ticks), f.now)
}

func placeOf(id int, ticks float64) point { return point{float64(id%50) * ticks, float64(id) - ticks} }

// caveOf has the things with those IDs, each in a place that its ID decides, and in any order.
func caveOf(ids []int, tick int, random *rand.Rand) *cave {
	c := &cave{byName: map[int]bat{}, set: map[*slime]bool{}, rooms: make([][]bat, 3)}
	for _, i := range random.Perm(len(ids)) {
		b := bat{id: ids[i], at: placeOf(ids[i], float64(tick)), score: 1000 * tick, name: "bat"}
		switch b.id % 7 {
		case 0:
			c.values = append(c.values, b)
		case 1:
			c.pointers = append(c.pointers, &slime{bat: b})
		case 2:
			c.mixed = append(c.mixed, b)
		case 3:
			c.mixed = append(c.mixed, &slime{bat: b})
		case 4:
			c.byName[b.id] = b
		case 5:
			c.set[&slime{bat: b}] = true
		default:
			c.rooms[b.id%3] = append(c.rooms[b.id%3], b)
		}
	}
	for _, s := range c.pointers {
		if c.boss = s; len(c.values) > 0 {
			s.prey = &c.values[random.IntN(len(c.values))]
		}
	}
	return c
}

func (c *cave) all() []bat {
	all := slices.Concat(append(c.rooms, c.values)...)
	for _, s := range c.pointers {
		all = append(all, s.bat)
	}
	for _, held := range c.mixed {
		if s, isSlime := held.(*slime); isSlime {
			held = s.bat
		}
		b, _ := held.(bat)
		all = append(all, b)
	}
	for _, b := range c.byName {
		all = append(all, b)
	}
	for s := range c.set {
		all = append(all, s.bat)
	}
	slices.SortFunc(all, func(a, b bat) int { return a.id - b.id })
	return all
}

func TestEachThingGlidesFromItsOwnPlaceWhereverItIsKept(t *testing.T) {
	for seed := range uint64(20) {
		random, alive := rand.New(rand.NewPCG(seed, 0)), [][]int{}
		var worlds []*cave
		var originals [][]bat
		for tick := range 12 {
			alive = append(alive, random.Perm(90)[:70])
			worlds = append(worlds, caveOf(alive[tick], tick, random))
			originals = append(originals, worlds[tick].all())
		}
		f, style := newFilm(t, worlds), picture.Style[cave]{Plan: planOf[cave](t)}
		for ticks := 0.25; ticks <= 11; ticks += 0.25 {
			drawn, at := f.at(ticks), picture.PositionAt(ticks)
			want := worlds[at.Tick].all()
			for i := range want {
				if slices.Contains(alive[at.Tick-1], want[i].id) {
					want[i].at = placeOf(want[i].id, ticks)
				}
			}
			if got := drawn.all(); !slices.Equal(got, want) {
				t.Fatalf("seed %d, at %v: drawn\n%v, want\n%v", seed, ticks, got, want)
			}
			if got := style.Between(picture.Between(worlds[at.Tick-1], worlds[at.Tick], at.Fraction)).all(); !slices.Equal(got, want) {
				t.Fatalf("seed %d, at %v: seen\n%v, want\n%v", seed, ticks, got, want)
			}
			if !slices.Contains(drawn.pointers, drawn.boss) {
				t.Fatal("the boss is no longer one of the slimes")
			}
		}
		for tick, w := range worlds {
			if !slices.Equal(w.all(), originals[tick]) {
				t.Fatalf("seed %d: drawing has changed tick %d", seed, tick)
			}
		}
	}
}

func TestEachKindOfNumberBlends(t *testing.T) {
	type numbers struct {
		whole   int16      `netplay:"glide"`
		small   uint8      `netplay:"glide"`
		radians float32    `netplay:"angle"`
		degrees int        `netplay:"angle=360"`
		byte    int8       `netplay:"angle=256"`
		pair    [2]float32 `netplay:"glide"`
		rope    []point    `netplay:"glide"`
		broken  float64    `netplay:"glide"`
		plain   float64
	}
	from := numbers{-100, 200, 3, 350, 120, [2]float32{0, 8}, []point{{0, 0}}, math.Inf(1), 0}
	to := numbers{101, 0, -3, 30, -104, [2]float32{8, 0}, []point{{4, 8}, {9, 9}}, 7, 1}
	style := picture.Style[numbers]{Plan: planOf[numbers](t)}
	for factor, want := range map[float64]numbers{
		0.25: {-50, 150, 3 + (2*math.Pi-6)/4 - 2*math.Pi, 0, -128, [2]float32{2, 6}, []point{{1, 2}, {9, 9}}, 7, 1},
		1.5:  {202, 0, -3 + (2*math.Pi-6)/2, 50, -88, [2]float32{12, -4}, []point{{6, 12}, {9, 9}}, 7, 1},
	} {
		if got := *style.Between(picture.Between(&from, &to, factor)); !reflect.DeepEqual(got, want) {
			t.Errorf("at %v: %v, want %v", factor, got, want)
		}
	}
}

func TestAThingWithNoIDIsKnownByItsPlaceAndNotByWhoAimsAtIt(t *testing.T) {
	type target struct {
		x float64 `netplay:"glide"`
	}
	type field struct {
		aim, row *target
		targets  []target `netplay:"place"`
	}
	table := []target{{1000}, {2000}}
	from, to := &field{row: &table[0], targets: []target{{0}, {50}}}, &field{row: &table[1], targets: []target{{2}, {52}}}
	from.aim, to.aim = &from.targets[0], &to.targets[1]
	if got := newFilm(t, []*field{from, to}, table).at(0.5); got.targets[0].x != 1 || got.aim.x != 51 || got.row != &table[1] || table[1].x != 2000 {
		t.Errorf("drawn %v, aiming at %v, with the shared table %v", got.targets, *got.aim, table)
	}
}

// flight has two bats that fly 1 a tick. Each is off by some distance from a tick on.
func flight(from int, first, second float64) (worlds []*cave) {
	for tick := range 100 {
		w := &cave{values: []bat{{id: 1, at: point{float64(tick), 0}}, {id: 2, at: point{float64(tick), 0}}}}
		if worlds = append(worlds, w); tick >= from {
			w.values[0].at.x += first
			w.values[1].at.x += second
		}
	}
	return worlds
}

func TestEachThingsErrorClosesSteadilyWhateverHappensToAnother(t *testing.T) {
	f := newFilm(t, flight(0, 0, 0))
	f.at(10)
	for frame := 1.0; frame < 40; frame++ {
		f.worlds = flight(0, 50, 30*math.Mod(frame, 2)) // new worlds in each frame
		ticks := 10 + frame/2
		if got, want := f.at(ticks).values[0].at.x, ticks+50*min(frame/25, 1); math.Abs(got-want) > 1e-9 {
			t.Fatalf("frame %v: at %v, want %v", frame, got, want)
		}
	}
}

func TestATeleportIsShownAtOnceAndMovesNoOtherThing(t *testing.T) {
	for name, from := range map[string]int{"as a correction": 0, "on the path": 11} {
		f := newFilm(t, flight(0, 0, 0))
		f.at(10)
		f.worlds = flight(from, 500, 0)
		if got := f.at(10.5).values; got[0].at.x < 510.5 || got[1].at.x != 10.5 {
			t.Errorf("%s: drawn %v", name, got)
		}
	}
}

func TestAnIDCountsInASliceThatGlidesAndTheWorldsOwnCutsAll(t *testing.T) {
	type spark struct {
		id string `netplay:"id"`
		x  float64
	}
	type stage struct {
		level  int     `netplay:"id"`
		sparks []spark `netplay:"glide"`
		hero   *bat
	}
	style := picture.Style[stage]{Plan: planOf[stage](t)}
	from, to := stage{1, []spark{{"a", 0}, {"b", 10}}, &bat{}}, stage{1, []spark{{"b", 20}}, &bat{at: point{8, 0}}}
	if got := style.Between(picture.Between(&from, &to, 0.5)); got.sparks[0].x != 15 || got.hero.at.x != 4 {
		t.Errorf("in one level: %v and %v", got.sparks, *got.hero)
	}
	to.level++
	if got := style.Between(picture.Between(&from, &to, 0.5)); got.sparks[0].x != 20 || got.hero.at.x != 8 {
		t.Errorf("into the next: %v and %v", got.sparks, *got.hero)
	}
}
