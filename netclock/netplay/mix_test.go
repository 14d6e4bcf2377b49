package netplay_test

import (
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/long"
	"github.com/ebitempo/ebitempo/netclock/netplay"
)

var mixSeeds = flag.Int("mixes", long.Or(10, 3), "the number of seeded mixes of features")

// A mix is a game in which anything may happen at any time. Every press and command has a number of its own.
type mix struct {
	t       *testing.T
	match   *tallyMatch
	mode    netplay.Mode
	worlds  netplay.Worlds
	options netplay.Options
	random  *rand.Rand
	guests  []*guest
	last    int // of the numbers
	// confirmed has the world of each tick of each match, as the first peer to confirm it had it.
	confirmed map[[2]int]string
}

type guest struct {
	*tallyPeer
	keys       *clicker
	secondKeys clicker
	second     *netplay.Guest
	was        netplay.PlayerID // before a restart
	ordered    []int
	heard      *[]int
	// hearsAfter is how many numbers had run once it had surely joined, or -1 until then.
	hearsAfter int
	left       bool
}

// mixRules carry the numbers that have run from each match into the next, and count the matches in Nobody's place.
func mixRules(mode netplay.Mode, worlds netplay.Worlds) tallyRules {
	r := tallying(mode, nil)
	r.Worlds = worlds
	var last *tally // only the host calls Start, and it steps one world in place
	r.Start = func() tally {
		next := tally{Places: map[netplay.PlayerID]int{netplay.Nobody: 1}}
		if last != nil {
			next.Ran, next.Places[netplay.Nobody] = last.Ran, last.Places[netplay.Nobody]+1
		}
		return next
	}
	r.Bot = func(w *tally, _ netplay.PlayerID) clicker {
		last = w
		return clicker{Move: int8(w.Ticks / 40 % 2)}
	}
	return r
}

func (x *mix) join() {
	links := []string{"lan", "broadband", "wifi", "mobile", "far", "awful"}
	g := &guest{keys: &clicker{}, hearsAfter: -1}
	input := g.keys.read
	if x.random.IntN(5) == 0 {
		input = nil
	}
	r := mixRules(x.mode, x.worlds)
	if hasOtherBits := x.mode == netplay.Snapshots && len(x.guests)%2 == 1; hasOtherBits {
		step, every := r.Step, netclock.Tick(1+100*(len(x.guests)/2)) // the rarer ones go back and forth between turns and differences
		r.Step = func(w *tally, t tallyTurn) {
			if step(w, t); t.Tick%every == 0 {
				w.Wind = math.Nextafter(w.Wind, 0)
			}
		}
	}
	g.tallyPeer = x.match.JoinWith(named(x.t, links[x.random.IntN(len(links))]), input, r, x.options)
	x.add(g)
}

func (x *mix) add(g *guest) {
	g.heard = numbers(g.Game)
	g.Game.OnMismatch(func(m netplay.Mismatch) { x.t.Errorf("player %d was told of %v", g.View.Me, m) })
	var last netclock.Tick
	g.OnUpdate = func() {
		w, tick := g.Game.Confirmed()
		if tick == last || tick == 0 {
			return
		}
		if last = tick; g.hearsAfter < 0 {
			g.hearsAfter = len(w.Ran)
		}
		key, ours := [2]int{w.Places[netplay.Nobody], int(tick)}, fmt.Sprint(w.Ticks, w.Wind, w.Places, len(w.Ran))
		if theirs, found := x.confirmed[key]; found && theirs != ours {
			x.t.Fatalf("match and tick %d are %s for one peer, and %s for another", key, ours, theirs)
		}
		x.confirmed[key] = ours
	}
	x.guests = append(x.guests, g)
}

func (x *mix) control(use func(netclock.HostControls) error) {
	must(x.t, x.match.Host.Game.Control(func(h netclock.HostControls) { _ = use(h) })) // too many changes at once are refused
}

func pick[T any](x *mix, choices ...T) T { return choices[x.random.IntN(len(choices))] }

func (x *mix) act() {
	g := pick(x, x.guests...)
	switch action := x.random.IntN(40); {
	case g.left:
	case action == 0 && len(x.guests) < 7:
		x.join()
	case action == 1 && g != x.guests[1] && g.Path != nil:
		g.left = true
		g.Leave()
	case action <= 4 && g.Path != nil:
		g.Path.Cut(pick(x, 100*ms, 200*ms, 400*ms, 700*ms, 2*time.Second, 12*time.Second, 2*time.Minute))
		x.press(g)
	case action == 5:
		g.FrameTime = pick(x, time.Second/144, time.Second/30, time.Second/5, 1500*ms)
	case action == 6:
		x.control(pause)
	case action == 7 && g.Path != nil && g != x.guests[1] && len(x.guests) < 10:
		x.restart(g)
	case action == 8 && len(g.View.Ours) > 0:
		x.changeGuests(g)
	case action == 9 && g.Path != nil && g != x.guests[1] && g.View.Me != netplay.Nobody && x.random.IntN(3) == 0:
		g.left, g.MayFail = true, true
		must(x.t, x.match.Host.Game.Remove(g.View.Me))
	case action <= 9 || action == 30:
		x.control(netclock.HostControls.Resume)
	case action == 10:
		scale := pick(x, 0.5, 1, 2)
		x.control(func(h netclock.HostControls) error { return h.SetScale(scale) })
	case action == 11:
		x.control(netclock.HostControls.EndMatch)
		x.match.Play(pick(x, 0, time.Second))
		x.control(startMatch)
	case action <= 16:
		g.keys.Move = int8(x.random.IntN(3) - 1)
	case action <= 30:
		x.press(g)
	default:
		x.last++
		g.ordered = append(g.ordered, x.last)
		must(x.t, netplay.Command(g.Game, order{x.last}))
	}
}

