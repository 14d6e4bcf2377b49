package netplay_test

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netplay/netplaytest"
)

// A rumour is for those whose numbers are in a slice of the world.
type rumour struct {
	Text string
	To   []int
}

func (r rumour) VisibleTo(p netplay.PlayerID) bool { return slices.Contains(r.To, int(p)) }

// A tappedConn keeps all that a client is sent.
type tappedConn struct {
	netclock.Conn
	got []byte
}

func (c *tappedConn) Poll() (netclock.LinkEvent, bool) {
	e, ok := c.Conn.Poll()
	c.got = append(c.got, e.Data...)
	return e, ok
}

func TestWhoMayGetAnEffectIsSettledInItsTick(t *testing.T) {
	t.Parallel()
	gossip := func(w *tally, t tallyTurn) {
		for _, c := range netplay.Commands[chat](t) {
			netplay.EmitConfirmed(t, rumour{c.Text, w.Ran})
		}
		for _, b := range netplay.Commands[bomb](t) {
			w.Ran[0] = b.Kills
		}
	}
	inEachMode(t, tallySetup{}, gossip, func(t *testing.T, m *tallyMatch) {
		friend, stranger := m.Join("lan", resting), m.Join("wifi", resting)
		tap := &tappedConn{Conn: stranger.Conn}
		rewire(t, stranger, tap)
		told, overheard := gather[rumour](friend.Game), gather[rumour](stranger.Game)
		m.Play(time.Second)
		friend.Path.Cut(80 * time.Second)
		stranger.Path.Cut(80 * time.Second)
		m.Play(12 * time.Second)
		must(t, netplay.Command(m.Host.Game, order{int(friend.View.Me)}))
		must(t, netplay.Command(m.Host.Game, chat{"the old secret"}))
		m.Play(time.Second)
		must(t, netplay.Command(m.Host.Game, bomb{Kills: int(stranger.View.Me)}))
		m.Play(75 * time.Second)
		if m.Settle(); len(*told) != 1 || len(*overheard) != 0 || bytes.Contains(tap.got, []byte("the old secret")) {
			t.Errorf("told %v, overheard %v", *told, *overheard)
		}
	})
}

type misaddressed struct{ Text string }

func (misaddressed) VisibleTo(netclock.PeerID) bool { return false }

func TestAVisibleToThatWouldBeIgnoredIsAnErrorAndReachesNobody(t *testing.T) {
	t.Parallel()
	whisper := func(_ *tally, t tallyTurn) {
		for from := range netplay.Commands[chat](t) {
			netplay.Emit(t, from, misaddressed{"for nobody"})
		}
	}
	inEachMode(t, tallySetup{}, whisper, func(t *testing.T, m *tallyMatch) {
		p := m.Join("lan", resting)
		tap := &tappedConn{Conn: p.Conn}
		rewire(t, p, tap)
		m.Host.MayFail, p.MayFail = true, true
		must(t, netplay.Command(p.Game, chat{}))
		m.Play(time.Second)
		if wantError(t, m.Host.Game.Err(), netplay.ErrType, "VisibleTo", "misaddressed", "PlayerID"); bytes.Contains(tap.got, []byte("for nobody")) {
			t.Error("it was sent")
		}
	})
}

func TestHideKeepsTheOthersInputsAndTheHostsRandomNumbersBack(t *testing.T) {
	t.Parallel()
	for _, hides := range []bool{false, true} {
		var sawInput, knewDice bool
		hostDice := map[netclock.Tick]uint64{}
		host := tallying(netplay.Snapshots, func(_ *tally, t tallyTurn) { hostDice[t.Tick] = t.Rand.Uint64() })
		if hides {
			host.Hide = func(*tally, netplay.PlayerID) {}
		}
		spyDice := map[netclock.Tick]uint64{}
		spy := tallying(netplay.Snapshots, func(_ *tally, t tallyTurn) {
			spyDice[t.Tick] = t.Rand.Uint64()
			sawInput = sawInput || slices.ContainsFunc(t.Players, func(p netplay.Player[clicker]) bool { return p.Input.Move != 0 })
		})
		playTally(t, host, tallySetup{}, func(t *testing.T, m *tallyMatch) {
			m.JoinWith(named(t, "lan"), func() clicker { return clicker{Move: 1} }, tallying(netplay.Snapshots, nil), netplay.Options{})
			m.JoinWith(named(t, "wifi"), resting, spy, netplay.Options{})
			m.Play(2 * time.Second)
		})
		for tick, dice := range spyDice {
			knewDice = knewDice || hostDice[tick] == dice
		}
		if sawInput == hides || knewDice == hides {
			t.Errorf("with Hide %t, a client saw another's input: %t, and knew the host's dice: %t", hides, sawInput, knewDice)
		}
	}
}

func TestAReplayGivesNoEffectThatWasForAnother(t *testing.T) {
	t.Parallel()
	r := brawl()
	r.Step = func(_ *world, t netplay.Turn[keys]) {
		for from := range netplay.Commands[say](t) {
			netplay.EmitConfirmed(t, whisper{from})
		}
	}
	play(t, r, setup{HostInput: idle}, func(t *testing.T, m *match) {
		finish := record(t, m.Host)
		m.Play(100 * ms) // a host that plays begins within a tick
		must(t, errors.Join(netplay.Command(m.Join("lan", idle).Game, say{}), netplay.Command(m.Host.Game, say{})))
		m.Play(time.Second)
		replay := open(t, r, finish())
		heard := gather[whisper](replay)
		if watchAll(t, replay); !slices.Equal(*heard, []whisper{{1}}) {
			t.Errorf("heard %v", *heard)
		}
	})
}

func TestASeedFixesTheRandomNumbersAndNothingElseDoes(t *testing.T) {
	t.Parallel()
	firstDice := func(seed uint64, hide func(*tally, netplay.PlayerID)) (dice int) {
		r := tallying(netplay.Snapshots, func(w *tally, t tallyTurn) { w.Ran = append(w.Ran, t.Rand.IntN(1<<30)+int(t.NewID(0)>>40)) })
		r.Hide = hide
		netplaytest.Run(t, r, tallySetup{Seed: seed}, func(_ *testing.T, m *tallyMatch) {
			m.Play(time.Second)
			dice = m.Settle().Ran[0]
		})
		return dice
	}
	for _, hide := range []func(*tally, netplay.PlayerID){nil, func(*tally, netplay.PlayerID) {}} {
		if first := firstDice(0, hide); firstDice(0, hide) != first || firstDice(1, hide) == first {
			t.Error("the seed does not decide the dice")
		}
	}
	var dice [2]int
	for i := range dice {
		synctest.Test(t, func(t *testing.T) {
			r := brawl()
			r.Step = func(w *world, t netplay.Turn[keys]) { w.Dice = cmp.Or(w.Dice, t.Rand.Int()) }
			game := startOffline(t, r, nil)
			for range 10 {
				time.Sleep(20 * ms)
				game.Clock().Advance()
			}
			w, _ := game.Confirmed()
			dice[i] = w.Dice
		})
	}
	if dice[0] == dice[1] {
		t.Error("two games with no seed had the same dice")
	}
}
