//go:build !js

package netplay_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/long"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netsim/roomsim"
)

var (
	roomMixSeeds = flag.Int("room-mixes", 6, "the number of seeded mixes of features in a room")
	firstRoomMix = flag.Uint64("first-room-mix", 0, "the seed of the first")
)

// A roomMix is a mix in which any peer may crash, quit or be cut off at any time. A spectator, whom nothing befalls, hears what has really run.
type roomMix struct {
	*testing.T
	*tallyMatch
	room      *roomsim.Room
	rules     tallyRules
	options   netplay.Options
	random    *rand.Rand
	witness   *member
	members   []*member
	last      int // of the numbers
	confirmed map[[2]int]sighting
	hosts     map[netplay.PlayerID]bool
	lastHost  *tallyPeer
}

type sighting struct {
	world string
	by    *member
}

// An aside follows each order, for every other player.
type aside struct{ Number int }

func (a aside) VisibleTo(p netplay.PlayerID) bool { return a.Number%2 == int(p%2) }

type member struct {
	*tallyPeer
	keys    *clicker
	second  *netplay.Guest
	was     netplay.PlayerID
	ordered []int
	heard   *[]int
	asides  []int
	// hearsAfter is the last number from before it had surely joined, or 0 until then.
	hearsAfter int
	// backAt is when it is surely in touch again. Until then it may see ticks that are undone, which no remaining player has.
	backAt time.Time
}

func (x *roomMix) add(m *member) *member {
	m.heard = &[]int{}
	hear := func(kind string, number int) {
		if slices.Contains(*m.heard, number) && !m.MayFail {
			x.Errorf("%s player %d hears %s %d again", now(), m.View.Me, kind, number)
		}
		*m.heard = append(*m.heard, number)
	}
	netplay.OnEffect(m.Game, func(c click, _ time.Duration) { hear("click", c.Number) })
	netplay.OnEffect(m.Game, func(e echo, _ time.Duration) { hear("echo", e.Number) })
	netplay.OnEffect(m.Game, func(a aside, _ time.Duration) { m.asides = append(m.asides, a.Number) })
	m.OnUpdate = func() {
		w, tick := m.Game.Confirmed()
		if tick == 0 || m.MayFail || time.Now().Before(m.backAt) || m.View.Lost != nil {
			return
		}
		if m.hearsAfter == 0 {
			m.hearsAfter = x.last + 1
		}
		key, ours := [2]int{w.Places[netplay.Nobody], int(tick)}, fmt.Sprint(w.Ticks, w.Places, w.Ran)
		if theirs, found := x.confirmed[key]; !found || m == x.witness && theirs.world == ours {
			x.confirmed[key] = sighting{ours, m}
		} else if theirs.world != ours {
			x.Fatalf("tick %d is %s for player %d, and was %s for player %d", tick, ours, m.View.Me, theirs.world, theirs.by.View.Me)
		}
	}
	x.members = append(x.members, m)
	return m
}

func now() string { return time.Now().Format("04:05.000") }

func oneOf[T any](x *roomMix, choices ...T) T { return choices[x.random.IntN(len(choices))] }

func (x *roomMix) join() {
	m := &member{keys: &clicker{}}
	x.room.Router, x.room.IsBrowser = oneOf(x, roomsim.Easy, roomsim.Easy, roomsim.Hard, roomsim.NoUDP), x.random.IntN(3) == 0
	m.tallyPeer = x.JoinWith(named(x.T, oneOf(x, "lan", "broadband", "wifi", "mobile")), m.keys.read, x.rules, x.options)
	x.Log(now(), "one joins from", x.room.Router, x.room.IsBrowser)
	x.add(m)
}

// doubt forgets what only one who is about to drop out has seen.
func (x *roomMix) doubt(m *member, d time.Duration) {
	m.backAt = time.Now().Add(d + 15*time.Second)
	maps.DeleteFunc(x.confirmed, func(_ [2]int, s sighting) bool { return s.by == m })
}

func (x *roomMix) players() []*member {
	return slices.DeleteFunc(slices.Clone(x.members), func(m *member) bool { return m == x.witness || m.MayFail })
}

// befall leaves a player who has been there for a while, since a match needs one.
func (x *roomMix) befall(m *member) {
	isSettled := func(other *member) bool {
		return other != m && other.hearsAfter != 0 && x.last-other.hearsAfter > 12 && time.Now().After(other.backAt)
	}
	if !slices.ContainsFunc(x.players(), isSettled) {
		return
	}
	switch x.random.IntN(7) {
	case 0, 1:
		x.Log(now(), "player", m.View.Me, "quits")
		x.doubt(m, 0)
		m.Leave()
	case 2:
		x.Log(now(), "player", m.View.Me, "crashes")
		x.doubt(m, 0)
		x.Kill(m.tallyPeer)
	case 3:
		x.Log(now(), "player", m.View.Me, "restarts")
		x.doubt(m, 0)
		was := m.View.Me
		x.add(&member{tallyPeer: x.Restart(m.tallyPeer), keys: m.keys, was: was})
	default:
		outage := oneOf(x, 300*ms, time.Second, 1400*ms, 2*time.Second, 12*time.Second)
		x.Log(now(), "player", m.View.Me, "is cut off for", outage)
		x.doubt(m, outage)
		m.Path.Cut(outage)
	}
}

func (x *roomMix) control(use func(netclock.HostControls) error) {
	_ = x.Host.Game.Control(func(h netclock.HostControls) { _ = use(h) }) // the host may be gone, or have too many changes under way
}

