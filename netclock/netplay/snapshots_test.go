package netplay_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netplay/netplaytest"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

// The game of these tests: moths flutter over a level, and a command loads the next.
type (
	meadow struct {
		moths []moth
		tiles []byte
		steps int
		word  string
	}
	moth struct {
		id           netplay.ID
		x, y, vx, vy float32
	}
	nextLevel struct{ Size int }

	meadowRules = netplay.Rules[meadow, keys]
	meadowMatch = netplaytest.Match[meadow, keys]
	meadowPeer  = netplaytest.Peer[meadow, keys]
)

func levelOf(size int, seed byte) []byte {
	tiles := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(tiles) // never fails
	return tiles
}

// meadowOf runs also after each Step, unless it is nil.
func meadowOf(moths, tiles int, also func(*meadow, netplay.Turn[keys])) meadowRules {
	start := func() meadow { return meadow{moths: make([]moth, moths), tiles: levelOf(tiles, 0)} }
	return meadowRules{Name: "meadow", Start: start, Step: func(w *meadow, t netplay.Turn[keys]) {
		for i := range w.moths {
			m := &w.moths[i]
			if m.x, m.y = m.x+m.vx, m.y+m.vy; m.id == 0 || m.x > 1000 {
				*m = moth{t.NewID(netplay.Nobody), 900 * t.Rand.Float32(), 900 * t.Rand.Float32(), 1 + t.Rand.Float32(), t.Rand.Float32()}
			}
		}
		for _, p := range t.Players {
			if w.steps += int(p.Input.Move); p.Input.Fire && len(w.tiles) > 0 {
				w.tiles[t.Rand.IntN(len(w.tiles))]++
			}
		}
		for _, level := range netplay.Commands[nextLevel](t) {
			w.tiles = levelOf(level.Size, byte(t.Tick))
		}
		if also != nil {
			also(w, t)
		}
	}}
}

func offInALastBit(w *meadow, _ netplay.Turn[keys]) {
	for i := range w.moths {
		w.moths[i].x = math.Nextafter32(w.moths[i].x, 2000)
	}
}

func playMeadow(t *testing.T, r meadowRules, test func(*testing.T, *meadowMatch)) {
	t.Helper()
	netplaytest.Run(t, r, setup{Config: netclock.Config{Logger: quiet.Logger}}, test)
}

func joinMeadow(t *testing.T, m *meadowMatch, link string, r meadowRules) (p *meadowPeer, told *[]netplay.Mismatch) {
	return joinMeadowOn(m, named(t, link), r)
}

// steady returns a link that has only its delay, so that nothing that goes wrong is a lost packet's doing.
func steady(t *testing.T, name string) netsim.Profile {
	link := named(t, name)
	link.Up.Loss, link.Up.Jitter, link.Down.Loss, link.Down.Jitter = 0, 0, 0, 0
	return link
}

func joinMeadowOn(m *meadowMatch, link netsim.Profile, r meadowRules) (p *meadowPeer, told *[]netplay.Mismatch) {
	p, told = m.JoinWith(link, restless(uint64(len(m.Clients))), r, netplay.Options{}), new([]netplay.Mismatch)
	p.Game.OnMismatch(func(m netplay.Mismatch) { *told = append(*told, m) })
	return p, told
}

// meanSnapshot plays for a time, and returns the bytes.
func meanSnapshot(m *meadowMatch, p *meadowPeer, d time.Duration) int64 {
	before := p.Game.Stats()
	m.Play(d)
	return (p.Game.Stats().StateBytes - before.StateBytes) / (p.Game.Stats().States - before.States)
}

func TestAClientIsSentTurnsWhileItAgreesAndDifferencesWhileItDoesNot(t *testing.T) {
	t.Parallel()
	const moths, turnsOnly = 300, 30
	playMeadow(t, meadowOf(moths, 40_000, nil), func(t *testing.T, m *meadowMatch) {
		isOff := false
		p, told := joinMeadowOn(m, steady(t, "broadband"), meadowOf(moths, 0, func(w *meadow, t netplay.Turn[keys]) {
			if isOff {
				offInALastBit(w, t)
			}
		}))
		m.Play(3 * time.Second)
		truth, starved := map[netclock.Tick][]moth{}, p.Game.Stats().StarvedFrames
		m.Host.OnDraw = func(netplay.View[meadow]) {
			w, tick := m.Host.Game.Confirmed()
			truth[tick] = slices.Clone(w.moths)
		}
		m.Play(200 * ms)
		p.OnDraw = func(netplay.View[meadow]) {
			if w, tick := p.Game.Confirmed(); !slices.Equal(w.moths, truth[tick]) {
				t.Fatalf("tick %d is confirmed, and is not the host's", tick)
			}
		}
		agreeing := meanSnapshot(m, p, 2*time.Second)
		isOff = true
		differing := meanSnapshot(m, p, 3*time.Second)
		isOff = false
		m.Play(3 * time.Second)
		if again := meanSnapshot(m, p, 2*time.Second); agreeing > turnsOnly || again > turnsOnly || differing < 2*turnsOnly || differing > moths {
			t.Errorf("a snapshot takes %d bytes, then %d, and then %d", agreeing, differing, again)
		}
		if starved = p.Game.Stats().StarvedFrames - starved; len(*told) > 0 || starved > 0 {
			t.Errorf("it was told of %v, and %d frames starved", *told, starved)
		}
		m.Settle()
	})
}

