package netplay_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netplay/netplaytest"
)

// A game as it was written for one player.

type crypt struct {
	heroes  []*hero
	enemies []enemy
	boss    bat
	dice    rand.PCG
}

type hero struct {
	player netplay.PlayerID
	x      float32
	target enemy
	weapon *weapon
	path   []float32 `netplay:"local"`
}

type enemy interface{ hurt(damage int) }

type (
	bat    struct{ wounds int }
	slime  struct{ wounds int }
	weapon struct{ damage func() int }
)

func (b *bat) hurt(damage int)   { b.wounds += damage }
func (s *slime) hurt(damage int) { s.wounds += damage }

var weapons = []weapon{{func() int { return 1 }}, {func() int { return 100 }}}

type gamepad struct {
	sticks [4]float32
	run    bool
	strike bool `netplay:"tap"`
}

type gamepads [2]gamepad

func (c *crypt) step(t netplay.Turn[gamepads]) {
	c.heroes = slices.DeleteFunc(c.heroes, func(h *hero) bool { return slices.Contains(t.Left, h.player) })
	for _, id := range t.Joined {
		c.heroes = append(c.heroes, &hero{player: id, target: c.enemies[0], weapon: &weapons[0]})
	}
	for _, h := range c.heroes {
		p, _ := t.Player(h.player)
		if h.x += p.Input[1].sticks[3]; p.Input[1].strike {
			h.target.hurt(h.weapon.damage())
			h.target, h.weapon = &c.boss, &weapons[1]
			c.dice.Uint64()
		}
	}
}

func cryptRules() netplay.Rules[crypt, gamepads] {
	return netplay.Rules[crypt, gamepads]{
		Name:   "crypt 1",
		Start:  func() crypt { return crypt{enemies: []enemy{&slime{}, &bat{}}} },
		Step:   (*crypt).step,
		Types:  []any{&bat{}, &slime{}},
		Shared: []any{weapons},
	}
}

type cryptMatch = netplaytest.Match[crypt, gamepads]

// striking moves every stick, and strikes whenever the test has asked for it.
func striking(strikes *int) func() gamepads {
	return func() gamepads {
		pad := gamepad{[4]float32{0.1, -0.7, 1e-9, 0.5}, true, *strikes > 0}
		*strikes = max(*strikes-1, 0)
		return gamepads{pad, pad}
	}
}

func playCrypt(t *testing.T, r netplay.Rules[crypt, gamepads], hostInput func() gamepads, test func(*testing.T, *cryptMatch)) {
	t.Helper()
	netplaytest.Run(t, r, netplaytest.Setup[gamepads]{Config: quiet, HostInput: hostInput, Options: netplay.Options{Check: true}}, test)
}

func wantWounds(t *testing.T, c crypt, ofSlime, ofBoss int) {
	t.Helper()
	if got, _ := c.enemies[0].(*slime); got.wounds != ofSlime || c.boss.wounds != ofBoss || c.heroes[0].weapon != &weapons[1] {
		t.Errorf("the slime has %d wounds and the boss %d, want %d and %d", got.wounds, c.boss.wounds, ofSlime, ofBoss)
	}
}

func TestAGamesOwnStructIsTheStateInEveryMode(t *testing.T) {
	t.Parallel()
	for _, mode := range modes {
		r := cryptRules()
		r.Mode = mode
		playCrypt(t, r, nil, func(t *testing.T, m *cryptMatch) {
			var file bytes.Buffer
			recording, err := m.Host.Game.Record(&file)
			must(t, err)
			var strikes int
			p := m.Join("wifi", striking(&strikes))
			p.Game.OnMismatch(func(m netplay.Mismatch) { t.Error(m) })
			for range 3 {
				m.Play(2 * time.Second)
				strikes = 1
				m.Play(50 * ms)
				p.Path.Cut(400 * ms) // a guess must not strike again
				m.Join("broadband", nil)
			}
			m.Play(2 * time.Second)
			wantWounds(t, m.Settle(), 1, 200)
			for _, client := range m.Clients {
				wantWounds(t, client.View.Interpolated, 1, 200)
			}
			must(t, recording.Close())
			replay, err := netplay.OpenReplay(r, bytes.NewReader(file.Bytes()), nil)
			must(t, err)
			replay.OnMismatch(func(m netplay.Mismatch) { t.Error(m) })
			must(t, replay.Seek(replay.Length()))
			wantWounds(t, replay.View().Predicted, 1, 200)
		})
	}
}

func TestAnUnlistedTypeOrAStepThatDependsOnALocalFieldIsNamed(t *testing.T) {
	t.Parallel()
	unlisted, dependent := cryptRules(), cryptRules()
	unlisted.Types = unlisted.Types[1:]
	dependent.Step = func(c *crypt, t netplay.Turn[gamepads]) {
		c.step(t)
		for _, h := range c.heroes {
			h.path = append(h.path, h.x)
			h.x = float32(len(h.path))
		}
	}
	for _, c := range []struct {
		rules netplay.Rules[crypt, gamepads]
		kind  error
		words []string
	}{{unlisted, netplay.ErrType, []string{"crypt.enemies[]", "bat", "Rules.Types"}}, {dependent, netplay.ErrNotRepeatable, []string{"crypt.heroes[0].x", "local"}}} {
		playCrypt(t, c.rules, striking(new(0)), func(t *testing.T, m *cryptMatch) {
			m.Host.MayFail = true
			m.Play(time.Second)
			wantError(t, m.Host.Game.Err(), c.kind, c.words...)
		})
	}
}

