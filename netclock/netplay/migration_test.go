//go:build !js

package netplay_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/long"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netplay/netplaytest"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/netsim/roomsim"
	"github.com/ebitempo/ebitempo/netclock/roomlink"
)

// An evening is a match in a room, in which everyone walks, presses and gives orders all the time.
type evening struct {
	*testing.T
	*tallyMatch
	room    *roomsim.Room
	rules   tallyRules
	options netplay.Options
	players []*friend
	last    int // of the numbers
	// confirmed has each tick's world, as the first to confirm it had it.
	confirmed map[netclock.Tick]string
	everAway  map[netplay.PlayerID]bool
}

type friend struct {
	*tallyPeer
	keys             clicker
	ordered, pressed []int
	heard            *[]int
	hearsAfter       int
	// isDoubtful is for one who may see ticks that are then undone.
	isDoubtful bool
}

type eveningSetup struct {
	rules   tallyRules
	options netplay.Options
	config  netclock.Config
	room    roomsim.Room
	links   []string // of the players who join
	seed    uint64
	network func(*roomsim.Room) netplaytest.Network
}

func playEvening(t *testing.T, s eveningSetup, test func(*evening)) {
	t.Helper()
	first := &friend{keys: clicker{Move: 1}}
	if s.links == nil {
		s.links = []string{"broadband", "wifi", "wifi"}
	}
	s.config.TickRate = 30
	var network netplaytest.Network = &s.room
	if s.network != nil {
		network = s.network(&s.room)
	}
	playTally(t, s.rules, tallySetup{HostInput: first.keys.read, Options: s.options, Config: s.config, Network: network, Seed: s.seed}, func(t *testing.T, m *tallyMatch) {
		e := &evening{T: t, tallyMatch: m, room: &s.room, rules: s.rules, confirmed: map[netclock.Tick]string{}, everAway: map[netplay.PlayerID]bool{}}
		first.tallyPeer = m.Host
		e.add(first)
		for _, link := range s.links {
			e.join(link)
		}
		e.Play(5 * time.Second)
		test(e)
	})
}

func inEachEvening(t *testing.T, s eveningSetup, test func(*evening)) {
	t.Helper()
	for _, mode := range someOf(t, modes) {
		s.rules = tallying(mode, nil)
		t.Run(mode.String(), func(t *testing.T) { playEvening(t, s, test) })
	}
}

func (e *evening) join(link string) *friend {
	f := &friend{keys: clicker{Move: 1}}
	f.tallyPeer = e.JoinWith(named(e.T, link), f.keys.read, e.rules, e.options)
	playUntil(e.T, e.tallyMatch, 10*time.Second, "a seat", func() bool { return f.View.Me != netplay.Nobody })
	return e.add(f)
}

func (e *evening) add(f *friend) *friend {
	f.heard, f.hearsAfter = numbers(f.Game), -1
	f.OnUpdate = func() {
		w, tick := f.Game.Confirmed()
		if tick == 0 || f.isDoubtful {
			return
		}
		if f.hearsAfter < 0 {
			f.hearsAfter = len(w.Ran)
		}
		ours := fmt.Sprint(w.Ticks, w.Places, len(w.Ran))
		if theirs, found := e.confirmed[tick]; found && theirs != ours {
			e.Fatalf("tick %d was confirmed as %s, and is %s for player %d", tick, theirs, ours, f.View.Me)
		}
		e.confirmed[tick] = ours
		for _, p := range f.View.Here {
			e.everAway[p.ID] = e.everAway[p.ID] || p.Away
		}
	}
	e.players = append(e.players, f)
	return f
}

// busy plays with an order or a press from each player in every 100 ms.
func (e *evening) busy(d time.Duration) {
	for i := range int(d / (100 * ms)) {
		for _, f := range e.players {
			if e.last++; f.MayFail {
				continue
			} else if i%3 == 0 {
				f.keys.Press, f.pressed = e.last, append(f.pressed, e.last)
			} else {
				f.ordered = append(f.ordered, e.last)
				must(e.T, netplay.Command(f.Game, order{e.last}))
			}
		}
		e.Play(100 * ms)
	}
}

func (e *evening) kill(f *friend) {
	f.isDoubtful = true
	e.Kill(f.tallyPeer)
}

func (e *evening) cut(f *friend, d time.Duration) {
	f.isDoubtful = true
	f.Path.Cut(d)
}

