package netsim

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// maxInFlight is how many packets one direction holds; more are lost.
const maxInFlight = 1 << 14

// maxHold is how long a reordered packet waits for another to overtake it.
const maxHold = 500 * time.Millisecond

type packet struct {
	due     time.Time
	deliver func()
	held    bool // until the next packet has passed
}

// A lane is one direction of a Path. It has a goroutine only while it is delivering.
type lane struct {
	delivering sync.Mutex // keeps deliveries in order

	mu       sync.Mutex
	model    model
	cutUntil time.Time
	inFlight []packet // by due time
	timer    *time.Timer
	load     Load

	onArrival atomic.Pointer[func()]
}

func (l *lane) set(rules Direction, replay replay) {
	l.mu.Lock()
	defer l.mu.Unlock()
	rules.Episodes = slices.Clone(rules.Episodes)
	l.model.Direction, l.model.replay, l.model.since = rules, replay, time.Now()
}

func (l *lane) cut(until time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cutUntil = until
}

// send calls deliver, on another goroutine, each time a packet of this size
// arrives. It reports whether that is at least once.
func (l *lane) send(size int, deliver func()) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	now, m := time.Now(), &l.model
	l.load.Packets++
	l.load.Bytes += int64(size)
	if now.Before(l.cutUntil) || len(l.inFlight) >= maxInFlight {
		return false
	}
	floor, ok := m.transit(now, size)
	if !ok {
		return false
	}
	p := packet{due: now.Add(floor + m.noise()), deliver: deliver}
	if last := len(l.inFlight) - 1; last >= 0 && l.inFlight[last].held {
		overtaken := packet{due: p.due, deliver: l.inFlight[last].deliver}
		l.inFlight = l.inFlight[:last]
		defer l.schedule(overtaken)
	} else if m.chance(m.Reorder) {
		p.due, p.held = p.due.Add(maxHold), true
	}
	l.schedule(p)
	if m.chance(m.Duplicate) {
		l.schedule(packet{due: now.Add(floor + m.noise()), deliver: deliver})
	}
	return true
}

func (l *lane) carried() Load {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.load
}

// typicalDelay is for a sender that has to guess when to try again.
func (l *lane) typicalDelay() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.model.Delay + l.model.Jitter
}

func (l *lane) schedule(p packet) {
	i := len(l.inFlight)
	for i > 0 && l.inFlight[i-1].due.After(p.due) {
		i--
	}
	l.inFlight = slices.Insert(l.inFlight, i, p)
	if l.timer == nil {
		l.timer = time.AfterFunc(time.Until(p.due), l.deliverDue)
	} else if i == 0 {
		l.timer.Reset(time.Until(p.due))
	}
}

func (l *lane) deliverDue() {
	l.delivering.Lock()
	defer l.delivering.Unlock()
	for deliver := l.nextDue(); deliver != nil; deliver = l.nextDue() {
		deliver()
		if call := l.onArrival.Load(); call != nil && *call != nil {
			(*call)()
		}
	}
}

func (l *lane) nextDue() (deliver func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.inFlight) == 0 {
		return nil
	}
	if wait := time.Until(l.inFlight[0].due); wait > 0 {
		l.timer.Reset(wait)
		return nil
	}
	deliver = l.inFlight[0].deliver
	l.inFlight[0], l.inFlight = packet{}, l.inFlight[1:]
	return deliver
}
