//go:build !js

package main

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/cmd/bench"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netplay/netplaytest"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/netsim/roomsim"
)

// A parade is the arena, with a hand that moves in every tick and a sum of all that has happened.
type parade struct {
	Arena field
	Hand  float32 `netplay:"glide"`
	Sum   uint64
}

type (
	// A shout is a command, and the effect that it has.
	shout       struct{ Number int }
	paradeMatch = netplaytest.Match[parade, pad]
)

type hostFate int

const (
	hostQuits hostFate = iota
	hostCrashes
	hostStays // with no migration
)

// A roomMatch is a host that plays and its friends, who all have the same kind of link and router.
type roomMatch struct {
	name    string
	mode    netplay.Mode
	worlds  netplay.Worlds
	players int
	link    string
	router  roomsim.Router
	fate    hostFate
	seed    uint64
}

func (r roomMatch) play(t *testing.T, use func(m *paradeMatch, all []*netplaytest.Peer[parade, pad])) {
	arena := fiveWorlds[0].rules(1)
	rules := netplay.Rules[parade, pad]{Name: "parade", Mode: r.mode, Worlds: r.worlds, Start: func() parade { return parade{Arena: arena.Start()} }}
	rules.Step = func(w *parade, t netplay.Turn[pad]) {
		arena.Step(&w.Arena, t)
		w.Hand++
		for _, p := range t.Players {
			w.Sum = 31*w.Sum + uint64(3*p.Input.X+p.Input.Y)
		}
		for _, s := range netplay.Commands[shout](t) {
			w.Sum = 31*w.Sum + uint64(s.Number)
			netplay.EmitConfirmed(t, s)
		}
	}
	input := func(player int) func() pad { return wander(r.seed<<16+uint64(player), 10) }
	setup := netplaytest.Setup[pad]{
		Config: bench.Quiet(30), Seed: r.seed, HostInput: input(0), Network: &roomsim.Room{Router: r.router}, Options: netplay.Options{NoMigration: r.fate == hostStays},
	}
	netplaytest.Run(t, rules, setup, func(_ *testing.T, m *paradeMatch) {
		m.Host.Path.Set(bench.Get(netsim.Named(r.link)))
		for i := 1; i < r.players; i++ {
			m.Join(r.link, input(i))
		}
		m.Play(8 * time.Second)
		use(m, append(slices.Clone(m.Clients), m.Host))
	})
}

// A hostChange is the worst that any player who stays has seen. kilobytes is what each has sent and received in a second before it.
type hostChange struct {
	stand, noNews      float64 // ms
	undone, miscounted int
	kilobytes          float64
}

func (r roomMatch) changeHost(t *testing.T) (c hostChange) {
	const calm = 10 * time.Second
	r.play(t, func(m *paradeMatch, all []*netplaytest.Peer[parade, pad]) {
		upBefore, downBefore := carried(all)
		m.Play(calm)
		up, down := carried(all)
		if c.kilobytes = (up + down - upBefore - downBefore) / calm.Seconds() / float64(r.players); r.fate == hostStays {
			return
		}
		stayers, sums, heard := slices.Clone(m.Clients), map[netclock.Tick]uint64{}, map[[2]int]int{}
		for i, p := range stayers {
			netplay.OnEffect(p.Game, func(s shout, _ time.Duration) { heard[[2]int{i, s.Number}]++ })
		}
		shouts := 0
		shoutFor := func(d time.Duration) {
			for ; d > 0; d -= 50 * time.Millisecond {
				if netplay.Command(stayers[shouts%len(stayers)].Game, shout{shouts}) == nil {
					shouts++
				}
				m.Play(min(d, 50*time.Millisecond))
			}
		}
		for _, p := range stayers {
			p.OnDraw = c.watcher(p, sums)
		}
		shoutFor(500*time.Millisecond + time.Duration(r.seed*7%33)*time.Millisecond)
		if r.fate == hostQuits {
			m.Host.Leave()
		} else {
			m.Kill(m.Host)
		}
		shoutFor(time.Second + 3*time.Second*time.Duration(r.fate))
		for _, p := range stayers {
			p.OnDraw(netplay.View[parade]{}) // a picture that still stands counts too
			p.OnDraw = nil
		}
		m.Settle()
		for i := range len(stayers) * shouts {
			if heard[[2]int{i % len(stayers), i / len(stayers)}] != 1 {
				c.miscounted++
			}
		}
	})
	return c
}

// watcher takes a picture to stand from one frame until the next that shows a later time than any so far.
func (c *hostChange) watcher(p *netplaytest.Peer[parade, pad], sums map[netclock.Tick]uint64) func(netplay.View[parade]) {
	var hand float32
	var newest netclock.Tick
	movedAt, heardAt := time.Now(), time.Now()
	return func(v netplay.View[parade]) {
		c.stand, c.noNews = max(c.stand, 1e3*time.Since(movedAt).Seconds()), max(c.noNews, 1e3*time.Since(heardAt).Seconds())
		if v.Interpolated.Hand > hand {
			hand, movedAt = v.Interpolated.Hand, time.Now()
		}
		w, tick := p.Game.Confirmed()
		if sum, isKnown := sums[tick]; tick < newest || (isKnown && sum != w.Sum) {
			c.undone++
		}
		if sums[tick] = w.Sum; tick > newest {
			newest, heardAt = tick, time.Now()
		}
	}
}

// sitOutOutages cuts the host or a player off about every 10 s: half of the times for a whole second.
func (r roomMatch) sitOutOutages(t *testing.T, length time.Duration) (outages, handovers int) {
	random := rand.New(rand.NewPCG(r.seed, 4))
	r.play(t, func(m *paradeMatch, all []*netplaytest.Peer[parade, pad]) {
		for _, p := range all {
			p.FrameTime = time.Second / 30
		}
		for end, host := time.Now().Add(length), m.Host; time.Now().Before(end); outages++ {
			victim := []*netplaytest.Peer[parade, pad]{m.Host, all[random.IntN(len(all))]}[random.IntN(2)]
			victim.Path.Cut(min(time.Duration(random.Int64N(int64(2*time.Second))), time.Second))
			if m.Play(5*time.Second + time.Duration(random.Int64N(int64(10*time.Second)))); m.Host != host {
				host, handovers = m.Host, handovers+1
			}
		}
	})
	return outages, handovers
}