func (e *evening) hostID() netplay.PlayerID { return e.Host.View.Me }

func presenceOf(v netplay.View[tally], id netplay.PlayerID) (netplay.Presence, bool) {
	i := slices.IndexFunc(v.Here, func(p netplay.Presence) bool { return p.ID == id })
	if i < 0 {
		return netplay.Presence{}, false
	}
	return v.Here[i], true
}

// settle checks that all who are left have one host and one world, and that everything has happened once.
func (e *evening) settle(host netplay.PlayerID) tally {
	e.Helper()
	e.Play(2 * time.Second)
	w := e.Settle()
	if distinct := slices.Compact(slices.Sorted(slices.Values(w.Ran))); len(distinct) != len(w.Ran) {
		e.Errorf("something has run twice: %v", w.Ran)
	}
	for i, f := range e.players {
		if f.MayFail {
			continue
		}
		who := fmt.Sprint("player ", f.View.Me)
		if p, _ := presenceOf(f.View, host); !p.Hosts || f.View.Lost != nil || (f.Game.Control(func(netclock.HostControls) {}) == nil) != (f.View.Me == host) {
			e.Errorf("%s, number %d, should have %d as the host: %+v, %v", who, i, host, f.View.Here, f.View.Lost)
		}
		wantNumbers(e.T, who+", its commands", only(w.Ran, f.ordered), f.ordered)
		if distinct := slices.Compact(slices.Sorted(slices.Values(*f.heard))); len(distinct) != len(*f.heard) {
			e.Errorf("%s has heard something twice: %v", who, *f.heard)
		}
		owed := w.Ran[max(f.hearsAfter, 0):]
		wantNumbers(e.T, who+", what it heard", only(owed, *f.heard), owed)
	}
	return w
}

func TestAMatchOutlivesItsHost(t *testing.T) {
	t.Parallel()
	for _, quits := range []bool{true, false} {
		t.Run(fmt.Sprint("quits=", quits), func(t *testing.T) {
			inEachEvening(t, eveningSetup{options: netplay.Options{Bots: 1}}, func(e *evening) {
				host := e.players[0]
				if e.busy(2 * time.Second); quits {
					must(e.T, netplay.Command(host.Game, order{-1}))
					host.Leave()
				} else {
					e.kill(host)
				}
				e.busy(4 * time.Second)
				newcomer := e.join("wifi")
				e.busy(3 * time.Second)
				w := e.settle(2)
				if p, isListed := presenceOf(e.Host.View, 1); isListed == quits || (isListed && !p.Away) || slices.Contains(w.Ran, -1) != quits {
					e.Errorf("the first host is %+v, and its last command is in %v", p, w.Ran)
				}
				for i, f := range e.players[1:4] {
					// Each has held a key since it came, and nobody's game has let go of it.
					if id := netplay.PlayerID(i + 2); f.View.Me != id || e.everAway[id] || w.Places[id] < w.Ticks-120 {
						e.Errorf("player %d is %d, at %d after %d ticks; away: %v", id, f.View.Me, w.Places[id], w.Ticks, e.everAway[id])
					}
					if lost := len(f.pressed) - len(only(w.Ran, f.pressed)); lost > 0 {
						e.Errorf("player %d has lost %d presses", f.View.Me, lost)
					}
				}
				if _, hasBot := presenceOf(e.Host.View, 1<<31); newcomer.View.Me <= 4 || !hasBot || netclock.Tick(w.Ticks) != e.Host.Game.Clock().Tick() {
					e.Errorf("after %d of %d ticks, these are here: %+v", w.Ticks, e.Host.Game.Clock().Tick(), e.Host.View.Here)
				}
			})
		})
	}
}

