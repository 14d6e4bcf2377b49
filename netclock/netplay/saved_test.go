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
	"github.com/ebitempo/ebitempo/netclock/netsim/roomsim"
)

// A gathering is a room of named friends, each of whom walks at a speed of their own. Bo has a guest.
type gathering struct {
	*testing.T
	*tallyMatch
	rules   tallyRules
	friends map[string]*tallyPeer
}

func speedOf(name string) func() clicker {
	return func() clicker { return clicker{Move: int8(strings.ToUpper(strings.TrimSpace(name))[0] - 'A' + 1)} }
}

func gatherAt(t *testing.T, host string, seed uint64, rules tallyRules, test func(gathering)) {
	t.Helper()
	s := tallySetup{HostInput: speedOf(host), Options: netplay.Options{PlayerName: host}, Network: &roomsim.Room{}, Seed: seed}
	playTally(t, rules, s, func(t *testing.T, m *tallyMatch) { test(gathering{t, m, rules, map[string]*tallyPeer{host: m.Host}}) })
}

func (g gathering) join(names ...string) {
	for _, name := range names {
		input := speedOf(name)
		if name == "Spectator" {
			input = nil
		}
		p := g.JoinWith(named(g.T, "wifi"), input, g.rules, netplay.Options{PlayerName: name})
		if name == "Bo" {
			_, err := p.Game.AddPlayer("Guest", speedOf("Guest"))
			must(g.T, err)
		}
		g.friends[name] = p
		g.Play(2 * time.Second)
	}
}

// wantOwnPlaces checks that everyone has their saved ID or none of those, that their keys move that one, and that their commands are theirs.
func (g gathering) wantOwnPlaces(saved map[string][]netplay.PlayerID) {
	g.Helper()
	for _, p := range g.friends {
		must(g.T, netplay.Command(p.Game, order{int(p.View.Me)}))
	}
	g.Play(time.Second)
	before, _ := g.Host.Game.Confirmed()
	places, ticks := maps.Clone(before.Places), before.Ticks
	g.Play(time.Second)
	after, _ := g.Host.Game.Confirmed()
	for name, p := range g.friends {
		want, isSaved := saved[strings.ToLower(strings.TrimSpace(name))]
		if isSaved && !slices.Equal(p.View.Ours, want) || !isSaved && slices.Contains(slices.Concat(slices.Collect(maps.Values(saved))...), p.View.Me) {
			g.Errorf("%s is %d, with %v, in a game that was saved with %v", name, p.View.Me, p.View.Ours, saved)
		}
		if moved, want := after.Places[p.View.Me]-places[p.View.Me], int(speedOf(name)().Move)*(after.Ticks-ticks); moved != want && name != "Spectator" {
			g.Errorf("%s has moved by %d, want %d", name, moved, want)
		}
		if !slices.Contains(after.Ran[len(after.Ran)-len(g.friends):], int(p.View.Me)) {
			g.Errorf("%s's command is not in %v", name, after.Ran)
		}
	}
}

func TestASavedGameKnowsItsPlayersByTheirNames(t *testing.T) {
	t.Parallel()
	for _, mode := range someOf(t, modes) {
		rules := tallying(mode, func(_ *tally, turn tallyTurn) {
			for from, o := range netplay.Commands[order](turn) {
				if int(from) != o.Number {
					t.Errorf("player %d's command has run as %d's", o.Number, from)
				}
			}
		})
		file, saved := savedByThree(t, rules)
		for _, c := range []struct {
			host          string
			before, after []string
		}{
			{"Eve", []string{"Ada", "Bo"}, []string{"Di", "Cy"}},
			{"Ada", nil, []string{"Eve", " cy", "Bo"}},
			{"Ada", []string{"Spectator", "Eve", "Cy", "Bo"}, nil},
			{"Cy", nil, []string{"Spectator", "Bo", "Ada"}},
		}[:long.Or(4, 1)] {
			t.Run(fmt.Sprint(mode, c), func(t *testing.T) {
				gatherAt(t, c.host, 2, rules, func(g gathering) {
					g.join(c.before...)
					must(g.T, g.Host.Game.Load(file))
					g.join(c.after...)
					g.Play(2 * time.Second)
					g.wantOwnPlaces(saved)
					g.Kill(g.Host)
					delete(g.friends, c.host)
					g.Play(4 * time.Second)
					g.join("Flo")
					g.wantOwnPlaces(saved)
					g.Settle()
				})
			})
		}
	}
}

