package main

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/ebitempo/ebitempo/netclock/cmd/bench"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

// A way is a direction in which a game sends.
type way string

const bothWays, downOnly, upOnly way = "both", "down", "up"

// An offer is a link, and what a game tries to send over it.
type offer struct {
	roundTrip       time.Duration
	loss, bandwidth float64 // in percent each way, and in KB/s or 0 for no limit
	rate            float64 // KB/s
	size            int     // of a message
	way             way
}

const offerHead = "link|game|"

func (o offer) String() string {
	link := fmt.Sprintf("%v %g%%", o.roundTrip, o.loss)
	if o.bandwidth > 0 {
		link += fmt.Sprintf(" %g KB/s", o.bandwidth)
	}
	return fmt.Sprintf("%s|%g KB/s %s in %d B", link, o.rate, o.way, o.size)
}

func (o offer) link() netsim.Profile {
	return netsim.Symmetric(netsim.Direction{Delay: o.roundTrip / 2, Loss: o.loss / 100, Bandwidth: int(8000 * o.bandwidth)})
}

// sender returns a function that sends a frame's messages of one way.
func (o offer) sender(of way, start time.Time, send func([]byte) error) func() {
	message, owed := make([]byte, o.size), 0.0
	return func() {
		if o.way == of || o.way == bothWays {
			owed += 1000 * o.rate * frameLength.Seconds()
		}
		for ; owed >= float64(o.size); owed -= float64(o.size) {
			_ = send(stamped(message, start)) // a failure counts as a lost message
		}
	}
}

func stamped(message []byte, start time.Time) []byte {
	binary.BigEndian.PutUint64(message, uint64(time.Since(start)))
	return message
}

// A delivery is the messages that arrived one way, after the warm-up.
type delivery struct {
	bytes float64
	late  bench.Series // ms beyond the one-way delay
}

// take notes a message that has just arrived.
func (d *delivery) take(message []byte, start time.Time, o offer) {
	if elapsed := time.Since(start); elapsed >= warmUp {
		d.bytes += float64(len(message))
		d.late.Add(bench.Millis(elapsed - time.Duration(binary.BigEndian.Uint64(message)) - o.roundTrip/2))
	}
}

// An outcome is what a match has measured after the warm-up.
type outcome struct {
	up, down, notes, levels delivery
	missing, clockErrors    bench.Series
}

// A trafficScore is what pooled outcomes amount to. Its lateness is that of the worse way, and its rates are in KB/s.
type trafficScore struct{ lateP50, lateP99, down, up, missing, clockError, noteP99, level float64 }

func scoreTraffic(outcomes []outcome, length time.Duration) (s trafficScore) {
	var up, down, notes, missing, clockErrors bench.Series
	toRate := 1 / length.Seconds() / float64(len(outcomes)) / 1000
	for _, o := range outcomes {
		up.Add(o.up.late...)
		down.Add(o.down.late...)
		notes.Add(o.notes.late...)
		missing.Add(o.missing...)
		clockErrors.Add(o.clockErrors...)
		s.down += o.down.bytes * toRate
		s.up += o.up.bytes * toRate
		s.level += o.levels.bytes * toRate
	}
	s.lateP50, s.lateP99 = max(up.Quantile(0.5), down.Quantile(0.5)), max(up.Quantile(0.99), down.Quantile(0.99))
	s.missing, s.clockError, s.noteP99 = missing.Mean(), clockErrors.Quantile(0.99), notes.Quantile(0.99)
	return s
}

const trafficHead = "late p50 ms|p99 ms|down KB/s|up KB/s|missing inputs %|clock p99 ms"

func (s trafficScore) String() string {
	return fmt.Sprintf("%.0f|%.0f|%.1f|%.1f|%.2f|%.3f", s.lateP50, s.lateP99, s.down, s.up, s.missing, s.clockError)
}
