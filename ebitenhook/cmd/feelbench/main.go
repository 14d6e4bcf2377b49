// Command feelbench measures what the players of a small game see, and exits 1 if the library misses a target.
//
// Two clients and a host play over real QUIC in virtual time. Seven versions of the game contend:
//
//	ours     eases its corrections and carries on through gaps
//	blend    is on netplay, with a Blend
//	two      the same with tags, in two worlds
//	one      the same in one world
//	hidden   the same under Hide, which keeps the other's inputs back
//	plain    makes neither call of ours
//	unity    a model of Unity's rules: a peeking partial tick, a slack of two ticks, a fixed delay, no easing
//
// A step of 1 is one Draw's motion at full speed. The true path is the host's, at the instant that a Draw
// shows. QUIC draws random numbers of its own, so two runs of one seed differ a little. -h lists the flags.
package main

import (
	"errors"
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock/cmd/bench"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/ebitempo/ebitempo/netclock/netsim"
)

// feel returns the command. Its matches are played once, and several tables read them.
func feel() bench.Command {
	played := map[string][]*result{}
	table := func(name string, of scene, head string, addRow func(*bench.Run, *result)) bench.Table {
		return bench.Table{Name: name, Measure: func(r *bench.Run) {
			if played[of.name] == nil {
				played[of.name] = playScene(r, of)
			}
			r.Head("screen|link|game|" + head)
			for _, result := range played[of.name] {
				addRow(r, result)
				r.None("matches that lost a client", result.lost)
			}
		}}
	}
	return bench.Command{
		Seeds: 1, Length: 20 * time.Second,
		Lists: map[string]string{"screens": "all", "links": "all", "contenders": "all", "over": "quic", "tables": "own,other,lag,shoves,respawns,lift,allocations"},
		Tables: []bench.Table{
			table("own", flight, ownHead, ownRow), table("other", flight, otherHead, otherRow), table("lag", flight, lagHead, lagRow),
			table("shoves", shoves, shovesHead, shovesRow), table("respawns", respawns, respawnsHead, respawnsRow), table("lift", lift, liftHead, liftRow),
			{Name: "allocations", Measure: allocationsTable}, {Name: "plot", Measure: drawPlot},
		},
	}
}

// links are those that the game is played on. Each client has one of its own.
func links() (all []netsim.Profile) {
	for _, name := range []string{"lan", "broadband", "wifi", "mobile", "far"} {
		all = append(all, bench.Get(netsim.Named(name)))
	}
	lossy := all[1].Up
	lossy.Loss, lossy.LossBurst = 0.025, 5
	return append(all, netsim.Profile{Name: "bursts", Up: lossy, Down: lossy})
}

func pickContenders(r *bench.Run) []contender {
	return bench.Pick(r, "contenders", contenders, func(c contender) string { return c.name })
}

// playScene plays every combination that was asked for, on all cores.
func playScene(r *bench.Run, of scene) (results []*result) {
	over := bench.Pick(r, "over", transports, func(t transport) string { return t.name })
	if len(over) != 1 {
		bench.Must(errors.New("-over takes one transport"))
	}
	for _, screen := range bench.Pick(r, "screens", screens(), screen.String) {
		var setups []setup
		for _, link := range bench.Pick(r, "links", links(), func(p netsim.Profile) string { return p.Name }) {
			length := r.Length
			if of.name == flight.name && hasLagTarget(screen, link.Name) {
				length *= 5 // a mean that is good to half a millisecond takes some 150 presses
			}
			for _, c := range pickContenders(r) {
				if (of.links == nil || slices.Contains(of.links, link.Name)) && (of.name != lift.name || c.hasLift) {
					setups = append(setups, setup{of, screen, link, c, length, over[0]})
				}
			}
		}
		ebiten.SetTPS(screen.tps) // there is one for the whole process
		results = append(results, bench.OnAllCores(setups, func(s setup) *result {
			pool := &result{setup: s}
			for i := range uint64(r.Seeds) {
				pool.add(play(r.T, s, r.Seed+i))
			}
			return pool
		})...)
	}
	return results
}

func main() { bench.Main(feel().Execute) }