func TestPlayersOfOneNameGetTheirSavedIDsInOrderOrKeepThem(t *testing.T) {
	t.Parallel()
	var file bytes.Buffer
	rules := tallying(netplay.Snapshots, nil)
	want := func(g gathering, ids ...netplay.PlayerID) {
		g.Play(2 * time.Second)
		if got := []netplay.PlayerID{g.friends["Al"].View.Me, g.friends["al"].View.Me}; !slices.Equal(got, ids) {
			g.Errorf("they are %v, want %v", got, ids)
		}
	}
	gatherAt(t, "Ada", 1, rules, func(g gathering) {
		g.join("Al", "al")
		must(g.T, g.Host.Game.Save(&file))
		g.friends["Al"].Leave()
		g.join("Al")
		must(g.T, g.Host.Game.Load(bytes.NewReader(file.Bytes())))
		want(g, 2, 3)
	})
	for _, loadsFirst := range []bool{true, false} {
		gatherAt(t, "Ada", 2, rules, func(g gathering) {
			if loadsFirst {
				must(g.T, g.Host.Game.Load(bytes.NewReader(file.Bytes())))
			}
			if g.join("Spectator", "Al", "al"); !loadsFirst {
				must(g.T, g.Host.Game.Load(bytes.NewReader(file.Bytes())))
			}
			want(g, 2, 3)
		})
	}
}

func TestASavedPlayerWhoStaysAwayIsStillInTheNextSave(t *testing.T) {
	t.Parallel()
	for _, mode := range someOf(t, modes) {
		rules := tallying(mode, func(w *tally, turn tallyTurn) {
			for _, id := range turn.Left {
				delete(w.Places, id)
			}
			for _, id := range turn.Joined {
				w.Places[id] = 0
			}
		})
		var file bytes.Buffer
		var saved map[netplay.PlayerID]int
		ids := map[string][]netplay.PlayerID{}
		gatherAt(t, "Ada", 1, rules, func(g gathering) {
			g.join("Bo", "Cy")
			for name, p := range g.friends {
				ids[strings.ToLower(name)] = p.View.Ours
			}
			saved = maps.Clone(g.Settle().Places)
			must(g.T, g.Host.Game.Save(&file))
		})
		s := tallySetup{HostInput: resting, Options: netplay.Options{PlayerName: "Bo", KeepPlace: time.Second}, Network: &roomsim.Room{}, Seed: 2}
		playTally(t, rules, s, func(t *testing.T, m *tallyMatch) { // without his guest, and then with a stranger who takes over
			_, err := m.Host.Game.AddPlayer("Stranger", resting)
			must(t, errors.Join(err, m.Host.Game.Load(bytes.NewReader(file.Bytes()))))
			m.Join("broadband", resting)
			m.Play(4 * time.Second)
			must(t, m.Host.Game.HandOver(netplay.Nobody))
			m.Play(4 * time.Second)
			file.Reset()
			must(t, m.Host.Game.Save(&file))
		})
		gatherAt(t, "Cy", 3, rules, func(g gathering) {
			must(g.T, g.Host.Game.Load(bytes.NewReader(file.Bytes())))
			g.join("Ada", "Bo")
			g.wantOwnPlaces(ids)
			for id, place := range g.Settle().Places {
				if was := saved[id]; was > 0 && place < was+int(speedOf("Ada")().Move) {
					g.Errorf("%v: player %d was at %d, and is at %d", mode, id, was, place)
				}
				delete(saved, id)
			}
			if len(saved) > 0 {
				g.Errorf("%v: these are lost: %v", mode, saved)
			}
		})
	}
}

func wantHere(t *testing.T, m *tallyMatch, want ...string) {
	t.Helper()
	m.Play(2 * time.Second)
	var got []string
	for _, p := range m.Host.View.Here {
		got = append(got, p.Name)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("these are here: %q, want %q", got, want)
	}
}

func TestASavedPlayerGivesWayOnlyToANewcomerWhoFindsNoOtherPlace(t *testing.T) {
	t.Parallel()
	rules := tallying(netplay.Snapshots, nil)
	file, _ := savedByThree(t, rules)
	s := tallySetup{HostInput: resting, Options: netplay.Options{PlayerName: "Ada", MaxPlayers: 4, KeepPlace: 3 * time.Second}, Seed: 2}
	playTally(t, rules, s, func(t *testing.T, m *tallyMatch) {
		must(t, m.Host.Game.Load(file))
		m.Play(time.Second)
		early := m.Join("lan", resting)
		early.MayFail = true
		m.Play(3 * time.Second)
		wantErr(t, early.Game.Err(), netclock.ErrFull)
		wantHere(t, m, "Ada", "Bo", "Cy", "Guest")
		must(t, m.Host.Game.Remove(m.Host.View.Here[3].ID))
		m.Join("lan", resting)
		wantHere(t, m, "Ada", "Bo", "Cy", "Client 2")
		m.Join("lan", resting)
		wantHere(t, m, "Ada", "Bo", "Client 2", "Client 3")
		control(t, m, startMatch)
		wantHere(t, m, "Ada", "Client 2", "Client 3")
	})
}

