package main

import (
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock/cmd/bench"
)

var traffic = bench.Command{
	Seeds: 2, Length: time.Minute, Lists: map[string]string{"rtt": "40,100,150,250"},
	Tables: []bench.Table{{Name: "messages", Measure: messagesTable}, {Name: "level", Measure: levelTable}, {Name: "tcp", Measure: tcpTable}},
}

const ms = time.Millisecond

var (
	// otherOffers are what the grid of messagesTable lacks: traffic one way, and links whose bandwidth is the limit.
	otherOffers = []offer{
		{150 * ms, 5, 0, 66, 1100, downOnly}, {150 * ms, 5, 0, 66, 1100, upOnly}, {250 * ms, 1, 0, 66, 1100, downOnly},
		{40 * ms, 0, 125, 200, 1100, downOnly}, {40 * ms, 0, 50, 66, 100, upOnly}, {100 * ms, 0, 125, 200, 1100, bothWays}, {150 * ms, 1, 50, 66, 1100, downOnly},
	}
	levelOffers = []offer{
		{40 * ms, 0, 250, 15, 250, downOnly}, {40 * ms, 5, 0, 15, 250, downOnly}, {100 * ms, 2, 0, 15, 250, downOnly}, {150 * ms, 5, 0, 15, 250, downOnly},
		{150 * ms, 5, 0, 66, 1100, downOnly}, {250 * ms, 0, 250, 66, 1100, downOnly}, {250 * ms, 1, 0, 15, 250, downOnly}, {250 * ms, 5, 0, 15, 250, downOnly},
	}
	tcpOffers = []offer{
		{40 * ms, 0, 0, 15, 250, downOnly}, {40 * ms, 1, 0, 15, 250, downOnly}, {40 * ms, 5, 0, 15, 250, downOnly}, {150 * ms, 1, 0, 15, 250, downOnly},
		{150 * ms, 5, 0, 15, 250, downOnly}, {150 * ms, 5, 0, 66, 1100, downOnly}, {250 * ms, 1, 0, 15, 250, downOnly}, {250 * ms, 5, 0, 15, 250, downOnly},
	}
)

// busyMatches returns one for each offer whose round trip was asked for.
func busyMatches(r *bench.Run, offers []offer) (matches []busyMatch) {
	for _, o := range offers {
		if slices.Contains(r.Numbers("rtt", 250), int(o.roundTrip/ms)) {
			matches = append(matches, busyMatch{offer: o, length: r.Length})
		}
	}
	return matches
}

func (s trafficScore) judge(r *bench.Run) {
	r.AtMost("the median lateness in ms", s.lateP50, 50)
	r.AtMost("the p99 lateness in ms", s.lateP99, 200)
	r.AtMost("% of inputs missing", s.missing, 1)
	r.AtMost("the p99 clock error in ms", s.clockError, 1)
}

func messagesTable(r *bench.Run) {
	var grid []offer
	for _, roundTrip := range []time.Duration{40 * ms, 150 * ms, 250 * ms} {
		for _, loss := range []float64{0, 1, 5} {
			for _, rate := range []float64{15, 66, 200} {
				grid = append(grid, offer{roundTrip, loss, 0, rate, 100, bothWays}, offer{roundTrip, loss, 0, rate, 1100, bothWays})
			}
		}
	}
	r.Head(offerHead + trafficHead + "|bare quic-go: late p50 ms|p99 ms|our bytes, % of its")
	for _, m := range busyMatches(r, append(grid, otherOffers...)) {
		ours, bare := m.score(r, overQUIC), m.scoreBare(r)
		down, up := 100*ours.down/bare.down, 100*ours.up/bare.up
		share := map[way]float64{downOnly: down, upOnly: up, bothWays: min(down, up)}[m.way]
		r.Row(m.String(), "%v|%.0f|%.0f|%.0f", ours, bare.lateP50, bare.lateP99, share)
		ours.judge(r)
		r.AtMost("% of bare quic-go's bytes not delivered", 100-share, 20)
	}
}

func levelTable(r *bench.Run) {
	r.Head(offerHead + trafficHead + "|level KB/s|reliable p99 ms|with no level: reliable p99 ms|down KB/s")
	for _, m := range busyMatches(r, levelOffers) {
		m.notes = true
		without := m.score(r, overQUIC)
		m.level = true
		with := m.score(r, overQUIC)
		r.Row(m.String(), "%v|%.1f|%.0f|%.0f|%.1f", with, with.level, with.noteP99, without.noteP99, without.down)
		with.judge(r)
		r.AtMost("the ms that a level adds to a reliable message at p99", with.noteP99-without.noteP99, 300)
		r.Some("levels or reliable messages", int(min(with.level, with.noteP99)))
	}
}

// tcpTable shows what a game pays for WebSocket.
func tcpTable(r *bench.Run) {
	r.Head(offerHead + "over|" + trafficHead)
	for _, m := range busyMatches(r, tcpOffers) {
		for i, connect := range []transport{overTCP, overQUIC} {
			s := m.score(r, connect)
			r.Row(m.String()+[]string{"|TCP", "|QUIC"}[i], "%v", s)
			s.judge(r)
		}
	}
}
