package estimator

import "time"

const (
	// The limits move apart by the margin each second, so that they still hold if the drift changes by that much.
	// The margin is marginCost over the noise, within this range, which keeps what it adds to the bound near 1 ms.
	minMargin, maxMargin, marginCost = 40e-6, 150e-6, 1e-7
	// coarsestStep is that of a Windows clock.
	coarsestStep = 16 * time.Millisecond
	// A coarse clock's steps beat against the pings, and can pass for a drift of one step in beatLength seconds.
	beatLength = 10
)

// limits are the earliest and the latest that the host's clock can be: no packet arrives before it is sent.
type limits struct {
	tightest     [2]point // loosened as they age
	margin       float64
	local, hosts grain
}

func (l *limits) add(s Sample, points [2]point, b *belief) {
	l.local.add(s.Sent)
	l.local.add(s.Received)
	l.local.last = s.Sent // in a burst, the next ping may have left before this pong came
	l.hosts.add(s.Host)
	now := points[down].t
	l.margin = 4*b.spread + min(max(marginCost/b.noise, minMargin), maxMargin) + l.coarseness()/beatLength
	for d, p := range points {
		slope := delaySign[d]*b.drift + l.margin
		l.tightest[d] = point{now, min(l.tightest[d].at(now, slope), p.at(now, slope))}
	}
}

func (l *limits) coarseness() float64 { return (l.local.step() + l.hosts.step()).Seconds() }

// offsets allows for clocks that move in steps, whose stamps are early by up to one. A step
// that is too short to repeat a reading still shows, if the limits cross.
func (l *limits) offsets(leastTrip float64) (earliest, latest float64) {
	earliest, latest = -l.tightest[down].y, l.tightest[up].y
	slack := l.coarseness()
	if earliest > latest {
		slack = max(slack, earliest-latest+leastTrip)
	}
	return earliest - slack, latest + slack
}

// A grain finds the step of a coarse clock, which gives two moments the same reading.
type grain struct {
	last, least      time.Duration
	started, repeats bool
}

func (g *grain) add(reading time.Duration) {
	switch change := (reading - g.last).Abs(); {
	case !g.started:
		g.started, g.least = true, coarsestStep
	case change == 0:
		g.repeats = true
	default:
		g.least = min(g.least, change)
	}
	g.last = reading
}

func (g *grain) step() time.Duration {
	if !g.repeats {
		return 0
	}
	return g.least
}