func TestALargeWorldIsHandedOverWithoutBeingSentAgain(t *testing.T) {
	t.Parallel()
	const level = 500_000
	for _, mode := range someOf(t, modes) {
		for _, quits := range []bool{true, false} {
			r := meadowOf(300, level, nil)
			r.Mode = mode
			netplaytest.Run(t, r, setup{Config: netclock.Config{Logger: quiet.Logger}, HostInput: restless(9), Network: &roomsim.Room{}}, func(t *testing.T, m *meadowMatch) {
				link := steady(t, "broadband") // with losses, the two may have no state in common
				heir, _ := joinMeadowOn(m, link, r)
				link.Up.Delay, link.Down.Delay = 30*ms, 30*ms
				other, _ := joinMeadowOn(m, link, r)
				playUntil(t, m, 30*time.Second, "both have the level", func() bool { return heir.View.Ready && other.View.Ready })
				m.Play(3 * time.Second)
				carried := func() int {
					up, down := other.Path.Carried()
					return int(up.Bytes + down.Bytes)
				}
				before := carried()
				if quits {
					m.Host.Leave()
				} else {
					heir.Path.Cut(300 * ms) // so that it needs the other's last ticks
					m.Play(150 * ms)
					m.Kill(m.Host)
				}
				m.Play(3 * time.Second)
				_, tick := other.Game.Confirmed()
				if m.Host != heir || heir.Game.Clock().Tick()-tick > 15 || carried()-before > level/4 {
					t.Errorf("%v, quits=%v: it is at tick %d of %d, after %d bytes", mode, quits, tick, heir.Game.Clock().Tick(), carried()-before)
				}
				m.Settle()
			})
		}
	}
}

// A wrappingRoom wraps the link of its last player, as a game that counts its bytes might.
type wrappingRoom struct {
	*roomsim.Room
	untilLast int
}

func (r *wrappingRoom) Connect(path *netsim.Path) (netclock.Conn, error) {
	conn, err := r.Room.Connect(path)
	if r.untilLast--; err != nil || r.untilLast != 0 {
		return conn, err
	}
	return struct{ netclock.Conn }{conn}, nil
}

func TestAPlayerWithAWrappedLinkComesBackToTheNewHost(t *testing.T) {
	t.Parallel()
	wrapLast := func(r *roomsim.Room) netplaytest.Network { return &wrappingRoom{r, 4} }
	for _, quits := range []bool{true, false} {
		t.Run(fmt.Sprint("quits=", quits), func(t *testing.T) {
			inEachEvening(t, eveningSetup{network: wrapLast}, func(e *evening) {
				wrapped := e.players[3]
				if e.busy(time.Second); quits {
					e.players[0].Leave()
				} else {
					wrapped.isDoubtful = true // nobody can ask it what it has seen
					e.kill(e.players[0])
				}
				e.busy(15 * time.Second)
				if e.settle(2); wrapped.View.Me != 4 {
					e.Errorf("it is player %d", wrapped.View.Me)
				}
			})
		})
	}
}

func TestNoTickIsUndoneThatOnlyAnotherPlayerHasHad(t *testing.T) {
	t.Parallel()
	inEachEvening(t, eveningSetup{}, func(e *evening) {
		e.busy(time.Second)
		e.players[1].Path.Set(netsim.Profile{Down: netsim.Direction{Loss: 1}}) // the heir falls behind
		e.busy(400 * ms)
		e.kill(e.players[0])
		e.Play(100 * ms)
		e.players[1].Path.Set(named(e.T, "broadband"))
		_, heirs := e.players[1].Game.Confirmed()
		if _, others := e.players[2].Game.Confirmed(); others <= heirs {
			e.Fatalf("the heir has tick %d, and another %d", heirs, others)
		}
		e.busy(4 * time.Second)
		e.settle(2)
	})
}

func TestAHostHandsOverOnPurposeAndTakesItBack(t *testing.T) {
	t.Parallel()
	inEachEvening(t, eveningSetup{}, func(e *evening) {
		var file bytes.Buffer
		first := e.players[0]
		recording, err := first.Game.Record(&file)
		must(e.T, err)
		if !errors.Is(first.Game.HandOver(9), netclock.ErrNoPeer) || !errors.Is(e.players[1].Game.HandOver(1), netclock.ErrNotHost) {
			e.Error("a handover that cannot be is not refused")
		}
		must(e.T, first.Game.HandOver(4))
		if e.busy(5 * time.Second); e.hostID() != 4 {
			e.Fatalf("player %d hosts", e.hostID())
		}
		if err := recording.Close(); !errors.Is(err, netclock.ErrNotHost) {
			e.Errorf("the recording has ended with %v", err)
		}
		if replay, err := netplay.OpenReplay(e.rules, bytes.NewReader(file.Bytes()), nil); err != nil || replay.Length() == 0 {
			e.Errorf("its file: %v", err)
		}
		must(e.T, e.Host.Game.HandOver(1))
		e.busy(5 * time.Second)
		if e.settle(1); slices.Contains(slices.Collect(maps.Values(e.everAway)), true) {
			e.Errorf("away: %v", e.everAway)
		}
	})
}

