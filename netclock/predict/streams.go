package predict

import (
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

const (
	// A feed's interval is the least of its last gaps, once it has had minGaps.
	minGaps = 4
	// A gap of more than restIntervals may be a rest, in which the host had nothing to say.
	restIntervals = 4
	// A stream with a longer interval than slowInterval is waited for only if there is no faster one.
	slowInterval = 250 * time.Millisecond
	// A stream is no longer waited for once it is streamMemory behind the others.
	streamMemory = 5 * time.Second
	// The longest gap is remembered for one to two times gapMemory samples.
	gapMemory = 128
)

// A feed is the ticks that one Snapshots has been given.
type feed struct {
	newest  netclock.Tick
	started bool
	gaps    [8]netclock.Tick
	count   int
}

// An arrival is a snapshot that is newer than any in its feed.
type arrival struct {
	tick, gap, interval netclock.Tick
	smooth              bool // its buffer bridges gaps
}

// add returns false for an older tick, and until the interval is known.
func (f *feed) add(tick netclock.Tick) (a arrival, ok bool) {
	a = arrival{tick: tick, gap: tick - f.newest}
	if f.started && a.gap <= 0 {
		return a, false
	}
	first := !f.started
	f.newest, f.started = tick, true
	if first {
		return a, false
	}
	f.gaps[f.count%len(f.gaps)] = a.gap
	f.count++
	a.interval = f.interval()
	return a, f.count >= minGaps
}

// interval is 0 before the first gap.
func (f *feed) interval() netclock.Tick {
	return slices.Min(f.gaps[:min(max(f.count, 1), len(f.gaps))])
}

// A stream is all the feeds of one interval. They share what is learnt, so that a feed costs little.
type stream struct {
	interval, newest netclock.Tick // an interval of 0 marks an unused stream
	smooth           bool
	// needs holds, for each arrival, the delay at which no frame before it would have starved.
	needs     gauge
	lastFrame int // in which it took a sample
	gaps      [2]netclock.Tick
	gapCount  int
	// It is established once it has been fed at minGaps different times, since a burst that is out of order has any gaps.
	feedings int
	fedAt    time.Duration
}

func (s *stream) takes(a arrival) bool { return s.interval == a.interval && s.smooth == a.smooth }

func (s *stream) noteGap(gap netclock.Tick) {
	slot := &s.gaps[s.gapCount/gapMemory%2]
	if s.gapCount%gapMemory == 0 {
		*slot = 0
	}
	*slot = max(*slot, gap)
	s.gapCount++
}

func (s *stream) longestGap() netclock.Tick { return max(s.interval, s.gaps[0], s.gaps[1]) }

// streams are those that a loop knows. A fifth replaces the stalest.
type streams struct {
	all     [4]stream
	awaited []*stream // those that the interpolated timeline waits for
}

func (s *streams) note(now time.Duration, a arrival, rate netclock.Rate) *stream {
	found := &s.all[0]
	for i := range s.all {
		other := &s.all[i]
		if other.takes(a) {
			found = other
			break
		}
		if found.interval != 0 && (other.interval == 0 || other.newest < found.newest) {
			found = other
		}
	}
	if !found.takes(a) {
		found.needs.clear()
		*found = stream{interval: a.interval, smooth: a.smooth, needs: found.needs}
	}
	if now-found.fedAt > time.Millisecond {
		found.feedings++
		found.fedAt = now
	}
	found.newest = max(found.newest, a.tick)
	s.chooseAwaited(found.newest-rate.Ticks(streamMemory), max(rate.Ticks(slowInterval), 1))
	return found
}

func (s *streams) chooseAwaited(since, slow netclock.Tick) {
	s.awaited = s.awaited[:0]
	for i := range s.all {
		if candidate := &s.all[i]; candidate.interval != 0 && candidate.newest >= since {
			s.awaited = append(s.awaited, candidate)
		}
	}
	s.awaitLast(func(s *stream) bool { return s.feedings < minGaps })
	s.awaitLast(func(s *stream) bool { return s.interval > slow })
}

// awaitLast stops waiting for some streams, unless there are no others.
func (s *streams) awaitLast(matches func(*stream) bool) {
	if slices.ContainsFunc(s.awaited, func(s *stream) bool { return !matches(s) }) {
		s.awaited = slices.DeleteFunc(s.awaited, matches)
	}
}

// restart keeps what is known of the awaited streams, as if each had just been fed.
func (s *streams) restart(tick netclock.Tick) {
	for i := range s.all {
		if slices.Contains(s.awaited, &s.all[i]) {
			s.all[i].newest = tick
		} else {
			s.all[i].interval = 0
		}
	}
}

func (s *streams) forget() {
	s.awaited = s.awaited[:0]
	s.restart(0)
}

func (s *streams) longestGap() (gap netclock.Tick) {
	for _, stream := range s.awaited {
		gap = max(gap, stream.longestGap())
	}
	return gap
}

// starved reports whether a stream has nothing to draw, given how many ticks a smooth one is carried on at full speed.
func (s *streams) starved(at netclock.Position, carried netclock.Tick) bool {
	return slices.ContainsFunc(s.awaited, func(s *stream) bool { return s.newest < at.Tick && (!s.smooth || s.newest+carried < at.Tick) })
}