func TestASavedGameGoesOnWithItsPlayersAndWhatHideKeepsBack(t *testing.T) {
	t.Parallel()
	for _, mode := range someOf(t, modes) {
		r := cryptRules()
		if r.Mode = mode; mode == netplay.Snapshots {
			r.Hide = func(c *crypt, _ netplay.PlayerID) { c.dice = rand.PCG{} }
		}
		var file bytes.Buffer
		var saved crypt
		var strikes int
		playCrypt(t, r, striking(&strikes), func(t *testing.T, m *cryptMatch) {
			game, friend := m.Host.Game, m.Join("wifi", striking(new(0)))
			m.Play(time.Second)
			m.Join("wifi", striking(new(0))) // who will not come again
			m.Play(time.Second)
			strikes = 1
			m.Play(time.Second)
			saved = m.Settle()
			err := game.Save(&file)
			if must(t, err); saved.dice == (rand.PCG{}) || errors.Is(friend.Game.Save(new(bytes.Buffer)), netclock.ErrNotHost) != (r.Hide != nil) {
				t.Errorf("%v: the host lacks its own secret, or a client has it", mode)
			}
		})
		playCrypt(t, r, striking(&strikes), func(t *testing.T, m *cryptMatch) {
			game := m.Host.Game
			wantError(t, game.Load(bytes.NewReader(file.Bytes()[:40])), netplay.ErrDamaged)
			err := game.Load(bytes.NewReader(file.Bytes()))
			must(t, err)
			m.Play(5 * time.Second)
			m.Join("wifi", striking(new(0)))
			strikes = 1
			m.Play(time.Minute) // past KeepPlace
			for _, want := range []int{3, 2} {
				m.Play(time.Second)
				if w, _ := game.Confirmed(); len(w.heroes) != want || w.heroes[1].x < saved.heroes[1].x+900 {
					t.Errorf("%v: %d heroes, want %d", mode, len(w.heroes), want)
				}
				must(t, game.Remove(3))
			}
			wantWounds(t, m.Settle(), 1, 100) // the hero's pointer at the boss has lasted
		})
	}
}

// shopping has a command and an effect, whose names the tests below give to other types.
func shopping(mode netplay.Mode, bought *[]int) tallyRules {
	type buy struct{ Item int }
	type receipt struct{ Item int }
	return tallying(mode, func(_ *tally, t tallyTurn) {
		for _, b := range netplay.Commands[buy](t) {
			*bought = append(*bought, b.Item)
		}
		netplay.EmitConfirmed(t, receipt{7})
	})
}

func TestAnEndWhoseCommandOrEffectDiffersIsToldWhichAndActsOnNone(t *testing.T) {
	t.Parallel()
	type buy struct{ Thing int }
	type receipt struct{ Thing int }
	for _, mode := range modes {
		var bought []int
		var file bytes.Buffer
		playTally(t, shopping(mode, &bought), tallySetup{}, func(t *testing.T, m *tallyMatch) {
			recording, err := m.Host.Game.Record(&file)
			must(t, err)
			buyer := m.JoinWith(named(t, "lan"), resting, tallying(mode, nil), netplay.Options{})
			listener := m.JoinWith(named(t, "lan"), resting, tallying(mode, nil), netplay.Options{})
			buyer.MayFail, listener.MayFail = true, true
			heard := gather[receipt](listener.Game)
			must(t, netplay.Command(buyer.Game, buy{5}))
			m.Play(time.Second)
			wantError(t, buyer.Game.Err(), netclock.ErrVersion, "command buy")
			wantError(t, listener.Game.Err(), netclock.ErrVersion, "effect receipt")
			if must(t, recording.Close()); len(bought) > 0 || len(*heard) > 0 {
				t.Errorf("%v: bought %v, heard %v", mode, bought, *heard)
			}
		})
		replay, err := netplay.OpenReplay(tallying(mode, func(_ *tally, t tallyTurn) {
			for range netplay.Commands[buy](t) {
			}
		}), bytes.NewReader(file.Bytes()), nil)
		must(t, err)
		wantError(t, replay.Seek(replay.Length()), netclock.ErrVersion, "command buy", "in the replay")
	}
}

func TestTwoEffectTypesOfOneNameAreAnError(t *testing.T) {
	t.Parallel()
	type receipt struct{ Item int }
	playTally(t, shopping(netplay.Snapshots, nil), tallySetup{HostInput: resting}, func(t *testing.T, m *tallyMatch) {
		m.Host.MayFail = true
		heard := gather[receipt](m.Host.Game)
		m.Play(time.Second)
		if wantError(t, m.Host.Game.Err(), netplay.ErrType, "two types", "receipt"); len(*heard) > 0 {
			t.Errorf("heard %v", *heard)
		}
	})
}

// A short value's decoder trusts its length, and its encoder is a cheat's.
type short struct{ first byte }

func (short) MarshalBinary() ([]byte, error)       { return nil, nil }
func (s *short) UnmarshalBinary(data []byte) error { s.first = data[0]; return nil }

func TestACommandThatPanicsAFieldsDecoderIsLeftOut(t *testing.T) {
	t.Parallel()
	type parcel struct{ Inside []short }
	unpack := func(w *tally, t tallyTurn) {
		for _, p := range netplay.Commands[parcel](t) {
			w.Ran = append(w.Ran, len(p.Inside))
		}
	}
	inEachMode(t, tallySetup{}, unpack, func(t *testing.T, m *tallyMatch) {
		p := m.Join("lan", resting)
		must(t, errors.Join(netplay.Command(p.Game, parcel{make([]short, 1)}), netplay.Command(p.Game, parcel{})))
		m.Play(time.Second)
		wantNumbers(t, "ran", m.Settle().Ran, []int{0})
	})
}