func (x *roomMix) act() {
	players := x.players()
	m := oneOf(x, players...)
	host := slices.IndexFunc(players, func(m *member) bool { return m.tallyPeer == x.Host })
	if x.hosts[x.Host.View.Me] = true; x.Host != x.lastHost {
		x.lastHost = x.Host
		x.Log(now(), "player", x.Host.View.Me, "hosts")
	}
	switch action := x.random.IntN(40); {
	case action <= 2 && len(players) < 5:
		x.join()
	case action == 3:
		x.befall(m)
	case action == 4 && host >= 0:
		x.befall(players[host])
	case action == 5 && host >= 0: // and then whoever takes over, as it does so
		x.befall(players[host])
		x.Play(oneOf(x, 0, 60*ms, 150*ms, 1500*ms) + time.Duration(x.random.IntN(100))*ms)
		x.befall(oneOf(x, x.players()...))
	case action == 6:
		_ = x.Host.Game.HandOver(m.View.Me) // that may be itself, or one who is away
	case action == 7:
		x.control(pause)
	case action <= 10:
		x.control(netclock.HostControls.Resume)
	case action == 11:
		scale := oneOf(x, 0.5, 1, 2)
		x.control(func(h netclock.HostControls) error { return h.SetScale(scale) })
	case action == 12:
		x.control(oneOf(x, netclock.HostControls.EndMatch, startMatch))
		x.Play(oneOf(x, 0, time.Second))
		x.control(startMatch)
	case action == 13 && m.second == nil:
		m.second, _ = m.Game.AddPlayer("second", resting)
	case action <= 18:
		m.keys.Move = int8(x.random.IntN(3) - 1)
	case action <= 26:
		x.last++
		m.keys.Press = x.last
	default:
		x.last++
		m.ordered = append(m.ordered, x.last)
		must(x.T, netplay.Command(m.Game, order{x.last}))
	}
}

func (x *roomMix) check() {
	var hosts, orders []int
	for _, m := range x.members {
		orders = append(orders, m.ordered...)
	}
	truth := only(*x.witness.heard, orders)
	for _, m := range x.members {
		who := fmt.Sprint("player ", m.View.Me)
		if m.MayFail {
			continue
		}
		if m.Game.Control(func(netclock.HostControls) {}) == nil {
			hosts = append(hosts, int(m.View.Me))
		}
		if m.View.Lost != nil || (m.was != netplay.Nobody && m.View.Me != m.was) {
			x.Errorf("%s was %d, and has %v", who, m.was, m.View.Lost)
		}
		wantNumbers(x.T, who+", its commands", only(truth, m.ordered), m.ordered)
		owed := slices.DeleteFunc(slices.Clone(truth), func(n int) bool { return n < m.hearsAfter })
		wantNumbers(x.T, who+", what it heard", only(owed, *m.heard), owed)
		asides := slices.Sorted(slices.Values(only(m.asides, owed))) // a host that was cut off has heard some early
		slices.Sort(owed)
		wantNumbers(x.T, who+", its asides", asides, slices.DeleteFunc(owed, func(n int) bool { return !aside{n}.VisibleTo(m.View.Me) }))
	}
	if len(hosts) != 1 || len(x.hosts) < 2 {
		x.Errorf("these host: %v, and these have: %v", hosts, x.hosts)
	}
}

func TestInAnyMixOfCrashesAllWhoAreLeftAgreeUnderOneHost(t *testing.T) {
	t.Parallel()
	long.Only(t)
	for i := range uint64(*roomMixSeeds) {
		seed := *firstRoomMix + i
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			x := &roomMix{room: &roomsim.Room{}, random: rand.New(rand.NewPCG(seed, 3)), confirmed: map[[2]int]sighting{}, hosts: map[netplay.PlayerID]bool{}}
			x.rules = tallying(modes[seed%3], func(w *tally, t tallyTurn) {
				if w.Ticks == 1 { // which tells one match from another
					w.Places[netplay.Nobody] = int(t.NewID(netplay.Nobody) % 1e9)
				}
				for _, o := range netplay.Commands[order](t) {
					netplay.EmitConfirmed(t, aside(o))
				}
			})
			x.rules.Worlds, x.options = netplay.OneWorld+netplay.Worlds(seed/3%2), netplay.Options{Bots: x.random.IntN(2), InputDelay: x.random.IntN(3), KeepPlace: 5 * time.Minute}
			first := &member{keys: &clicker{}}
			s := tallySetup{Seed: seed, Options: x.options, HostInput: first.keys.read, Network: x.room, Config: netclock.Config{TickRate: oneOf(x, 20, 30, 60)}}
			playTally(t, x.rules, s, func(t *testing.T, m *tallyMatch) {
				x.T, x.tallyMatch, first.tallyPeer = t, m, m.Host
				x.add(first)
				x.witness = x.add(&member{tallyPeer: m.Join("lan", nil)})
				x.join()
				x.join()
				m.Play(3 * time.Second)
				for range 200 {
					x.act()
					m.Play(time.Duration(x.random.Int64N(int64(400 * ms))))
				}
				m.Play(25 * time.Second)
				if x.control(netclock.HostControls.Resume); !m.Host.Game.Clock().InMatch() {
					x.control(startMatch)
				}
				m.Play(5 * time.Second)
				m.Settle()
				x.check()
			})
		})
	}
}
