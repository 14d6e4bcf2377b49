package main

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ebitempo/ebitempo/netclock/netplay"
)

// Five games as users write them: plain structs of float32, a light Step, and either a Blend by Pair and Glide, or tags.

const (
	fieldSide   = 2400
	sightRadius = fieldSide / 3
	pilotSpeed  = 5.3
	leap        = 200
)

type (
	pad   struct{ X, Y int8 }
	pilot = struct {
		Player netplay.PlayerID
		X, Y   float32
		Score  int
	}
	mover = struct {
		ID           netplay.ID
		X, Y, VX, VY float32
		HP           int
	}
	cube = struct {
		ID                  netplay.ID
		X, Y, Z, VX, VY, VZ float32
		QX, QY, QZ, QW      float32
	}
	// A field is any of the worlds. Each uses some of its parts.
	field struct {
		Pilots []pilot
		Movers []mover
		Cubes  []cube
		Tiles  [][]int
		ByID   map[netplay.ID]mover
	}
)

// A taggedField is a field with tags. Its things' types have no names, so that Go converts between the two.
type (
	taggedField struct {
		Pilots []struct {
			Player netplay.PlayerID `netplay:"id"`
			X, Y   float32          `netplay:"glide,teleport=200"`
			Score  int
		}
		Movers []taggedMover
		Cubes  []struct {
			ID             netplay.ID `netplay:"id"`
			X, Y, Z        float32    `netplay:"glide,teleport=200"`
			VX, VY, VZ     float32
			QX, QY, QZ, QW float32
		}
		Tiles [][]int
		ByID  map[netplay.ID]taggedMover
	}
	taggedMover = struct {
		ID     netplay.ID `netplay:"id"`
		X, Y   float32    `netplay:"glide,teleport=200"`
		VX, VY float32
		HP     int
	}
)

// A worldKind makes and moves one of the five. Its scale multiplies the things.
type worldKind struct {
	name  string
	start func(r *rand.Rand, scale int) field
	step  func(w *field, t netplay.Turn[pad])
}

var fiveWorlds = []worldKind{
	{"arena", func(r *rand.Rand, scale int) field { return field{Movers: newMovers(r, 120*scale, 5)} }, stepMovers},
	{"bullets", func(r *rand.Rand, scale int) field { return field{Movers: newMovers(r, 1000*scale, 1)} }, stepBullets},
	{"cubes", newCubes, stepCubes},
	{"tiles", newTiles, stepMovers},
	{"map", newByID, stepByID},
}

func (k worldKind) rules(scale int) netplay.Rules[field, pad] {
	return netplay.Rules[field, pad]{
		Name:  k.name,
		Start: func() field { return k.start(rand.New(rand.NewPCG(1, 1)), scale) },
		Step:  func(w *field, t netplay.Turn[pad]) { stepPilots(w, t); k.step(w, t) },
		Blend: blendFields,
	}
}

func newMover(r *rand.Rand, id netplay.ID, moves bool) mover {
	m := mover{ID: id, X: fieldSide * r.Float32(), Y: fieldSide * r.Float32(), HP: 1 + r.IntN(100)}
	if moves {
		steer(&m, r)
	}
	return m
}

func steer(m *mover, r *rand.Rand) { m.VX, m.VY = 12*r.Float32()-6, 12*r.Float32()-6 }

// newMovers returns things of which one in every so many moves.
func newMovers(r *rand.Rand, count, every int) (all []mover) {
	for i := range count {
		all = append(all, newMover(r, netplay.ID(r.Uint64()), i%every == 0))
	}
	return all
}

func newCubes(r *rand.Rand, scale int) (w field) {
	for range 900 * scale {
		w.Cubes = append(w.Cubes, cube{ID: netplay.ID(r.Uint64()), X: fieldSide * r.Float32(), Y: fieldSide * r.Float32(), QW: 1})
	}
	return w
}

func newTiles(r *rand.Rand, scale int) field {
	w := field{Movers: newMovers(r, 50*scale, 1), Tiles: make([][]int, 200*scale)}
	for y := range w.Tiles {
		for range 200 {
			w.Tiles[y] = append(w.Tiles[y], r.IntN(8))
		}
	}
	return w
}

func newByID(r *rand.Rand, scale int) field {
	w := field{ByID: map[netplay.ID]mover{}}
	for _, m := range newMovers(r, 300*scale, 5) {
		w.ByID[m.ID] = m
	}
	return w
}

func stepPilots(w *field, t netplay.Turn[pad]) {
	w.Pilots = slices.DeleteFunc(w.Pilots, func(p pilot) bool { return slices.Contains(t.Left, p.Player) })
	for _, id := range t.Joined {
		w.Pilots = append(w.Pilots, pilot{Player: id, X: fieldSide * t.Rand.Float32(), Y: fieldSide * t.Rand.Float32()})
	}
	for i := range w.Pilots {
		p := &w.Pilots[i]
		player, _ := t.Player(p.Player)
		p.X = min(max(p.X+pilotSpeed*float32(player.Input.X), 1), fieldSide)
		p.Y = min(max(p.Y+pilotSpeed*float32(player.Input.Y), 1), fieldSide)
	}
}

// roam turns a thing that moves every two seconds, and at the walls.
func roam(m *mover, t netplay.Turn[pad]) {
	if m.VX == 0 {
		return
	}
	if turn := uint64(m.ID) + uint64(t.Tick); turn%60 == 0 {
		m.VX, m.VY = -m.VY, m.VX
	}
	m.X, m.Y = m.X+m.VX, m.Y+m.VY
	if (m.X < 0 && m.VX < 0) || (m.X > fieldSide && m.VX > 0) {
		m.VX = -m.VX
	}
	if (m.Y < 0 && m.VY < 0) || (m.Y > fieldSide && m.VY > 0) {
		m.VY = -m.VY
	}
}