func TestTheChangeToDifferencesLeavesNoGapOnAFarLink(t *testing.T) {
	t.Parallel()
	playMeadow(t, meadowOf(10, 0, nil), func(t *testing.T, m *meadowMatch) {
		p, _ := joinMeadow(t, m, "far", meadowOf(10, 0, func(w *meadow, t netplay.Turn[keys]) {
			if t.Tick > 150 {
				offInALastBit(w, t)
			}
		}))
		m.Play(4 * time.Second)
		before := p.Game.Stats().States
		if m.Play(2 * time.Second); p.Game.Stats().States-before < 57 {
			t.Errorf("it has had %d states of 60", p.Game.Stats().States-before)
		}
		m.Settle()
	})
}

func TestAPauseOrAnEndInTheVeryTickThatDiffersStillLeavesTheHostsState(t *testing.T) {
	t.Parallel()
	for _, stop := range []func(netclock.HostControls) error{pause, netclock.HostControls.EndMatch} {
		playMeadow(t, meadowOf(10, 0, nil), func(t *testing.T, m *meadowMatch) {
			isOff := false
			joinMeadow(t, m, "far", meadowOf(10, 0, func(w *meadow, t netplay.Turn[keys]) {
				if _, last := m.Host.Game.Confirmed(); isOff && t.Tick == last {
					offInALastBit(w, t)
				}
			}))
			m.Play(4 * time.Second)
			control(t, m, stop)
			isOff = true
			m.Settle()
		})
	}
}

func TestAnEdgeThatLastBitsDecideIsNoMismatch(t *testing.T) {
	t.Parallel()
	const edge = 100.1
	rulesWith := func(off float32) meadowRules {
		return meadowRules{Name: "edge", Start: func() meadow { return meadow{moths: []moth{{x: edge}}} }, Step: func(w *meadow, _ netplay.Turn[keys]) {
			if w.moths[0].x+off > edge {
				w.steps++
			}
		}}
	}
	playMeadow(t, rulesWith(0), func(t *testing.T, m *meadowMatch) {
		_, rounding := joinMeadow(t, m, "broadband", rulesWith(1e-5))
		_, faulty := joinMeadow(t, m, "broadband", rulesWith(1))
		m.Play(3 * time.Second)
		if m.Settle(); len(*rounding) > 0 || len(*faulty) != 1 {
			t.Errorf("for last bits it was told %v, and for a fault %v", *rounding, *faulty)
		}
	})
}

func TestAFaultIsNamedAtAnySizeWithOtherBitsAndUnderHide(t *testing.T) {
	t.Parallel()
	faults := map[string]struct {
		field string
		spoil func(*meadow, netplay.Turn[keys])
	}{
		"none":     {"", func(*meadow, netplay.Turn[keys]) {}},
		"a number": {"meadow.steps", func(w *meadow, _ netplay.Turn[keys]) { w.steps++ }},
		"a place":  {"meadow.moths[7].y", func(w *meadow, _ netplay.Turn[keys]) { w.moths[7].y += 0.5 }},
		"a tremor": {"meadow.moths[", func(w *meadow, _ netplay.Turn[keys]) { w.moths[7].y += rand.Float32() / 100 }},
		"one tick": {"meadow.tiles[5]", func(w *meadow, t netplay.Turn[keys]) {
			if t.Tick == 70 {
				w.tiles[5]++
			}
		}},
	}
	for name, fault := range faults {
		for _, way := range []string{"the same bits", "other bits", "Hide", "Cull"} {
			if name == "one tick" && (way == "Hide" || way == "Cull") { // those are only sampled
				continue
			}
			host, client := meadowOf(50, 20_000, nil), meadowOf(50, 0, func(w *meadow, t netplay.Turn[keys]) {
				if fault.spoil(w, t); way != "the same bits" {
					offInALastBit(w, t)
				}
			})
			if halve := func(w *meadow, _ netplay.PlayerID) { w.moths = w.moths[:25] }; way == "Hide" {
				host.Hide, client.Hide = halve, halve
			} else if way == "Cull" {
				host.Cull, client.Cull = halve, halve
			}
			playMeadow(t, host, func(t *testing.T, m *meadowMatch) {
				_, told := joinMeadow(t, m, "broadband", client)
				m.Play(3500 * ms)
				if got := fmt.Sprint(*told); len(*told) != min(len(fault.field), 1) || !strings.Contains(got, fault.field) {
					t.Errorf("%s with %s: it was told %s", name, way, got)
				}
			})
		}
	}
}