func (x *mix) restart(g *guest) {
	g.left = true
	again := &guest{tallyPeer: x.match.Restart(g.tallyPeer), keys: g.keys, hearsAfter: -1, was: cmp.Or(g.View.Me, g.was)}
	x.add(again)
}

func (x *mix) changeGuests(g *guest) {
	if g.second != nil {
		g.second.Leave()
		g.second = nil
		return
	}
	var err error
	g.second, err = g.Game.AddPlayer("second", g.secondKeys.read)
	must(x.t, err)
}

func (x *mix) press(g *guest) {
	x.last++
	if g.keys.Press = x.last; g.second != nil {
		x.last++
		g.secondKeys.Press = x.last
	}
}

// calm lets every link return, and every command run.
func (x *mix) calm() {
	for _, g := range x.guests {
		g.FrameTime = time.Second / 20
	}
	for range 200 {
		x.control(netclock.HostControls.Resume)
		x.match.Play(time.Second)
		w, _ := x.match.Host.Game.Confirmed()
		if !slices.ContainsFunc(x.guests, func(g *guest) bool { return !g.left && !g.hasCaughtUp(w) }) {
			return
		}
	}
	x.t.Fatal("it does not calm down")
}

func only(numbers, among []int) []int {
	return slices.DeleteFunc(slices.Clone(numbers), func(n int) bool { return !slices.Contains(among, n) })
}

func (g *guest) hasCaughtUp(w tally) bool {
	_, tick := g.Game.Confirmed()
	return g.View.Lost == nil && tick > 0 && g.Game.Clock().Stats().Silence < time.Second && len(only(w.Ran, g.ordered)) >= len(g.ordered)
}

func (x *mix) check(w tally) {
	if distinct := slices.Compact(slices.Sorted(slices.Values(w.Ran))); len(distinct) != len(w.Ran) || len(distinct) < 15 {
		x.t.Errorf("these ran: %v", w.Ran)
	}
	for i, g := range x.guests {
		if distinct := slices.Compact(slices.Sorted(slices.Values(*g.heard))); len(distinct) != len(*g.heard) {
			x.t.Errorf("guest %d heard something twice: %v", i, *g.heard)
		}
		if g.left {
			continue
		}
		who := fmt.Sprint("guest ", i)
		if g.was != netplay.Nobody && g.View.Me != g.was {
			x.t.Errorf("%s was player %d, and has come back as %d", who, g.was, g.View.Me)
		}
		wantNumbers(x.t, who+", its commands", only(w.Ran, g.ordered), g.ordered)
		owed := w.Ran[g.hearsAfter:]
		wantNumbers(x.t, who+", what it heard", only(owed, *g.heard), owed)
		for _, sender := range x.guests {
			wantNumbers(x.t, who+", the order of its echoes", only(*g.heard, sender.ordered), only(only(w.Ran, sender.ordered), *g.heard))
		}
	}
}

func TestInAnyMixAllAgreeAndEverythingHappensOnceAndTheReplayEndsTheSame(t *testing.T) {
	t.Parallel()
	for seed := range uint64(*mixSeeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			x := &mix{random: rand.New(rand.NewPCG(seed, 2)), confirmed: map[[2]int]string{}}
			s := tallySetup{Seed: seed, Options: netplay.Options{Bots: 1 + x.random.IntN(2), InputDelay: x.random.IntN(3)}}
			s.Config.TickRate = pick(x, 20, 30, 60)
			host, mode := &guest{keys: &clicker{}}, modes[seed%3]
			x.worlds = netplay.OneWorld + netplay.Worlds(seed/6%2)
			if seed%2 == 1 {
				s.HostInput = host.keys.read
			}
			playTally(t, mixRules(mode, x.worlds), s, func(t *testing.T, m *tallyMatch) {
				x.t, x.match, x.mode, x.options, host.tallyPeer = t, m, mode, s.Options, m.Host
				var file bytes.Buffer
				recording, err := m.Host.Game.Record(&file)
				must(t, err)
				x.add(host)
				host.left = s.HostInput == nil // a server hears nothing
				x.join()
				x.calm()
				x.join()
				x.join()
				for range 200 {
					x.act()
					m.Play(time.Duration(x.random.Int64N(int64(400 * ms))))
				}
				x.calm()
				w := m.Settle()
				x.check(w)
				must(t, recording.Close())
				wantReplay(t, tallying(mode, nil), file.Bytes(), w)
			})
		})
	}
}

func wantReplay(t *testing.T, r tallyRules, file []byte, want tally) {
	t.Helper()
	replay, err := netplay.OpenReplay(r, bytes.NewReader(file), nil)
	must(t, err)
	replay.OnMismatch(func(m netplay.Mismatch) { t.Errorf("the replay differs: %v", m) })
	heard := numbers(replay)
	must(t, replay.SetSpeed(100))
	for range replay.Length()/time.Second + 3 {
		time.Sleep(10 * ms)
		must(t, replay.Update())
	}
	if got := replay.View().Predicted; !reflect.DeepEqual(got, want) {
		t.Errorf("the replay ends in %v, want %v", got, want)
	}
	wantNumbers(t, "the replay's effects", *heard, want.Ran)
}
