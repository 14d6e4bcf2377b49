package main

import (
	"runtime"
	"runtime/debug"
	"slices"
	"testing/synctest"
	"time"

	"github.com/ebitempo/ebitempo/netclock/cmd/bench"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/ebitempo/ebitempo/netclock/netsim"
)

// A countedGame counts the allocations of each Draw after the warm-up.
type countedGame struct {
	game
	log           *clientLog
	counts        *bench.Series
	before, after runtime.MemStats
}

func (g *countedGame) draw() picture {
	if g.log.now() < warmUp || g.counts == nil {
		return g.game.draw()
	}
	synctest.Wait() // the count is of the whole process, so all else must be idle
	runtime.ReadMemStats(&g.before)
	p := g.game.draw()
	runtime.ReadMemStats(&g.after)
	g.counts.Add(float64(g.after.Mallocs - g.before.Mallocs))
	return p
}

// allocationsTable has each contender play alone, with corrections and gaps, on the first screen of each TPS.
func allocationsTable(r *bench.Run) {
	// The runtime allocates too, when it collects or starts a thread.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	r.Head("screen|game|Draws|that allocate")
	for _, screen := range slices.CompactFunc(bench.Pick(r, "screens", screens(), screen.String), func(a, b screen) bool { return a.tps == b.tps }) {
		for _, c := range pickContenders(r) {
			var counts [players]*bench.Series
			counts[0] = new(bench.Series)
			counted := c
			counted.newGame = func(s seat) game { return &countedGame{game: c.newGame(s), log: s.log, counts: counts[s.player]} }
			runtime.GC()
			ebiten.SetTPS(screen.tps)
			play(r.T, setup{shoves, screen, bench.Get(netsim.Named("mobile")), counted, 5 * time.Second, transports[0]}, r.Seed)
			if r.Row(screen.String()+"|"+c.name, "%d|%d", len(*counts[0]), counts[0].Over(0)); c.duty != noTargets {
				r.None("Draws that allocate", counts[0].Over(0))
			}
		}
	}
}
