package main

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock/cmd/bench"
	"github.com/ebitempo/ebitempo/netclock/netplay"
)

// The matches of these tables run one at a time, since they are timed.
var netplayCosts = bench.Command{Length: 20 * time.Second, Tables: []bench.Table{
	{Name: "bytes", Measure: bytesTable}, {Name: "links", Measure: linksTable}, {Name: "inputs", Measure: inputsTable},
	{Name: "frames", Measure: framesTable}, {Name: "growth", Measure: growthTable}, {Name: "crowd", Measure: crowdTable},
}}

// colyseusBytes is the mean patch of @colyseus/schema 5.0.34 in each world, at 30 ticks a second, measured once. It was given
// 600 ticks of a match, with the things in a MapSchema and each float as a float32. Its patches are from the tick before, over TCP.
var colyseusBytes = map[string]float64{"arena": 359, "bullets": 14648, "cubes": 4634, "tiles": 675, "map": 844}

// playChanged plays the usual match in a world, with a change.
func playChanged(r *bench.Run, world int, change func(*worldMatch)) worldScore {
	s := worldMatch{world: world, scale: 1, players: worldPlayers, link: "broadband", length: r.Length}
	change(&s)
	return s.play(r)
}

func bytesTable(r *bench.Run) {
	r.Head("world|down kB/s|in one world|snapshot B|with other bits|of Colyseus's|under Hide|age on mobile ms|the host's tick µs|with other bits|under Hide")
	mean := 1.0
	for world, kind := range fiveWorlds {
		same := playChanged(r, world, func(*worldMatch) {})
		one := playChanged(r, world, func(s *worldMatch) { s.tags = netplay.OneWorld })
		other := playChanged(r, world, func(s *worldMatch) { s.otherBits = true })
		hidden := playChanged(r, world, func(s *worldMatch) { s.hides = true })
		mobile := playChanged(r, world, func(s *worldMatch) { s.otherBits, s.link = true, "mobile" })
		share := other.snapshotBytes / colyseusBytes[kind.name]
		mean *= math.Pow(share, 1/float64(len(fiveWorlds)))
		r.Row(kind.name, "%.1f|%.1f|%.0f|%.0f|%.2f|%.0f|%.0f|%.0f|%.0f|%.0f", same.down, one.down,
			same.snapshotBytes, other.snapshotBytes, share, hidden.snapshotBytes, mobile.age.Mean(), same.hostTime, other.hostTime, hidden.hostTime)
		r.AtMost("the kB/s down", same.down, 6)
		r.AtMost("the kB/s down in one world", one.down, 6)
		r.AtMost("a snapshot with other bits or under Hide, over Colyseus's", max(share, hidden.snapshotBytes/colyseusBytes[kind.name]), 0.75)
		r.AtMost("the age of the newest state in ms", mobile.age.Mean(), 150)
		r.None("mismatches", same.mismatches+one.mismatches+other.mismatches+hidden.mismatches+mobile.mismatches)
	}
	r.Row("geometric mean", "||||%.2f", mean)
	r.AtMost("a snapshot with other bits over Colyseus's", mean, 0.33)
}

func linksTable(r *bench.Run) {
	r.Head("link|starved frames %|with nothing blended|joining: median ms|worst")
	for _, link := range []string{"broadband", "mobile", "far", "awful"} {
		smooth := playChanged(r, 0, func(s *worldMatch) { s.link, s.blends, s.length = link, true, 2*s.length })
		stepped := playChanged(r, 0, func(s *worldMatch) { s.link, s.length = link, 2*s.length })
		joins := slices.Concat(smooth.joins, stepped.joins)
		r.Row(link, "%.2f|%.2f|%.0f|%.0f", smooth.starved, stepped.starved, joins.Quantile(0.5), joins.Quantile(1))
		r.AtMost("% of frames starved", max(smooth.starved, stepped.starved), max(2, map[string]float64{"awful": 10}[link]))
		if r.None("clients that never played", 2*worldPlayers-len(joins)); link == "broadband" {
			r.AtMost("the median time to join in ms", joins.Quantile(0.5), 500)
		}
	}
}

// inputsTable needs one world, since no other sends anything else.
func inputsTable(r *bench.Run) {
	r.Head("mode|link|down kB/s|up kB/s")
	for _, mode := range []netplay.Mode{netplay.Lockstep, netplay.Rollback} {
		for _, link := range []string{"broadband", "mobile"} {
			s := playChanged(r, 0, func(s *worldMatch) { s.mode, s.link, s.length = mode, link, 2*s.length })
			r.Row(fmt.Sprint(mode, "|", link), "%.2f|%.2f", s.down, s.up)
			r.AtMost("the kB/s each way", max(s.down, s.up), map[netplay.Mode]float64{netplay.Lockstep: 4, netplay.Rollback: 6}[mode])
		}
	}
}

// framesTable has no targets, since its times mean something only beside another release's on the same machine.
func framesTable(r *bench.Run) {
	r.Head("a client's frame, µs|tags, one world: Update|View|its garbage kB|tags, two worlds|a Blend|a Blend and rollback")
	for world, kind := range fiveWorlds {
		one := playChanged(r, world, func(s *worldMatch) { s.tags = netplay.OneWorld })
		two := playChanged(r, world, func(s *worldMatch) { s.tags = netplay.TwoWorlds })
		blended := playChanged(r, world, func(s *worldMatch) { s.blends = true })
		rolled := playChanged(r, world, func(s *worldMatch) { s.blends, s.mode = true, netplay.Rollback })
		r.Row(kind.name, "%.0f|%.0f|%.0f|%.0f|%.0f|%.0f", one.update, one.view, one.garbage, two.update+two.view, blended.update+blended.view, rolled.update+rolled.view)
	}
}

func growthTable(r *bench.Run) {
	r.Head("world|ten times the|link|for each client, with other bits: the host's time ×|its memory ×|the client's time ×|its memory ×")
	addRows := func(world int, what string, scale, players int) {
		for _, link := range []string{"lan", "broadband"} {
			play := func(scale, players int) worldScore {
				return worldMatch{world: world, scale: scale, players: players * worldPlayers, otherBits: true, link: link, length: r.Length / 4}.play(r)
			}
			base, s := play(1, 1), play(scale, players)
			times := []float64{s.hostTime / base.hostTime / float64(players), s.hostKB / base.hostKB / float64(players), s.update / base.update, s.clientKB / base.clientKB}
			r.Row(fiveWorlds[world].name+"|"+what+"|"+link, "%.1f|%.1f|%.1f|%.1f", times[0], times[1], times[2], times[3])
			r.AtMost("the growth", slices.Max(times), 12)
		}
	}
	for world := range fiveWorlds {
		addRows(world, "things", 10, 1)
	}
	addRows(0, "players", 1, 10)
}

// crowdTable finds how many bullets a frame of 4 ms has room for, from a match with about that many.
func crowdTable(r *bench.Run) {
	const frameMicroseconds, mostScale, bullets = 4000, 100, 1
	r.Head("bullets in one world|a frame µs|bullets in 4 ms")
	for round, scale := 0, 2; round < 2; round++ {
		s := playChanged(r, bullets, func(s *worldMatch) { s.tags, s.scale, s.length = netplay.OneWorld, scale, s.length/2 })
		room := float64(scale) * frameMicroseconds / (s.update + s.view)
		r.Row(fmt.Sprint(1000*scale), "%.0f|%.0f", s.update+s.view, 1000*room)
		scale = min(int(math.Ceil(room)), mostScale)
	}
}