func TestTheFirstLookBackFindsThePastAsItWas(t *testing.T) {
	t.Parallel()
	past, looks := map[int][]moth{}, 0
	r := meadowOf(600, 10_000, nil)
	r.Worlds, r.Blend = netplay.TwoWorlds, func(_, to meadow, _ float64) meadow { return to }
	r.Step = func(w *meadow, turn netplay.Turn[keys]) {
		for range netplay.Commands[nextLevel](turn) {
			seen := netplay.Seen(turn, w, 2)
			if looks++; seen.steps > w.steps-5 || !slices.Equal(seen.moths, past[seen.steps]) {
				t.Errorf("at step %d, step %d is not as it was", w.steps, seen.steps)
			}
		}
		w.steps++
		w.moths[w.steps*7%len(w.moths)].x, w.moths[w.steps%3].y = float32(w.steps), float32(w.steps)
		if w.steps%4 == 0 {
			w.moths = append(w.moths, moth{})
		}
		past[w.steps] = slices.Clone(w.moths)
	}
	playMeadow(t, r, func(t *testing.T, m *meadowMatch) {
		quietly := r
		quietly.Step = func(*meadow, netplay.Turn[keys]) {}
		p, _ := joinMeadow(t, m, "far", quietly)
		m.Play(5 * time.Second)
		must(t, netplay.Command(p.Game, nextLevel{}))
		if m.Play(time.Second); looks != 1 {
			t.Errorf("it has looked %d times", looks)
		}
	})
}

func TestAnOutageIsNoMismatch(t *testing.T) {
	t.Parallel()
	countsSilence := meadowOf(0, 0, func(w *meadow, t netplay.Turn[keys]) {
		if len(t.Players) > 0 && t.Players[0].Missing {
			w.word += "z"
		}
	})
	playMeadow(t, countsSilence, func(t *testing.T, m *meadowMatch) {
		p, told := joinMeadow(t, m, "broadband", countsSilence)
		for _, cut := range []time.Duration{300 * ms, 2 * time.Second, 15 * time.Second} {
			m.Play(2 * time.Second)
			p.Path.Cut(cut)
			m.Play(cut + 3*time.Second)
		}
		if w := m.Settle(); len(*told) > 0 || len(w.word) < 450 {
			t.Errorf("after %d silent ticks it was told %v", len(w.word), *told)
		}
	})
}

// A wiretap keeps all that a client's link is given.
type wiretap struct {
	netclock.Conn
	heard chan []byte
}

func (w wiretap) Poll() (netclock.LinkEvent, bool) {
	e, ok := w.Conn.Poll()
	if len(e.Data) > 0 {
		w.heard <- e.Data
	}
	return e, ok
}

func (w wiretap) Attach(receive func(netclock.PeerID, netclock.Channel, []byte)) (func(), error) {
	return w.Conn.Attach(func(from netclock.PeerID, channel netclock.Channel, data []byte) {
		w.heard <- bytes.Clone(data)
		receive(from, channel, data)
	})
}