func TestAPlayersRecordingGoesOnThroughItsOwnTakeover(t *testing.T) {
	t.Parallel()
	playEvening(t, eveningSetup{rules: tallying(netplay.Rollback, nil)}, func(e *evening) {
		var file bytes.Buffer
		recording, err := e.players[1].Game.Record(&file)
		must(e.T, err)
		e.busy(time.Second)
		e.kill(e.players[0])
		e.busy(4 * time.Second)
		w := e.settle(2)
		must(e.T, recording.Close())
		wantReplay(e.T, e.rules, file.Bytes(), w)
	})
}

func TestAHostThatWasCutOffOrAsleepComesBackAsAPlayer(t *testing.T) {
	t.Parallel()
	for _, outage := range firstOf(1, 2*time.Second, 20*time.Second) {
		t.Run(outage.String(), func(t *testing.T) {
			inEachEvening(t, eveningSetup{}, func(e *evening) {
				first := e.players[0]
				e.busy(time.Second)
				e.cut(first, outage)
				for range outage / (100 * ms) {
					if e.busy(100 * ms); e.Host != first.tallyPeer && first.View.Lost == nil {
						e.Fatal("there are two hosts")
					}
				}
				e.busy(10 * time.Second)
				e.settle(2)
				e.players[1].isDoubtful = true
				e.Sleep(e.Host, outage)
				e.Play(outage + 10*time.Second)
				if e.settle(e.hostID()); first.View.Me != 1 || e.hostID() == 2 {
					e.Errorf("the first host is player %d, and %d hosts", first.View.Me, e.hostID())
				}
			})
		})
	}
}

func TestAHostThatCrashedGetsItsSeatBack(t *testing.T) {
	t.Parallel()
	playEvening(t, eveningSetup{rules: tallying(netplay.Snapshots, nil)}, func(e *evening) {
		must(e.T, e.Host.Game.Lock(true))
		e.Play(time.Second)
		e.players[0].isDoubtful = true
		again := e.add(&friend{tallyPeer: e.Restart(e.Host)})
		e.Play(3 * time.Second)
		if e.settle(2); again.View.Me != 1 {
			e.Errorf("it is back as player %d", again.View.Me)
		}
	})
}

func TestAPlayerWhoIsCutOffTakesNothingOver(t *testing.T) {
	t.Parallel()
	for _, links := range [][]string{{"broadband"}, {"broadband", "wifi"}} {
		playEvening(t, eveningSetup{rules: tallying(netplay.Snapshots, nil), links: links}, func(e *evening) {
			e.players[1].Path.Cut(20 * time.Second)
			if e.busy(19 * time.Second); e.players[1].View.Lost == nil || e.players[0].View.Lost != nil {
				e.Errorf("the player has %v, and the host %v", e.players[1].View.Lost, e.players[0].View.Lost)
			}
			e.busy(10 * time.Second)
			e.settle(1)
		})
	}
}

// sharedHome puts the first so many on one machine.
type sharedHome struct {
	*roomsim.Room
	first *netsim.Path
	left  int
}

func (h *sharedHome) Connect(path *netsim.Path) (netclock.Conn, error) {
	if h.left--; h.first == nil {
		h.first = path
	} else if h.left >= 0 {
		path = h.first
	}
	return h.Room.Connect(path)
}

func TestOnePlayerCannotDeposeAHostThatTheOthersHear(t *testing.T) {
	t.Parallel()
	for _, outage := range firstOf(1, 3*time.Second, 20*time.Second) {
		s := tallySetup{HostInput: resting, Network: &sharedHome{Room: &roomsim.Room{}, left: 3}}
		playTally(t, tallying(netplay.Snapshots, nil), s, func(t *testing.T, m *tallyMatch) {
			host, near := m.Host, m.Join("lan", resting)
			m.Join("lan", resting)
			m.Join("broadband", resting)
			m.Play(5 * time.Second)
			host.Path.Cut(outage)
			m.Play(outage - time.Second)
			must(t, netplay.Command(near.Game, order{7}))
			m.Play(20 * time.Second)
			if w := m.Settle(); m.Host != host || !slices.Equal(w.Ran, []int{7}) || netclock.Tick(w.Ticks) != host.Game.Clock().Tick() {
				t.Errorf("after %v, player %d hosts %+v", outage, m.Host.View.Me, w)
			}
		})
	}
}