func TestACommandAfterLoadRunsInTheLoadedMatch(t *testing.T) {
	t.Parallel()
	for _, hostInput := range []func() clicker{nil, resting} {
		inEachMode(t, tallySetup{HostInput: hostInput}, nil, func(t *testing.T, m *tallyMatch) {
			m.Join("wifi", resting)
			m.Play(2 * time.Second)
			var file bytes.Buffer
			must(t, m.Host.Game.Save(&file))
			for _, gap := range []time.Duration{-1, 0, 10 * ms, 20 * ms, 40 * ms} { // after an earlier Load, if any
				if gap >= 0 {
					must(t, m.Host.Game.Load(bytes.NewReader(file.Bytes())))
					m.Play(gap)
				}
				must(t, m.Host.Game.Load(bytes.NewReader(file.Bytes())))
				must(t, netplay.Command(m.Host.Game, order{1}))
				m.Play(2 * time.Second)
				w, _ := m.Host.Game.Confirmed()
				wantNumbers(t, fmt.Sprint("after ", gap), w.Ran, countTo(1))
			}
			m.Settle()
		})
	}
}

// savedByThree returns the game of Ada, Bo with his guest, and Cy, and their IDs.
func savedByThree(t *testing.T, rules tallyRules) (file *bytes.Reader, ids map[string][]netplay.PlayerID) {
	t.Helper()
	var saved bytes.Buffer
	ids = map[string][]netplay.PlayerID{}
	gatherAt(t, "Ada", 1, rules, func(g gathering) {
		g.join("Bo", "Cy")
		for name, p := range g.friends {
			ids[strings.ToLower(name)] = p.View.Ours
		}
		must(g.T, g.Host.Game.Save(&saved))
	})
	return bytes.NewReader(saved.Bytes()), ids
}

func TestALoadedGameKeepsItsPlayersApartWhenItsHostCrashesAtOnce(t *testing.T) {
	t.Parallel()
	for _, mode := range someOf(t, modes) {
		rules := tallying(mode, func(w *tally, turn tallyTurn) {
			if slices.ContainsFunc(turn.Players, func(p netplay.Player[clicker]) bool { return p.Name == "Eve" }) && w.Ticks == 1 {
				w.Places[netplay.Nobody] = 1 // which tells a fresh match from the loaded one
			}
		})
		file, ids := savedByThree(t, rules)
		for _, c := range firstOf(1, [2]time.Duration{200 * ms, 300 * ms}, [2]time.Duration{60 * ms}, [2]time.Duration{100 * ms}, [2]time.Duration{150 * ms}, [2]time.Duration{250 * ms}) {
			gatherAt(t, "Eve", 2, rules, func(g gathering) {
				g.join("Cy", "Ada", "Bo")
				g.Play(3 * time.Second)
				g.friends["Cy"].Path.Cut(c[1]) // the heir hears nothing of it
				must(g.T, g.Host.Game.Load(file))
				g.Play(c[0])
				g.Kill(g.Host)
				delete(g.friends, "Eve")
				g.Play(6 * time.Second)
				if w, _ := g.Host.Game.Confirmed(); w.Places[netplay.Nobody] == 0 {
					g.wantOwnPlaces(ids)
				} else if c[0] > 100*ms {
					g.Errorf("%v: a crash %v after Load has undone it", mode, c)
				}
				g.Settle()
			})
		}
	}
}

func TestWhoeverIsAwayAtLoadMayComeBackByNameAlone(t *testing.T) {
	t.Parallel()
	rules := tallying(netplay.Snapshots, nil)
	file, ids := savedByThree(t, rules)
	gatherAt(t, "Ada", 2, rules, func(g gathering) {
		g.join("Cy", "Bo")
		g.Kill(g.friends["Cy"])
		g.Kill(g.friends["Bo"])
		g.Play(12 * time.Second)
		must(g.T, g.Host.Game.Load(file))
		g.join("Bo", "Cy")
		g.wantOwnPlaces(ids)
	})
}

func TestASavedGuestIsTreatedAsAnyOther(t *testing.T) {
	t.Parallel()
	rules := tallying(netplay.Snapshots, nil)
	file, ids := savedByThree(t, rules)
	s := tallySetup{HostInput: resting, Options: netplay.Options{PlayerName: "Ada", MaxPlayers: 4, Bots: 1, KeepPlace: 3 * time.Second}, Seed: 2}
	playTally(t, rules, s, func(t *testing.T, m *tallyMatch) {
		host := m.Host.Game
		must(t, host.Load(file))
		wantHere(t, m, "Ada", "Bo", "Cy", "Guest")
		if guest := m.Host.View.Here[3]; guest.Machine != ids["bo"][0] {
			t.Errorf("Bo's guest is %+v", guest)
		}
		must(t, host.Remove(ids["bo"][0]))
		wantHere(t, m, "Ada", "Cy", "Bot 1")

		must(t, host.Load(file))
		m.Play(4 * time.Second)
		_, err := host.AddPlayer("Di", resting)
		must(t, err)
		wantHere(t, m, "Ada", "Bo", "Cy", "Di")
		must(t, host.Load(file))
		wantHere(t, m, "Ada", "Bo", "Cy", "Di")
	})
}
