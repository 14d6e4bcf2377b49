package netsim

import (
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

// maxInFlight is how many packets one direction holds; more are lost.
const maxInFlight = 1 << 14

type packet struct {
	due     time.Time
	deliver func()
}

// A lane is one direction of a Path. It has a goroutine only while it is delivering.
type lane struct {
	delivering sync.Mutex // keeps deliveries in order

	mu       sync.Mutex
	rules    Direction
	random   *rand.Rand
	cutUntil time.Time
	inFlight []packet // by due time
	timer    *time.Timer
}

func (l *lane) set(rules Direction) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.rules = rules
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
	now, d := time.Now(), &l.rules
	if now.Before(l.cutUntil) || (d.MTU > 0 && size > d.MTU) || len(l.inFlight) >= maxInFlight || l.chance(d.Loss) {
		return false
	}
	l.schedule(packet{now.Add(l.delay()), deliver})
	if l.chance(d.Duplicate) {
		l.schedule(packet{now.Add(l.delay()), deliver})
	}
	return true
}

func (l *lane) chance(share float64) bool { return share > 0 && l.random.Float64() < share }

func (l *lane) delay() time.Duration {
	return l.rules.Delay + time.Duration(l.random.ExpFloat64()*float64(l.rules.Jitter))
}

// typicalDelay is for a sender that has to guess when to try again.
func (l *lane) typicalDelay() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.rules.Delay + l.rules.Jitter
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