func TestWithNoRendezvousNobodyTakesOver(t *testing.T) {
	t.Parallel()
	for _, quits := range []bool{true, false} {
		playEvening(t, eveningSetup{rules: tallying(netplay.Lockstep, nil)}, func(e *evening) {
			e.room.Internet.Stop()
			if e.busy(3 * time.Second); quits {
				e.players[0].Leave()
			} else {
				e.kill(e.players[0])
			}
			e.busy(20 * time.Second)
			for _, f := range e.players[1:] {
				if !errors.Is(f.View.Lost, roomlink.ErrRendezvous) || f.Game.Control(nil) == nil {
					e.Errorf("player %d has %v", f.View.Me, f.View.Lost)
				}
			}
			_, err := e.room.Internet.Start(nil, nil)
			must(e.T, err)
			e.busy(15 * time.Second)
			e.settle(2)
		})
	}
}

func TestTheNextTakesOverWhenTheHeirFailsToo(t *testing.T) {
	t.Parallel()
	for i, gap := range firstOf(2, 1520*ms, 0, 1450*ms, 1000*ms, 1600*ms, 1800*ms) {
		t.Run(gap.String(), func(t *testing.T) {
			playEvening(t, eveningSetup{rules: tallying(modes[i%3], nil), links: []string{"lan", "broadband", "wifi"}}, func(e *evening) {
				e.busy(time.Second)
				e.players[1].isDoubtful = true
				e.kill(e.players[0])
				e.Play(gap)
				e.kill(e.players[1])
				e.busy(12 * time.Second)
				e.settle(e.hostID())
			})
		})
	}
}

func TestTheNextTakesOverFromAnHeirWhoFailsInItsFirstMoment(t *testing.T) {
	t.Parallel()
	for seed := range uint64(long.Or(24, 2)) {
		playEvening(t, eveningSetup{rules: tallying(modes[seed%3], nil), links: []string{"broadband", "wifi", "wifi", "mobile"}, seed: seed}, func(e *evening) {
			e.kill(e.players[0])
			heir := -1
			playUntil(e.T, e.tallyMatch, 5*time.Second, "an heir", func() bool {
				heir = slices.IndexFunc(e.players[1:], func(f *friend) bool { return f.Conn.ID() == netclock.HostID })
				return heir >= 0
			})
			e.Play(time.Duration(seed%4+1) * 10 * ms)
			e.kill(e.players[1+heir])
			if e.busy(10 * time.Second); e.Host.MayFail {
				e.Fatalf("with seed %d, nobody hosts", seed)
			}
			e.settle(e.hostID())
		})
	}
}

func TestAnHeirWhoHasMissedANewcomerLeavesThemInLine(t *testing.T) {
	t.Parallel()
	playEvening(t, eveningSetup{rules: tallying(netplay.Snapshots, nil), links: []string{"lan", "wifi"}}, func(e *evening) {
		old := e.players[1]
		e.kill(e.players[2])
		e.cut(old, 8*time.Second)
		back := time.Now().Add(8 * time.Second)
		newcomer := e.join("broadband")
		e.Play(time.Until(back) - 300*ms)
		newcomer.isDoubtful, newcomer.FrameTime = true, 6*time.Second // so that it cannot win
		e.kill(e.players[0])
		playUntil(e.T, e.tallyMatch, 20*time.Second, "an heir", func() bool { return old.Conn.ID() == netclock.HostID })
		newcomer.FrameTime = time.Second / 60
		e.Play(time.Second)
		e.kill(old)
		if e.Play(20 * time.Second); e.Host != newcomer.tallyPeer {
			e.Fatalf("the one who is left has %v", newcomer.View.Lost)
		}
		e.settle(newcomer.View.Me)
	})
}

func TestAHostTakesBackWhatItHasHandedToAPlayerWhoCrashes(t *testing.T) {
	t.Parallel()
	for _, gap := range firstOf(1, 60*ms, 120*ms, 200*ms, 400*ms) {
		inEachEvening(t, eveningSetup{links: []string{"wifi"}}, func(e *evening) {
			e.players[1].isDoubtful = true
			must(e.T, e.Host.Game.HandOver(2))
			e.Play(gap)
			e.kill(e.players[1])
			e.busy(12 * time.Second)
			e.settle(1)
		})
	}
}

