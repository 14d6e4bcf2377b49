package main

import (
	"runtime"
	"runtime/debug"
	"slices"
	"testing/synctest"
	"time"
)

// An allocationScore counts what one client's Draws took from the heap.
type allocationScore struct {
	duty              duty
	Contender, Screen string
	Draws, Objects    uint64
}

// A countedGame counts the allocations of its Draws after the warm-up.
type countedGame struct {
	game
	log           *clientLog
	score         *allocationScore
	before, after runtime.MemStats
}

func (g *countedGame) draw() picture {
	if g.log.now() < warmUp {
		return g.game.draw()
	}
	synctest.Wait() // the count is of the whole process, so all else must be idle
	runtime.ReadMemStats(&g.before)
	p := g.game.draw()
	runtime.ReadMemStats(&g.after)
	g.score.Draws++
	g.score.Objects += g.after.Mallocs - g.before.Mallocs
	return p
}

// countAllocations has each contender play alone, with corrections and gaps, on the first screen of each TPS.
func (b bench) countAllocations(s selection) ([]allocationScore, error) {
	// The runtime allocates too, when it collects or starts a thread.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var scores []allocationScore
	for _, tps := range everyTPS {
		i := slices.IndexFunc(s.screens, func(s screen) bool { return s.tps == tps })
		if i < 0 {
			continue
		}
		for _, c := range s.contenders {
			score := allocationScore{duty: c.duty, Contender: c.name, Screen: s.screens[i].String()}
			alone := setup{shoves, s.screens[i], namedLink("mobile"), counted(c, &score), 5 * time.Second, overQUIC}
			var err error
			runtime.GC()
			withTPS(tps, func() { _, err = play(b.t, alone, s.seed) })
			if err != nil {
				return nil, err
			}
			scores = append(scores, score)
		}
	}
	return scores, nil
}

// counted returns a contender whose first player's Draws are counted.
func counted(c contender, score *allocationScore) contender {
	newGame := c.newGame
	c.newGame = func(s seat) (game, error) {
		g, err := newGame(s)
		if err != nil || s.player != 0 {
			return g, err
		}
		return &countedGame{game: g, log: s.log, score: score}, nil
	}
	return c
}
