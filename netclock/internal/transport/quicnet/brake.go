package quicnet

import "time"

const (
	// A round is judged by the least of its round trips, which jitter seldom raises if they are this many and span this long.
	roundSamples, roundSpan = 4, 30 * time.Millisecond
	// A queue in the network is let be up to toleratedQueue, beyond the jitter and one packet's time on the link.
	toleratedQueue = 10 * time.Millisecond
	// A cut aims at drainShare of what the link holds, so that its queue empties and some pings find it so.
	// It keeps at least keptShare of the bytes in flight, since the queue may not be ours.
	drainShare, keptShare = 0.95, 0.7
	// leastLimit is two packets, because one alone is acknowledged late.
	leastLimit = 2 * packetSize
	// The nth calm round in a row raises the limit by n parts in growthParts: gently at first, and soon without bound.
	growthParts = 96
	// Delay that a cut does not lower is put down to others for foreignTime, and then tested again.
	// While the tests agree, that time doubles.
	foreignTime, mostForeignTime = 5 * time.Second, time.Minute
)

// A brake limits the bytes in flight while they are queueing in the network. quic-go slows down only for a loss,
// so on a slow link it keeps the router's queue full, and there nothing can drop a stale message.
type brake struct {
	limit int // bytes; 0 for none
	round round

	calmRounds              int
	tripAtCut               time.Duration // 0 unless the last round ended in a cut
	foreign                 time.Duration // of the round trip: a longer route, or a queue of others' packets
	foreignUntil            time.Time
	lastExcused, excusedFor time.Duration
}

// A round lasts until the packets that were sent after the last decision have been heard of.
type round struct {
	start, firstSample time.Time
	bytes, samples     int
	leastTrip          time.Duration
}

// An ack is what an acknowledgement says of the link.
type ack struct {
	bytes                   int // no longer in flight
	window                  int // quic-go's own limit
	trip, leastTrip, jitter time.Duration
}

func (b *brake) take(now time.Time, a ack) {
	if b.round.start.IsZero() {
		b.round.start = now
	}
	if b.round.add(now, a) {
		b.decide(now, a)
		b.round = round{start: now}
	}
}

func (r *round) add(now time.Time, a ack) (isOver bool) {
	r.bytes += a.bytes
	if now.Sub(r.start) < a.trip {
		return false
	}
	if r.samples == 0 {
		r.firstSample, r.leastTrip = now, a.trip
	}
	r.samples++
	r.leastTrip = min(r.leastTrip, a.trip)
	return r.samples >= roundSamples && now.Sub(r.firstSample) >= roundSpan
}

func (b *brake) decide(now time.Time, a ack) {
	trip := b.round.leastTrip
	b.foreign = max(min(b.foreign, trip-a.leastTrip), 0)
	rate := float64(b.round.bytes) / now.Sub(b.round.start).Seconds()
	// A sender that the window does not hold back keeps no steady queue: its own would grow or drain.
	fillsWindow := rate*trip.Seconds() > keptShare*float64(b.within(a.window))
	if fillsWindow && now.After(b.foreignUntil) {
		b.foreign = 0
	}
	floor := a.leastTrip + b.foreign
	queue := trip - floor
	queuedBytes := rate * (queue - toleratedQueue - a.jitter).Seconds()
	switch {
	case queuedBytes <= packetSize:
		b.ease(a.window)
	case b.tripAtCut > 0 && b.tripAtCut-trip < queue/4: // the cut did not help
		b.excuse(now, trip-a.leastTrip)
		b.limit = int(float64(b.limit) / keptShare)
		b.tripAtCut = 0
	default:
		b.limit = max(int(rate*max(drainShare*floor.Seconds(), keptShare*trip.Seconds())), leastLimit)
		b.tripAtCut, b.calmRounds = trip, 0
	}
}

// excuse takes this much of the round trip to be none of our doing.
func (b *brake) excuse(now time.Time, delay time.Duration) {
	if (delay - b.lastExcused).Abs() < delay/8 {
		b.excusedFor = min(2*b.excusedFor, mostForeignTime)
	} else {
		b.excusedFor = foreignTime
	}
	b.foreign, b.lastExcused = delay, delay
	b.foreignUntil = now.Add(b.excusedFor)
}

func (b *brake) ease(window int) {
	b.tripAtCut = 0
	if b.limit == 0 {
		return
	}
	b.calmRounds++
	b.limit += b.limit / growthParts * b.calmRounds
	if b.limit > window {
		b.limit = 0
	}
}

// within returns quic-go's window, or the limit if that is less.
func (b *brake) within(window int) int {
	if b.limit == 0 {
		return window
	}
	return min(window, b.limit)
}
