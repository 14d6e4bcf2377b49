package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/ebitempo/ebitempo/netclock/netplay"
)

// The targets on the five worlds.
const (
	mostDownKB                         = 6
	mostOfColyseus, mostOfColyseusEach = 0.33, 0.75
	mostAgeMs                          = 150
	mostLockstepKB, mostRollbackKB     = 4, 6
	mostGrowth                         = 12
)

// colyseusBytes is the mean patch of @colyseus/schema 5.0.34 in each world, at 30 ticks a second, measured once. It was given
// 600 ticks of a match, with the things in a MapSchema and each float as a float32. Its patches are from the tick before, over TCP.
var colyseusBytes = map[string]float64{"arena": 359, "bullets": 14648, "cubes": 4634, "tiles": 675, "map": 844}

// world plays the usual match in a world with a change, unless it has done so.
func (n *netplayBench) world(kind worldKind, name string, change func(*worldMatch)) worldScore {
	name = kind.name + ", " + name
	if _, isKnown := n.worlds[name]; !isKnown {
		s := worldMatch{kind: kind, link: "broadband", scale: 1, players: swarmPlayers, rate: n.usual.rate, length: n.usual.length / 2, seed: n.usual.seed}
		change(&s)
		n.worlds[name] = s.play(n.t)
		n.atMost(name+": the count of mismatches", float64(n.worlds[name].Mismatches), 0)
	}
	return n.worlds[name]
}

// threeWays returns a world's matches with the same bits on both ends, with other bits, and under Hide.
func (n *netplayBench) threeWays(kind worldKind) (same, other, hidden worldScore) {
	return n.world(kind, "same bits", func(*worldMatch) {}),
		n.world(kind, "other bits", func(s *worldMatch) { s.otherBits = true }),
		n.world(kind, "under Hide", func(s *worldMatch) { s.hides = true })
}

func (n *netplayBench) bytes() []string {
	lines := []string{"world\tsame bits: down, kB/s\tpackets/s\tup\tsnapshot\tother bits: down\tsnapshot\tof Colyseus's\tunder Hide: down\tsnapshot"}
	mean := 1.0
	for _, kind := range fiveWorlds {
		same, other, hidden := n.threeWays(kind)
		share := other.SnapshotBytes / colyseusBytes[kind.name]
		mean *= math.Pow(share, 1/float64(len(fiveWorlds)))
		lines = append(lines, fmt.Sprintf("%s\t%.1f\t%.0f\t%.1f\t%.0f\t%.1f\t%.0f\t%.2f\t%.1f\t%.0f", kind.name,
			same.DownKB, same.DownPackets, same.UpKB, same.SnapshotBytes, other.DownKB, other.SnapshotBytes, share, hidden.DownKB, hidden.SnapshotBytes))
		n.atMost(kind.name+": the kB/s down with the same bits", same.DownKB, mostDownKB)
		n.atMost(kind.name+": a snapshot with other bits over Colyseus's", share, mostOfColyseusEach)
		n.atMost(kind.name+": the bytes of a snapshot under Hide", hidden.SnapshotBytes, other.SnapshotBytes)
	}
	n.atMost("the geometric mean of a snapshot with other bits over Colyseus's", mean, mostOfColyseus)
	return append(lines, fmt.Sprintf("geometric mean\t\t\t\t\t\t\t%.2f\t\t", mean))
}

func (n *netplayBench) age() []string {
	lines := []string{"other bits on mobile\tnewest state's age, ms\tdown, kB/s\tsnapshot"}
	for _, kind := range fiveWorlds {
		s := n.world(kind, "other bits on mobile", func(s *worldMatch) { s.otherBits, s.link = true, "mobile" })
		lines = append(lines, fmt.Sprintf("%s\t%.0f\t%.1f\t%.0f", kind.name, s.AgeMilliseconds, s.DownKB, s.SnapshotBytes))
		n.atMost(kind.name+": the age of the newest state in ms", s.AgeMilliseconds, mostAgeMs)
	}
	return lines
}

// inputs needs one world, since no other sends anything else.
func (n *netplayBench) inputs() []string {
	lines := []string{"with inputs alone\tdown, kB/s\tpackets/s\tup, kB/s\tpackets/s\theld, %\tdelay"}
	for _, link := range []string{"broadband", "mobile"} {
		for _, mode := range []netplay.Mode{netplay.Lockstep, netplay.Rollback} {
			name := fmt.Sprint(mode, " on ", link)
			s := n.world(fiveWorlds[0], name, func(s *worldMatch) { s.mode, s.link, s.length = mode, link, 2*s.length })
			lines = append(lines, fmt.Sprintf("%s\t%.2f\t%.0f\t%.2f\t%.0f\t%.2f\t%.0f", name, s.DownKB, s.DownPackets, s.UpKB, s.UpPackets, s.StarvedPercent, s.InputDelay))
			if link == "broadband" {
				n.atMost(name+": the kB/s each way", max(s.DownKB, s.UpKB), map[netplay.Mode]float64{netplay.Lockstep: mostLockstepKB, netplay.Rollback: mostRollbackKB}[mode])
			}
		}
	}
	return lines
}

// costs has no targets, since its times mean something only beside another release's on the same machine.
func (n *netplayBench) costs() []string {
	lines := []string{"world\tthe host's tick, µs: same bits\tother bits\tunder Hide\tit keeps, KB\ta client's Update: same bits\tother bits\tit keeps"}
	for _, kind := range fiveWorlds {
		same, other, hidden := n.threeWays(kind)
		lines = append(lines, fmt.Sprintf("%s\t%.0f\t%.0f\t%.0f\t%.0f\t%.0f\t%.0f\t%.0f", kind.name,
			same.HostMicroseconds, other.HostMicroseconds, hidden.HostMicroseconds, same.HostKB, same.UpdateMicroseconds, other.UpdateMicroseconds, same.ClientKB))
	}
	return lines
}

// growth is judged on lan. The largest worlds fill broadband, where each client then needs a difference of its own: that is the last column.
func (n *netplayBench) growth() []string {
	lines := []string{"for each client, with other bits\tthe host's time ×\tits memory ×\tthe client's time ×\tits memory ×\tthe host's time on broadband ×"}
	addRow := func(kind worldKind, name string, scale, players int) {
		on := func(link string) [4]float64 {
			play := func(name string, scale, players int) worldScore {
				return n.world(kind, name+" on "+link, func(s *worldMatch) {
					s.otherBits, s.link, s.scale, s.players, s.length = true, link, scale, players*swarmPlayers, s.length/4
				})
			}
			base, s := play("the usual size", 1, 1), play(name, scale, players)
			return [...]float64{
				s.HostMicroseconds / base.HostMicroseconds / float64(players), s.HostKB / base.HostKB / float64(players),
				s.UpdateMicroseconds / base.UpdateMicroseconds, s.ClientKB / base.ClientKB,
			}
		}
		growths := on("lan")
		lines = append(lines, fmt.Sprintf("%s, %s\t%.1f\t%.1f\t%.1f\t%.1f\t%.1f", kind.name, name, growths[0], growths[1], growths[2], growths[3], on("broadband")[0]))
		n.atMost(kind.name+", "+name+": the growth", slices.Max(growths[:]), mostGrowth)
	}
	for _, kind := range fiveWorlds {
		addRow(kind, "ten times the things", 10, 1)
	}
	addRow(fiveWorlds[0], "ten times the players", 1, 10)
	return lines
}