func TestAHostThatEndsTheMatchWhileCutOffPlaysOnInIt(t *testing.T) {
	t.Parallel()
	inEachEvening(t, eveningSetup{}, func(e *evening) {
		control(e.T, e.tallyMatch, pause)
		e.Play(2 * time.Second)
		e.cut(e.players[0], 4*time.Second)
		control(e.T, e.tallyMatch, netclock.HostControls.EndMatch)
		e.Play(10 * time.Second)
		control(e.T, e.tallyMatch, netclock.HostControls.Resume)
		e.busy(2 * time.Second)
		e.settle(2)
	})
}

func TestTheHeirIsWhoServesBest(t *testing.T) {
	long.Only(t)
	t.Parallel()
	playEvening(t, eveningSetup{rules: tallying(netplay.Snapshots, nil), links: []string{}}, func(e *evening) {
		e.room.IsBrowser = true
		e.join("lan")
		e.room.IsBrowser, e.room.Router = false, roomsim.NoUDP
		e.join("lan")
		e.room.Router, e.options.NoMigration = roomsim.Easy, true
		e.join("lan")
		e.options.NoMigration = false
		hidden := e.join("lan")
		e.join("broadband")
		e.join("far")
		e.Play(3 * time.Second)
		hidden.FrameTime = time.Hour
		var hosts []netplay.PlayerID
		for range 4 {
			e.Play(12 * time.Second)
			e.Host.Leave()
			e.Play(2 * time.Second)
			hosts = append(hosts, e.hostID())
		}
		if want := []netplay.PlayerID{6, 3, 7, 2}; !slices.Equal(hosts, want) {
			e.Errorf("the hosts are %v, want %v", hosts, want)
		}
	})
}

func TestAllThatAHostHasSetCarriesOver(t *testing.T) {
	t.Parallel()
	s := eveningSetup{options: netplay.Options{MaxPlayers: 5, Bots: 2, KeepPlace: 40 * time.Second}}
	inEachEvening(t, s, func(e *evening) {
		removed, away := e.players[2], e.players[3]
		guest, err := e.players[1].Game.AddPlayer("guest", resting)
		must(e.T, err)
		watcher := e.add(&friend{tallyPeer: e.Join("wifi", nil)})
		e.Play(2 * time.Second)
		removed.MayFail = true
		must(e.T, errors.Join(e.Host.Game.Remove(3), e.Host.Game.Lock(true)))
		e.kill(away)
		control(e.T, e.tallyMatch, func(h netclock.HostControls) error { return h.SetScale(0.5) })
		e.Play(22 * time.Second)
		control(e.T, e.tallyMatch, pause)
		e.Play(2 * time.Second)
		guestID, paused := guest.ID(), watcher.Game.Clock().Tick()
		e.kill(e.players[0])
		e.Play(4 * time.Second)

		var here []string
		for _, p := range watcher.View.Here {
			here = append(here, fmt.Sprint(p.ID, p.Away, p.Watches, p.Hosts))
		}
		want := fmt.Sprint("1 true false false, 2 false false true, 4 true false false, 5 false true false, ", guestID, " false false true, 2147483648 false false false")
		if got := strings.Join(here, ", "); got != want || !watcher.Game.Clock().Paused() || watcher.Game.Clock().Tick() != paused {
			e.Errorf("at tick %d of %d: %s, want %s", watcher.Game.Clock().Tick(), paused, got, want)
		}
		stranger := e.Join("lan", resting)
		stranger.MayFail = true
		back := e.Restart(removed.tallyPeer)
		back.MayFail = true
		control(e.T, e.tallyMatch, netclock.HostControls.Resume)
		e.Play(3 * time.Second)
		if !errors.Is(stranger.Game.Err(), netclock.ErrLocked) || !errors.Is(back.Game.Err(), netclock.ErrRemoved) || watcher.Game.Clock().Scale() != 0.5 {
			e.Errorf("a stranger has %v, and one who was removed %v; the scale is %v", stranger.Game.Err(), back.Game.Err(), watcher.Game.Clock().Scale())
		}
		e.Play(21 * time.Second)
		_, keepsFirst := presenceOf(watcher.View, 1)
		if _, keepsAway := presenceOf(watcher.View, 4); keepsAway || !keepsFirst {
			e.Errorf("40 s after player 4 has dropped: %+v", watcher.View.Here)
		}
		e.settle(2)
	})
}