func TestNeitherACommandNorWhatHideRemovesReachesAnotherClient(t *testing.T) {
	t.Parallel()
	const secret = "open sesame"
	for _, way := range []string{"not kept", "hidden", "shown"} {
		r := meadowOf(5, 0, func(w *meadow, t netplay.Turn[keys]) {
			for _, said := range netplay.Commands[say](t) {
				if w.steps++; way != "not kept" {
					w.word = said.Text
				}
			}
		})
		if way == "hidden" {
			r.Hide = func(w *meadow, _ netplay.PlayerID) { w.word = "" }
		}
		playMeadow(t, r, func(t *testing.T, m *meadowMatch) {
			speaker, _ := joinMeadow(t, m, "lan", r)
			spy, _ := joinMeadow(t, m, "lan", r)
			spy.Game.Clock().Stop()
			tap := wiretap{spy.Conn, make(chan []byte, 1<<12)}
			must(t, spy.Game.Start(tap))
			m.Play(2 * time.Second)
			must(t, netplay.Command(speaker.Game, say{secret}))
			m.Settle()
			isHeard := false
			for range len(tap.heard) {
				isHeard = bytes.Contains(<-tap.heard, []byte(secret)) || isHeard
			}
			if isHeard != (way == "shown") {
				t.Errorf("a word that is %s was heard: %t", way, isHeard)
			}
		})
	}
}

func TestUnderHideASnapshotsSizeSaysNothingOfTheSecret(t *testing.T) {
	t.Parallel()
	var sizes [2]int64
	for i := range sizes {
		r := meadowOf(5, 0, func(w *meadow, t netplay.Turn[keys]) { w.word = strings.Repeat("x", i*t.Rand.IntN(500)) })
		r.Hide = func(w *meadow, _ netplay.PlayerID) { w.word, w.moths = "", nil }
		playMeadow(t, r, func(_ *testing.T, m *meadowMatch) {
			p := m.Join("lan", idle)
			m.Play(time.Second)
			sizes[i] = meanSnapshot(m, p, 3*time.Second)
		})
	}
	if sizes[0] != sizes[1] {
		t.Errorf("a snapshot takes %d bytes, and with a secret %d", sizes[0], sizes[1])
	}
}

func TestCullLeavesOutWhatIsFarAndKeepsTheDiceKnown(t *testing.T) {
	t.Parallel()
	rolled := map[netclock.Tick]int{}
	r := meadowOf(100, 0, nil)
	r.Step = func(w *meadow, t netplay.Turn[keys]) {
		if w.steps = t.Rand.IntN(1000); rolled[t.Tick] != 0 && rolled[t.Tick] != w.steps {
			panic("two peers have rolled differently")
		}
		rolled[t.Tick] = w.steps
	}
	r.Cull = func(w *meadow, _ netplay.PlayerID) { w.moths = w.moths[:10] }
	playMeadow(t, r, func(t *testing.T, m *meadowMatch) {
		p, _ := joinMeadow(t, m, "wifi", r)
		m.Play(2 * time.Second)
		if w := m.Settle(); len(w.moths) != 100 || len(p.View.Predicted.moths) != 10 {
			t.Errorf("the host has %d, and the client %d", len(w.moths), len(p.View.Predicted.moths))
		}
	})
}

func TestATickTakesOnePacketEachWay(t *testing.T) {
	t.Parallel()
	// QUIC answers each with a packet of its own, and there are four pings a second.
	const seconds, most = 8, 2*30 + 4 + 4
	for _, mode := range []netplay.Mode{netplay.Snapshots, netplay.Lockstep} {
		r := meadowOf(10, 0, func(_ *meadow, t netplay.Turn[keys]) { netplay.Emit(t, netplay.Nobody, bang{}) })
		r.Mode = mode
		playMeadow(t, r, func(t *testing.T, m *meadowMatch) {
			link := named(t, "broadband")
			link.Up.Loss, link.Down.Loss = 0, 0
			p := m.JoinWith(link, restless(1), r, netplay.Options{})
			m.Play(4 * time.Second)
			up, down := p.Path.Carried()
			heard := gather[bang](p.Game)
			if m.Play(seconds * time.Second); len(*heard) < seconds*30-3 {
				t.Errorf("%v: it has heard %d effects", mode, len(*heard))
			}
			if upNow, downNow := p.Path.Carried(); max(upNow.Packets-up.Packets, downNow.Packets-down.Packets) > seconds*most {
				t.Errorf("%v: %d packets a second up, and %d down", mode, (upNow.Packets-up.Packets)/seconds, (downNow.Packets-down.Packets)/seconds)
			}
		})
	}
}

func TestInputsThatNeverRestCostNoMoreThanASmallWorld(t *testing.T) {
	t.Parallel()
	playMeadow(t, meadowOf(0, 0, nil), func(t *testing.T, m *meadowMatch) {
		for range 8 {
			var k keys
			m.Join("far", func() keys { k.Move++; return k })
		}
		m.Play(3 * time.Second)
		if size := meanSnapshot(m, m.Clients[0], 2*time.Second); size > 150 {
			t.Errorf("a snapshot takes %d bytes", size)
		}
		m.Settle()
	})
}
