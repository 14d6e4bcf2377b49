package plan

import "math/rand/v2"

// The worlds of the benchmark, as users write them. Their fields are exported, so that CBOR can take them too.

type (
	thing struct {
		ID           uint64
		X, Y, VX, VY float32
		HP           int
	}
	cube struct {
		ID        uint64
		At, Speed struct{ X, Y, Z float32 }
		Turn      [4]float32
		IsAtRest  bool
	}
	pilot struct {
		Player uint32
		X, Y   float32
		Score  int
	}
	thingsWorld struct {
		Pilots []pilot
		Things []thing
	}
	cubesWorld struct {
		Pilots []pilot
		Cubes  []cube
	}
	tilesWorld struct {
		Pilots []pilot
		Tiles  [][]int
		Movers []thing
	}
	mapWorld struct {
		Pilots []pilot
		Things map[uint64]thing
	}
	pointersWorld struct {
		Pilots []pilot
		Things []*thing
	}
)

func many[T any](count int, one func() T) []T {
	all := make([]T, count)
	for i := range all {
		all[i] = one()
	}
	return all
}

type worlds struct {
	arena, bullets thingsWorld
	cubes          cubesWorld
	tiles          tilesWorld
	inMap          mapWorld
	pointers       pointersWorld
}

func newWorlds() (w worlds) {
	r := rand.New(rand.NewPCG(1, 1))
	newThing := func() thing {
		return thing{r.Uint64(), r.Float32(), r.Float32(), r.Float32(), r.Float32(), r.IntN(100)}
	}
	pilots := many(8, func() pilot { return pilot{r.Uint32N(9), r.Float32(), r.Float32(), r.IntN(1000)} })
	w.arena, w.bullets = thingsWorld{pilots, many(120, newThing)}, thingsWorld{pilots, many(1000, newThing)}
	w.cubes = cubesWorld{pilots, many(900, func() (c cube) {
		c.ID, c.At.X, c.At.Z, c.Turn, c.IsAtRest = r.Uint64(), r.Float32(), r.Float32(), [4]float32{r.Float32(), 0, 0, 1}, r.IntN(5) > 0
		return c
	})}
	w.tiles = tilesWorld{pilots, many(200, func() []int { return many(200, func() int { return r.IntN(8) }) }), many(50, newThing)}
	w.inMap = mapWorld{pilots, map[uint64]thing{}}
	for _, t := range many(300, newThing) {
		w.inMap.Things[t.ID] = t
	}
	w.pointers = pointersWorld{pilots, many(1000, func() *thing { return new(newThing()) })}
	return w
}
