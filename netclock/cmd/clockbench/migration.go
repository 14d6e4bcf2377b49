//go:build !js

package main

import (
	"fmt"
	"time"

	"github.com/ebitempo/ebitempo/netclock/cmd/bench"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netsim/roomsim"
)

func init() {
	commands["migration"] = bench.Command{
		Seeds: 3, Length: time.Hour, Lists: map[string]string{"players": "4,8"},
		Tables: []bench.Table{{Name: "changes", Measure: changesTable}, {Name: "outages", Measure: outagesTable}},
	}
}

var migrationModes = []roomMatch{
	{name: "snapshots", worlds: netplay.OneWorld}, {name: "two worlds", worlds: netplay.TwoWorlds},
	{name: "rollback", mode: netplay.Rollback}, {name: "lockstep", mode: netplay.Lockstep},
}

func changesTable(r *bench.Run) {
	r.Head("players|link|routers|mode|a quit: stands ms|no news ms|a crash: stands ms|no news ms|ticks undone|lost or doubled|being ready, % more bytes")
	for _, players := range r.Numbers("players", 16) {
		for _, link := range []string{"broadband", "wifi"} {
			for _, router := range []roomsim.Router{roomsim.Easy, roomsim.Hard} { // direct, and relayed
				for _, m := range migrationModes {
					m.players, m.link, m.router = players, link, router
					addChanges(r, m)
				}
			}
		}
	}
}

func addChanges(r *bench.Run, m roomMatch) {
	var matches []roomMatch
	for i := range 3 * r.Seeds {
		m.seed, m.fate = r.Seed+uint64(i/3), hostFate(i%3)
		matches = append(matches, m)
	}
	var worst [3]hostChange
	var undone, miscounted int
	for i, c := range bench.OnAllCores(matches, func(m roomMatch) hostChange { return m.changeHost(r.T) }) {
		w := &worst[matches[i].fate]
		w.stand, w.noNews, w.kilobytes = max(w.stand, c.stand), max(w.noNews, c.noNews), w.kilobytes+c.kilobytes
		undone, miscounted = undone+c.undone, miscounted+c.miscounted
	}
	quit, crash := worst[hostQuits], worst[hostCrashes]
	more := 100 * ((quit.kilobytes+crash.kilobytes)/2/worst[hostStays].kilobytes - 1)
	r.Row(fmt.Sprintf("%d|%s|%v|%s", m.players, m.link, m.router, m.name), "%.0f|%.0f|%.0f|%.0f|%d|%d|%.1f", quit.stand, quit.noNews, crash.stand, crash.noNews, undone, miscounted, more)
	r.AtMost("the ms that a picture stands at a quit", quit.stand, 250)
	r.AtMost("the ms that it stands or has no news at a crash", max(crash.stand, crash.noNews), 2000)
	r.None("ticks undone", undone)
	r.None("commands and effects lost or doubled", miscounted)
	r.AtMost("% more bytes for being ready", more, 15)
}

// outagesTable has matches of two as well, where one vote decides.
func outagesTable(r *bench.Run) {
	var matches []roomMatch
	for _, link := range []string{"mobile", "awful"} {
		for _, players := range []int{2, 4} {
			matches = append(matches, roomMatch{mode: netplay.Lockstep, players: players, link: link, router: roomsim.Easy, seed: r.Seed})
		}
	}
	r.Head("players|link|outages|handovers")
	for i, counts := range bench.OnAllCores(matches, func(m roomMatch) [2]int {
		outages, handovers := m.sitOutOutages(r.T, r.Length)
		return [2]int{outages, handovers}
	}) {
		r.Row(fmt.Sprint(matches[i].players, "|", matches[i].link), "%d|%d", counts[0], counts[1])
		r.None("handovers without cause", counts[1])
	}
}
