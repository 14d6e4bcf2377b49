//go:build !js

package netplay_test

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock/netplay"
)

const whisperers = 5

// whispering tells one player after the other the count of ticks, in private.
func whispering(mode netplay.Mode) tallyRules {
	return tallying(mode, func(w *tally, t tallyTurn) {
		netplay.EmitConfirmed(t, rumour{fmt.Sprint("whisper ", w.Ticks), []int{w.Ticks%whisperers + 1}})
	})
}

func wantEachWhisper(t *testing.T, me netplay.PlayerID, heard []rumour, ticks int) {
	t.Helper()
	last := 0
	for _, r := range heard {
		tick, _ := strconv.Atoi(strings.TrimPrefix(r.Text, "whisper "))
		if tick%whisperers+1 != int(me) || (last != 0 && tick != last+whisperers) {
			t.Errorf("player %d has heard %d after %d", me, tick, last)
		}
		last = tick
	}
	if last < ticks-30 {
		t.Errorf("player %d has last heard %d, of %d", me, last, ticks)
	}
}

func TestAPrivateEffectOutlivesTheHostsThatOwedIt(t *testing.T) {
	t.Parallel()
	type game struct {
		name  string
		rules tallyRules
		away  time.Duration // with inputs alone, for longer than the turns are kept
	}
	hiding, culling := whispering(netplay.Snapshots), whispering(netplay.Snapshots)
	hiding.Hide = func(w *tally, _ netplay.PlayerID) { w.Wind = 0 }
	culling.Cull = hiding.Hide
	const short, long = 14 * time.Second, 80 * time.Second
	games := firstOf(1, game{"snapshots", whispering(netplay.Snapshots), short}, game{"culled", culling, short}, game{"hidden", hiding, short},
		game{"lockstep", whispering(netplay.Lockstep), long}, game{"rollback", whispering(netplay.Rollback), long})
	for _, g := range games {
		s := eveningSetup{rules: g.rules, options: netplay.Options{HeirsHoldSecrets: g.rules.Hide != nil}, links: []string{"lan", "broadband", "wifi", "mobile"}}
		t.Run(g.name, func(t *testing.T) {
			playEvening(t, s, func(e *evening) {
				var heard []*[]rumour
				for _, f := range e.players {
					heard, f.isDoubtful = append(heard, gather[rumour](f.Game)), true
				}
				e.Play(time.Second)
				e.cut(e.players[4], g.away)
				e.Play(2 * time.Second)
				e.kill(e.players[0])
				e.Play(g.away - 6*time.Second)
				e.kill(e.players[e.hostID()-1])
				e.Play(14 * time.Second)
				w := e.settle(e.hostID())
				for i, f := range e.players {
					if !f.MayFail {
						wantEachWhisper(e.T, f.View.Me, *heard[i], w.Ticks)
					}
				}
			})
		})
	}
}

func TestWhatPlayersKeepOfAnothersEffectTheyCannotRead(t *testing.T) {
	t.Parallel()
	playEvening(t, eveningSetup{rules: tallying(netplay.Snapshots, func(_ *tally, t tallyTurn) {
		for _, c := range netplay.Commands[chat](t) {
			netplay.EmitConfirmed(t, rumour{c.Text, []int{2, 3}})
		}
	})}, func(e *evening) {
		stranger := e.players[3]
		tap := &tappedConn{Conn: stranger.Conn}
		rewire(e.T, stranger.tallyPeer, tap)
		told, overheard := gather[rumour](e.players[2].Game), gather[rumour](stranger.Game)
		e.Play(time.Second)
		secrets := []string{"the short secret", strings.Repeat("the long secret ", 250)}
		for _, secret := range secrets {
			must(e.T, netplay.Command(e.players[1].Game, chat{secret}))
		}
		if e.Play(time.Second); len(*told) != len(secrets) || len(*overheard) != 0 || bytes.Contains(tap.got, []byte(" secret")) {
			e.Errorf("told %d, overheard %d, or they were sent as they are", len(*told), len(*overheard))
		}
	})
}