func TestAHostThatQuitsHasLeftThoughTheLastStateHasIt(t *testing.T) {
	t.Parallel()
	for _, wait := range []time.Duration{0, 11 * ms, 22 * ms, 200 * ms} {
		inEachEvening(t, eveningSetup{links: []string{"broadband"}}, func(e *evening) {
			if wait == 200*ms {
				control(e.T, e.tallyMatch, netclock.HostControls.EndMatch)
			}
			e.Play(wait)
			e.players[0].Leave()
			if e.Play(time.Second); len(e.players[1].View.Here) != 1 {
				e.Errorf("after %v: %+v", wait, e.players[1].View.Here)
			}
		})
	}
}

func TestAHostIsReplacedThatCrashesBeforeAnyoneHasItsFirstTick(t *testing.T) {
	t.Parallel()
	inEachEvening(t, eveningSetup{config: netclock.Config{StartInLobby: true}, links: []string{"broadband", "wifi"}}, func(e *evening) {
		control(e.T, e.tallyMatch, startMatch)
		for i := 0; i < 100 && !e.players[1].Game.Clock().InMatch(); i++ {
			e.Play(ms)
		}
		e.kill(e.players[0])
		e.busy(4 * time.Second)
		e.settle(2)
	})
}

func TestALobbyOutlivesItsHost(t *testing.T) {
	t.Parallel()
	inEachEvening(t, eveningSetup{config: netclock.Config{StartInLobby: true}}, func(e *evening) {
		for _, host := range []netplay.PlayerID{2, 3} { // before any match, and after one
			e.players[3].ordered = []int{int(host)}
			must(e.T, netplay.Command(e.players[3].Game, order{int(host)}))
			e.kill(e.players[host-2])
			if e.Play(5 * time.Second); e.hostID() != host && host == 2 || e.Host.Game.Clock().InMatch() {
				e.Fatalf("player %d hosts", e.hostID())
			}
			clear(e.confirmed)
			for _, f := range e.players {
				f.isDoubtful = true
			}
			control(e.T, e.tallyMatch, startMatch)
			e.Play(time.Second)
			control(e.T, e.tallyMatch, netclock.HostControls.EndMatch)
			if w := e.settle(e.hostID()); !slices.Equal(w.Ran, []int{int(host)}) {
				e.Errorf("these ran: %v", w.Ran)
			}
		}
	})
}

func TestAGameEndsTheMatchForAllOrTurnsMigrationOff(t *testing.T) {
	t.Parallel()
	for reason, options := range map[string]netplay.Options{"good night": {}, "": {NoMigration: true}} {
		playEvening(t, eveningSetup{rules: tallying(netplay.Snapshots, nil), options: options}, func(e *evening) {
			for _, f := range e.players {
				f.MayFail = true
			}
			host, _ := e.Host.Conn.(*roomlink.Conn)
			must(e.T, host.CloseWithReason(reason))
			e.Play(time.Second)
			for _, f := range e.players[1:] {
				if err := f.Game.Err(); !errors.Is(err, netclock.ErrHostLeft) || !strings.HasSuffix(err.Error(), reason) {
					e.Errorf("got %v", err)
				}
			}
			if _, err := e.room.Connect(nil); !errors.Is(err, roomlink.ErrNoRoom) {
				e.Errorf("its code: %v", err)
			}
		})
	}
}

func TestAHostThatStopsHandsOverAndCanStartAgainAsAPlayer(t *testing.T) {
	t.Parallel()
	inEachEvening(t, eveningSetup{}, func(e *evening) {
		first := e.players[0]
		first.Game.Clock().Stop()
		if e.Play(2 * time.Second); e.hostID() != 2 || len(e.Host.View.Here) != 3 {
			e.Fatalf("%+v", e.Host.View.Here)
		}
		must(e.T, first.Game.Start(first.Conn))
		e.Play(2 * time.Second)
		e.busy(time.Second)
		if e.settle(2); first.View.Me != 1 {
			e.Errorf("it is player %d", first.View.Me)
		}
	})
}

