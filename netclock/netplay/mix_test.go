package netplay_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
)

var mixSeeds = flag.Int("mixes", 6, "the number of seeded mixes of features")

// A mix is a match in which anything may happen at any time.
type mix struct {
	t      *testing.T
	match  *match
	random *rand.Rand
	guests []*guest
	said   int
	// confirmed has the world of each tick, as the first peer to confirm it had it.
	confirmed map[netclock.Tick]string
}

type guest struct {
	*peer
	said       []string
	heard      *[]knockout
	mismatches *[]netplay.Mismatch
	left       bool
}

func (x *mix) join() {
	links := []string{"lan", "broadband", "wifi", "mobile", "far", "awful"}
	input := restless(x.random.Uint64())
	if x.random.IntN(5) == 0 {
		input = nil
	}
	p := x.match.Join(links[x.random.IntN(len(links))], input)
	x.compare(p)
	x.guests = append(x.guests, &guest{peer: p, heard: gather[knockout](p.Game), mismatches: gatherMismatches(p)})
}

// compare has each of a peer's frames check its confirmed world against the others'.
func (x *mix) compare(p *peer) {
	var last netclock.Tick
	p.OnUpdate = func() {
		w, tick := p.Game.Confirmed()
		if tick == last {
			return
		}
		last = tick
		ours := fmt.Sprint(w.Ticks, w.Ships, w.Fired, w.Dice, len(w.Shots), len(w.Notes))
		if theirs, found := x.confirmed[tick]; found && theirs != ours && tick > 0 {
			x.t.Fatalf("tick %d is %s for one peer, and %s for another", tick, ours, theirs)
		}
		x.confirmed[tick] = ours
	}
}

func (x *mix) control(use func(netclock.HostControls) error) {
	must(x.t, x.match.Host.Game.Control(func(h netclock.HostControls) { _ = use(h) })) // too many changes at once are refused
}

func (x *mix) act() {
	g := x.guests[x.random.IntN(len(x.guests))]
	switch action := x.random.IntN(16); {
	case g.left:
	case action == 0 && len(x.guests) < 6:
		x.join()
	case action == 1 && g != x.guests[0]:
		g.left = true
		g.Leave()
	case action == 2:
		g.Path.Cut([]time.Duration{200 * time.Millisecond, 2 * time.Second, 12 * time.Second}[x.random.IntN(3)])
	case action == 3:
		g.FrameTime = []time.Duration{time.Second / 144, time.Second / 30, time.Second / 5, 1500 * time.Millisecond}[x.random.IntN(4)]
	case action == 4:
		x.control(pause)
	case action <= 7:
		x.control(netclock.HostControls.Resume)
	case action == 8:
		scale := []float64{0.5, 1, 2}[x.random.IntN(3)]
		x.control(func(h netclock.HostControls) error { return h.SetScale(scale) })
	default:
		x.said++
		g.said = append(g.said, fmt.Sprint(x.said))
		must(x.t, netplay.Command(g.Game, say{fmt.Sprint(x.said)}))
	}
}

// calm lets every link return, and every command run.
func (x *mix) calm() {
	for _, g := range x.guests {
		g.FrameTime = time.Second / 20
	}
	for range 120 {
		x.control(netclock.HostControls.Resume)
		x.match.Play(time.Second)
		w, _ := x.match.Host.Game.Confirmed()
		if !slices.ContainsFunc(x.guests, func(g *guest) bool { return !g.left && !g.hasCaughtUp(w) }) {
			return
		}
	}
}

func (g *guest) hasCaughtUp(w world) bool {
	_, tick := g.Game.Confirmed()
	return g.View.Lost == nil && tick > 0 && g.Game.Clock().Stats().Silence < time.Second && len(commandsOf(w, g.View.Me)) >= len(g.said)
}

func commandsOf(w world, player netplay.PlayerID) (texts []string) {
	for _, n := range w.Notes {
		if (n.Player == player || player == netplay.Nobody) && n.Text[0] <= '9' {
			texts = append(texts, n.Text)
		}
	}
	return texts
}

func (x *mix) check(w world) {
	all := commandsOf(w, netplay.Nobody)
	for i, g := range x.guests {
		var heard []string
		for _, k := range *g.heard {
			heard = append(heard, k.Text)
		}
		if len(*g.mismatches) > 0 {
			x.t.Errorf("guest %d was told of %v", i, *g.mismatches)
		}
		if g.left {
			continue
		}
		if ran := commandsOf(w, g.View.Me); !slices.Equal(ran, g.said) {
			x.t.Errorf("guest %d said %v, and %v ran", i, g.said, ran)
		}
		since := max(len(all)-len(heard), 0) // a late joiner hears nothing of the time before
		if !slices.Equal(heard, all[since:]) || (i == 0 && since > 0) {
			x.t.Errorf("guest %d heard %v of %v", i, heard, all)
		}
	}
}

func TestInAnyMixAllAgreeAndHearEverythingOnceAndTheReplayEndsTheSame(t *testing.T) {
	for seed := range uint64(*mixSeeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 2))
			s := setup{Seed: seed, Options: netplay.Options{Bots: random.IntN(3), InputDelay: random.IntN(3)}}
			s.Config.TickRate = []int{20, 30, 60}[random.IntN(3)]
			if seed%2 == 1 {
				s.HostInput = restless(seed)
			}
			play(t, brawlIn(modes[seed%3]), s, func(t *testing.T, m *match) {
				x := &mix{t: t, match: m, random: random, confirmed: map[netclock.Tick]string{}}
				x.compare(m.Host)
				finish := record(t, m.Host)
				x.join()
				x.calm()
				x.join()
				for range 60 {
					x.act()
					m.Play(time.Duration(random.Int64N(int64(time.Second))))
				}
				x.calm()
				w := m.Settle()
				x.check(w)
				wantSame(t, watchAll(t, open(t, brawl(), finish())), w)
			})
		})
	}
}