func stepMovers(w *field, t netplay.Turn[pad]) {
	for i := range w.Movers {
		roam(&w.Movers[i], t)
	}
}

func stepByID(w *field, t netplay.Turn[pad]) {
	for id, m := range w.ByID {
		if m.VX != 0 {
			roam(&m, t)
			w.ByID[id] = m
		}
	}
}

// stepBullets replaces 11 in 1,000, from all over the slice.
func stepBullets(w *field, t netplay.Turn[pad]) {
	count := len(w.Movers)
	w.Movers = slices.DeleteFunc(w.Movers, func(m mover) bool { return (uint64(m.ID)+uint64(t.Tick))%91 == 0 })
	for i := range w.Movers {
		m := &w.Movers[i]
		m.X, m.Y = m.X+m.VX, m.Y+m.VY
	}
	for len(w.Movers) < count {
		w.Movers = append(w.Movers, newMover(t.Rand, t.NewID(netplay.Nobody), true))
	}
}

// stepCubes throws up those that a pilot comes near. They bounce and tumble until they rest.
func stepCubes(w *field, t netplay.Turn[pad]) {
	const reach, gravity = 110, 0.4
	for i := range w.Cubes {
		c := &w.Cubes[i]
		if c.VX != 0 {
			tumble(c, gravity)
			continue
		}
		if p := &w.Pilots; len(*p) > 0 {
			hitter := &(*p)[(i+int(t.Tick))%len(*p)]
			if dx, dy := c.X-hitter.X, c.Y-hitter.Y; dx*dx+dy*dy < reach*reach {
				c.VX, c.VY, c.VZ = dx/64+0.01, dy/64, 8
				hitter.Score++
			}
		}
	}
}

func tumble(c *cube, gravity float32) {
	c.X, c.Y, c.Z, c.VZ = c.X+c.VX, c.Y+c.VY, c.Z+c.VZ, c.VZ-gravity
	sx, sy := -c.VY/20, c.VX/20
	x, y, z, w := c.QX+sx*c.QW+sy*c.QZ, c.QY+sy*c.QW-sx*c.QZ, c.QZ+sx*c.QY-sy*c.QX, c.QW-sx*c.QX-sy*c.QY
	length := float32(math.Sqrt(float64(x*x + y*y + z*z + w*w)))
	c.QX, c.QY, c.QZ, c.QW = x/length, y/length, z/length, w/length
	if c.Z < 0 {
		c.Z, c.VX, c.VY, c.VZ = 0, c.VX*0.7, c.VY*0.7, -c.VZ*0.6
	}
	if c.Z == 0 && c.VZ < 1 {
		c.VX, c.VY, c.VZ = 0, 0, 0
	}
}

func blendFields(from, to field, factor float64) field {
	glide := func(from, to mover) mover {
		to.X, to.Y = netplay.Glide(from.X, from.Y, to.X, to.Y, factor, leap)
		return to
	}
	to.Pilots = netplay.Pair(from.Pilots, to.Pilots, func(p pilot) netplay.PlayerID { return p.Player }, func(from, to pilot) pilot {
		to.X, to.Y = netplay.Glide(from.X, from.Y, to.X, to.Y, factor, leap)
		return to
	})
	to.Movers = netplay.Pair(from.Movers, to.Movers, func(m mover) netplay.ID { return m.ID }, glide)
	to.Cubes = netplay.Pair(from.Cubes, to.Cubes, func(c cube) netplay.ID { return c.ID }, func(from, to cube) cube {
		to.X, to.Y = netplay.Glide(from.X, from.Y, to.X, to.Y, factor, leap)
		to.Z = netplay.Lerp(from.Z, to.Z, factor)
		return to
	})
	to.ByID = maps.Clone(to.ByID)
	for id, m := range to.ByID {
		if was, stays := from.ByID[id]; stays && was != m {
			to.ByID[id] = glide(was, m)
		}
	}
	return to
}

// hideFarThings keeps the pilots and the level.
func hideFarThings(w *field, from netplay.PlayerID) {
	var eye pilot
	if i := slices.IndexFunc(w.Pilots, func(p pilot) bool { return p.Player == from }); i >= 0 {
		eye = w.Pilots[i]
	}
	isFar := func(x, y float32) bool { return (x-eye.X)*(x-eye.X)+(y-eye.Y)*(y-eye.Y) > sightRadius*sightRadius }
	w.Movers = slices.DeleteFunc(w.Movers, func(m mover) bool { return isFar(m.X, m.Y) })
	w.Cubes = slices.DeleteFunc(w.Cubes, func(c cube) bool { return isFar(c.X, c.Y) })
	maps.DeleteFunc(w.ByID, func(_ netplay.ID, m mover) bool { return isFar(m.X, m.Y) })
}

// withOtherBits returns rules whose Step is off in a last bit, in every tick.
func withOtherBits(rules netplay.Rules[field, pad]) netplay.Rules[field, pad] {
	step := rules.Step
	rules.Step = func(w *field, t netplay.Turn[pad]) {
		if step(w, t); len(w.Pilots) > 0 {
			w.Pilots[0].X = math.Nextafter32(w.Pilots[0].X, 0)
		}
	}
	return rules
}

// wander returns a player who turns once in every so many ticks, on average.
func wander(seed uint64, every int) func() pad {
	random := rand.New(rand.NewPCG(seed, 7))
	var p pad
	return func() pad {
		for last, turns := p, random.IntN(every) == 0; turns && p == last; {
			p = pad{int8(random.IntN(3) - 1), int8(random.IntN(3) - 1)}
		}
		return p
	}
}
