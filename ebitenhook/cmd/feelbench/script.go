package main

import (
	"math/rand/v2"
	"time"

	"github.com/ebitempo/ebitempo/ebitenhook"
)

const ms = time.Millisecond

// A key's value is the way that it steers.
type key int8

const (
	leftKey  key = -1
	shoveKey key = 0
	rightKey key = 1
)

// A stroke is one press of a key, and its release.
type stroke struct {
	key      key
	down, up time.Duration
	fromRest bool // the ship stood before it
}

// A script is what happens to one player in a match. The strokes of each key are in order.
type script struct {
	strokes  []stroke
	respawns []time.Duration
}

// source returns the keyboard's view of one key.
func (s script) source(k key, now func() time.Duration) ebitenhook.Source {
	var coming []stroke
	for _, stroke := range s.strokes {
		if stroke.key == k {
			coming = append(coming, stroke)
		}
	}
	var last stroke
	return func() (r ebitenhook.Reading) {
		for len(coming) > 0 && coming[0].down <= now() {
			last = coming[0]
			coming = coming[1:]
			r.Pressed = true
		}
		r.Held = now() < last.up
		return r
	}
}

// fly returns holds, taps and turns, with a rest before each.
func fly(random *rand.Rand, start, end time.Duration) []stroke {
	var strokes []stroke
	for at := start; at < end; {
		at += between(random, 300*ms, 600*ms)
		first := stroke{key: eitherWay(random), down: at, fromRest: true}
		switch random.IntN(3) {
		case 0: // a hold
			at += between(random, 500*ms, 2000*ms)
			first.up = at
			strokes = append(strokes, first)
		case 1: // a tap
			at += between(random, 20*ms, 120*ms)
			first.up = at
			strokes = append(strokes, first)
		default: // a turn
			first.up = at + between(random, 200*ms, 800*ms)
			at = first.up + between(random, 200*ms, 800*ms)
			strokes = append(strokes, first, stroke{key: -first.key, down: first.up, up: at})
		}
	}
	return strokes
}

// moments returns times that are 1 to 3 s apart.
func moments(random *rand.Rand, start, end time.Duration) []time.Duration {
	var times []time.Duration
	for at := start + between(random, 0, time.Second); at < end; at += between(random, time.Second, 3*time.Second) {
		times = append(times, at)
	}
	return times
}

func between(random *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(random.Int64N(int64(most-least)))
}

func eitherWay(random *rand.Rand) key { return key(2*random.IntN(2) - 1) }
