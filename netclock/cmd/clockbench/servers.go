//go:build !js

package main

import (
	"fmt"
	"time"

	"github.com/ebitempo/ebitempo/netclock/cmd/bench"
)

const playersPerMatch = 4

func init() {
	commands["load"] = bench.Command{Seeds: 5, Length: 20 * time.Second, Lists: map[string]string{"clients": "200,2000"}, Tables: []bench.Table{{Name: "load", Measure: loadTable}}}
	commands["rooms"] = bench.Command{Seeds: 5, Length: 10 * time.Second, Lists: map[string]string{"matches": "10,100"}, Tables: []bench.Table{{Name: "rooms", Measure: roomsTable}}}
}

// A serverScore has a sample from each run. Its figures are their medians, but for the jumps, of which none may happen.
type serverScore struct{ cores, kb, lateness, heard, jumps bench.Series }

func (s *serverScore) add(r *bench.Run, server, crowd job, perSecond int) {
	host := startChild(server)
	defer host.stop()
	empty := host.ask(readMemory)
	crowd.Server = host.address
	clients := startChild(crowd)
	defer clients.stop()
	time.Sleep(min(r.Length, 5*time.Second)) // the first messages leave a backlog
	before, heardBefore, start := host.ask(readTime), clients.ask(readTime).Heard, time.Now()
	time.Sleep(r.Length)
	after, heard, seconds := host.ask(readTime), clients.ask(rest).Heard-heardBefore, time.Since(start).Seconds()
	time.Sleep(min(r.Length/4, 2*time.Second)) // packets that are still in the queues would swamp the memory
	s.cores.Add((after.Seconds - before.Seconds) / seconds)
	s.kb.Add((host.ask(readMemory).KB - empty.KB) / float64(crowd.Clients))
	s.lateness.Add(after.LatenessP99)
	s.jumps.Add(float64(after.Jumps - before.Jumps))
	s.heard.Add(100 * float64(heard) / seconds / float64(perSecond*crowd.Clients))
}

type serverFigures struct{ cores, kbPerClient, lateness, heard, jumps float64 }

// inTurns measures our server and the bare one. Their crowds' roles have the same names, with " crowd" after them.
func inTurns(r *bench.Run, roles [2]string, clients, perSecond int) (ours, bare serverFigures) {
	var scores [2]serverScore
	for run := range 2 * r.Seeds {
		scores[run%2].add(r, job{Role: roles[run%2]}, job{Role: roles[run%2] + " crowd", Clients: clients}, perSecond)
	}
	figures := func(s serverScore) serverFigures {
		return serverFigures{s.cores.Quantile(0.5), s.kb.Quantile(0.5), s.lateness.Quantile(0.5), s.heard.Quantile(0.5), s.jumps.Quantile(1)}
	}
	return figures(scores[0]), figures(scores[1])
}

// loadTable is of one clock with many clients.
func loadTable(r *bench.Run) {
	r.Head("clients|host|cores|KB a client|p99 tick lateness ms|jumps|pings answered %")
	var firstCost float64
	for i, clients := range r.Numbers("clients", 4000) {
		ours, echo := inTurns(r, [2]string{"clock", "echo"}, clients, pingRate)
		for j, s := range []serverFigures{echo, ours} {
			r.Row(fmt.Sprint(clients, []string{"|echo", "|ebitempo"}[j]), "%.3f|%.1f|%.2f|%.0f|%.1f", s.cores, s.kbPerClient, s.lateness, s.jumps, s.heard)
		}
		if i == 0 {
			firstCost = ours.cores / float64(clients)
		}
		r.AtMost("the CPU over the echo's", ours.cores/echo.cores, 1.25)
		r.AtMost("the KB for a client above the echo's", ours.kbPerClient-echo.kbPerClient, 16)
		r.AtMost("the p99 lateness above the echo's, in ms", ours.lateness-echo.lateness, 2)
		r.AtMost("the count of jumps", ours.jumps, 0)
		r.AtMost("% of pings unanswered", 100-ours.heard, 2)
		r.AtMost("the CPU for a client over that of the first row", ours.cores/float64(clients)/firstCost, 1.25)
	}
}

// roomsTable is of many matches.
func roomsTable(r *bench.Run) {
	r.Head("matches|server|cores|matches a core|KB a match|p99 tick lateness ms|ticks heard %")
	var first serverFigures
	for i, matches := range r.Numbers("matches", 1000) {
		ours, bare := inTurns(r, [2]string{"matches", "bare matches"}, playersPerMatch*matches, worldRate)
		for j, s := range []serverFigures{bare, ours} {
			r.Row(fmt.Sprint(matches, []string{"|bare", "|ebitempo"}[j]), "%.3f|%.0f|%.0f|%.1f|%.1f", s.cores, float64(matches)/s.cores, playersPerMatch*s.kbPerClient, s.lateness, s.heard)
		}
		r.AtMost("the CPU over the bare server's", ours.cores/bare.cores, 1.5)
		r.AtMost("the KB for a match", playersPerMatch*ours.kbPerClient, 400)
		r.AtMost("% of ticks that the players have not heard of", 100-ours.heard, 5)
		if ours.cores /= float64(matches); i == 0 {
			first = ours
		}
		r.AtMost("a match's CPU or memory over that of the first row", max(ours.cores/first.cores, ours.kbPerClient/first.kbPerClient), 1.2)
		r.AtMost("the p99 lateness above that of the first row, in ms", ours.lateness-first.lateness, 5)
	}
}
