package main

import (
	"math/rand/v2"
	"time"
)

// A scene is a kind of match. Both players act in it, and both screens are measured.
type scene struct {
	name  string
	links []string // nil for all
	write func(player int, random *rand.Rand, start, end time.Duration) script
}

var (
	flight   = scene{"flight", nil, writeFlight}
	shoves   = scene{"shoves", []string{"mobile"}, writeShoves}
	respawns = scene{"respawns", []string{"lan", "mobile"}, writeRespawns}
	lift     = scene{"lift", []string{"lan", "broadband", "wifi", "mobile", "far"}, writeFlight}
)

func writeFlight(_ int, random *rand.Rand, start, end time.Duration) script {
	return script{strokes: fly(random, start, end)}
}

func writeShoves(_ int, random *rand.Rand, start, end time.Duration) script {
	strokes := fly(random, start, end)
	for _, at := range moments(random, start, end) {
		strokes = append(strokes, stroke{key: shoveKey, down: at, up: at + 50*ms})
	}
	return script{strokes: strokes}
}

func writeRespawns(_ int, random *rand.Rand, start, end time.Duration) script {
	return script{strokes: fly(random, start, end), respawns: moments(random, start, end)}
}