func TestTheFirstHostsAdmitStillHolds(t *testing.T) {
	t.Parallel()
	admit := func(r netclock.JoinRequest) error {
		if !strings.HasPrefix(string(r.Data), "sesame") {
			return netclock.ErrPassword
		}
		return nil
	}
	for _, heirHasIt := range []bool{true, false} {
		s := eveningSetup{rules: tallying(netplay.Snapshots, nil), links: []string{}, room: roomsim.Room{Options: roomlink.Options{Admit: admit}}}
		playEvening(t, s, func(e *evening) {
			if e.room.Options.JoinData = []byte("sesame"); !heirHasIt {
				e.room.Options.Admit = nil
			}
			e.join("lan")
			e.room.Options.JoinData = []byte("sesame 2")
			e.join("wifi")
			e.Play(4 * time.Second)
			e.cut(e.players[0], 3*time.Second)
			e.Play(10 * time.Second)
			for password, want := range map[string]bool{"sesame": true, "sesame 3": heirHasIt, "barley": false, "": false} {
				e.room.Options.JoinData = []byte(password)
				p := e.Join("lan", resting)
				p.MayFail = true
				if e.Play(3 * time.Second); p.View.Ready != want || errors.Is(p.Game.Err(), netclock.ErrPassword) == want {
					e.Errorf("with %q: %v", password, p.Game.Err())
				}
			}
			e.settle(2)
		})
	}
}

func TestSecretsGoToASuccessorOnlyAsTheGameAllows(t *testing.T) {
	t.Parallel()
	hiding, culling := tallying(netplay.Snapshots, nil), tallying(netplay.Snapshots, nil)
	hiding.Hide = func(w *tally, _ netplay.PlayerID) { w.Wind = 0 }
	culling.Cull = hiding.Hide
	for name, c := range map[string]struct {
		rules         tallyRules
		quits, shares bool
	}{"quit": {hiding, true, false}, "shared": {hiding, false, true}, "culled": {culling, false, false}} {
		t.Run(name, func(t *testing.T) {
			playEvening(t, eveningSetup{rules: c.rules, options: netplay.Options{HeirsHoldSecrets: c.shares}}, func(e *evening) {
				e.players[1].OnDraw = func(netplay.View[tally]) {
					if w, _ := e.players[1].Game.Confirmed(); w.Wind != 0 && e.players[1].Game.Control(func(netclock.HostControls) {}) != nil {
						e.Fatal("the heir's game shows a secret")
					}
				}
				if e.busy(2 * time.Second); c.quits {
					e.players[0].Leave()
				} else {
					for _, f := range e.players {
						f.isDoubtful = true // it goes on from the heir's newest tick
					}
					e.kill(e.players[0])
				}
				e.busy(4 * time.Second)
				w, truth := e.settle(2), tally{}
				for range w.Ticks {
					truth.Ticks++
					truth.Wind = truth.Wind*0.9 + float64(truth.Ticks%7)
				}
				if w.Wind != truth.Wind {
					e.Errorf("the secret is %v, want %v", w.Wind, truth.Wind)
				}
			})
		})
	}
	playEvening(t, eveningSetup{rules: hiding}, func(e *evening) {
		e.cut(e.players[0], 5*time.Second)
		e.busy(15 * time.Second)
		e.settle(1)
		for _, f := range e.players {
			f.MayFail = true
		}
		e.kill(e.players[0])
		e.Play(18 * time.Second)
		for _, f := range e.players[1:] {
			if err := f.Game.Err(); !errors.Is(err, netclock.ErrHostLeft) || !strings.Contains(err.Error(), "hidden") {
				e.Errorf("player %d has %v", f.View.Me, err)
			}
		}
	})
}

func TestTheWaitForANewHostDoesNotRaiseTheInputDelay(t *testing.T) {
	t.Parallel()
	for i := range long.Or(6, 1) {
		playEvening(t, eveningSetup{rules: tallying(modes[2-i%2], nil)}, func(e *evening) {
			e.Play(time.Duration(i) * 170 * ms)
			usual := e.players[2].Game.Stats().InputDelay
			e.kill(e.players[0])
			for range 60 {
				if e.Play(100 * ms); e.players[2].Game.Stats().InputDelay > usual+2 {
					e.Fatalf("%v: it has risen from %d to %d ticks", e.rules.Mode, usual, e.players[2].Game.Stats().InputDelay)
				}
			}
		})
	}
}
