package main

import (
	"math"
	"sort"
	"time"

	"github.com/ebitempo/ebitempo/netclock/cmd/bench"

	"github.com/ebitempo/ebitempo/netclock"
)

// A stopwatch tells the true time since a match was set up. All logs use it.
type stopwatch struct{ start time.Time }

func (s stopwatch) now() time.Duration { return time.Since(s.start) }

// A hostLog is what really happened.
type hostLog struct {
	stopwatch
	ticks []hostTick // by tick
}

type hostTick struct {
	at    time.Duration
	ships [players]shipState
}

func (l *hostLog) noteTick(tick netclock.Tick, ships [players]shipState) {
	for len(l.ticks) <= int(tick) {
		l.ticks = append(l.ticks, hostTick{l.now(), ships})
	}
}

func (l *hostLog) ship(player, tick int) shipState { return l.ticks[tick].ships[player] }

// blend returns a property of the ticks, at an instant between two of them.
func (l *hostLog) blend(instant float64, property func(hostTick) float64) float64 {
	tick, fraction := math.Modf(instant)
	return lerp(property(l.ticks[int(tick)]), property(l.ticks[int(tick)+1]), fraction)
}

// path returns where a ship truly was at an instant, had it never respawned.
func (l *hostLog) path(player int, instant float64) float64 {
	return l.blend(instant, func(t hostTick) float64 { return t.ships[player].x - t.ships[player].spawn })
}

// behind returns how long before a time the host was at an instant, in milliseconds.
func (l *hostLog) behind(at time.Duration, instant float64) float64 {
	return l.blend(instant, func(t hostTick) float64 { return bench.Millis(at - t.at) })
}

// A clientLog is what one client read, heard and drew.
type clientLog struct {
	stopwatch
	readings   []reading // by serial, less 1
	steers     []int8    // as predicted, by tick
	deliveries []delivery
	draws      []drawing
	isLost     bool // by the end
}

type reading struct {
	at    time.Duration
	steer int8
}

// A delivery is a snapshot that reached the client, and was later handed to the game in an Update.
type delivery struct {
	tick            int
	newest          int // of all so far
	arrived, handed time.Duration
}

type drawing struct {
	at time.Duration
	picture
}

func ownSprite(d drawing) sprite   { return d.own }
func otherSprite(d drawing) sprite { return d.other }

// noteReading takes the keys as they were read for a new tick, and returns the input's serial.
func (l *clientLog) noteReading(steer int8) uint32 {
	l.readings = append(l.readings, reading{l.now(), steer})
	return uint32(len(l.readings))
}

// noteStep takes the steering that a full tick was predicted with.
func (l *clientLog) noteStep(tick netclock.Tick, steer int8) {
	for len(l.steers) <= int(tick) {
		l.steers = append(l.steers, 0)
	}
	l.steers[tick] = steer
}

func (l *clientLog) noteDelivery(tick int, arrived time.Duration) {
	newest := tick
	if n := len(l.deliveries); n > 0 {
		newest = max(tick, l.deliveries[n-1].newest)
	}
	l.deliveries = append(l.deliveries, delivery{tick, newest, arrived, l.now()})
}

// deliveredBy returns the snapshots that the game had been handed by a time.
func (l *clientLog) deliveredBy(at time.Duration) []delivery {
	n := sort.Search(len(l.deliveries), func(i int) bool { return l.deliveries[i].handed > at })
	return l.deliveries[:n]
}

// newestBy returns the tick of the newest of them, or 0.
func (l *clientLog) newestBy(at time.Duration) int {
	delivered := l.deliveredBy(at)
	if len(delivered) == 0 {
		return 0
	}
	return delivered[len(delivered)-1].newest
}

// firstNews returns the first snapshot of a tick or of a later one.
func (l *clientLog) firstNews(tick int) (delivery, bool) {
	i := sort.Search(len(l.deliveries), func(i int) bool { return l.deliveries[i].newest >= tick })
	if i == len(l.deliveries) {
		return delivery{}, false
	}
	return l.deliveries[i], true
}

// firstDraw returns the index of the first Draw at or after a time.
func (l *clientLog) firstDraw(at time.Duration) int {
	return sort.Search(len(l.draws), func(i int) bool { return l.draws[i].at >= at })
}
