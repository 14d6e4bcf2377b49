package netplay_test

import (
	"slices"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/long"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netplay/netplaytest"
)

var lockstepAlone = []netplay.Mode{netplay.Lockstep}

type uncopied struct{ Ticks int }

func (uncopied) Clone() uncopied { panic("the world was copied") }

func TestLockstepRunsEachTickOnceAndCopiesNothing(t *testing.T) {
	t.Parallel()
	host := netplay.Rules[uncopied, keys]{Name: "large", Mode: netplay.Lockstep, Step: func(w *uncopied, _ netplay.Turn[keys]) { w.Ticks++ }}
	netplaytest.Run(t, host, setup{Config: quiet, HostInput: restless(1)}, func(t *testing.T, m *netplaytest.Match[uncopied, keys]) {
		var ran []int
		client := host
		client.Step = func(w *uncopied, _ netplay.Turn[keys]) {
			w.Ticks++
			ran = append(ran, w.Ticks)
		}
		m.JoinWith(named(t, "mobile"), restless(2), client, netplay.Options{})
		m.Play(10 * time.Second)
		if w := m.Settle(); len(ran) < 500 || len(ran) != w.Ticks-ran[0]+1 {
			t.Errorf("%d runs for the ticks %d to %d", len(ran), ran[0], w.Ticks)
		}
	})
}

func TestTheDelayOfLockstepFollowsTheSlowestLink(t *testing.T) {
	t.Parallel()
	inModes(t, lockstepAlone, setup{}, func(t *testing.T, m *match) {
		p := m.Join("lan", right)
		delayAfter := func(d time.Duration) int {
			m.Play(d)
			return p.Game.Stats().InputDelay
		}
		near := delayAfter(5 * time.Second)
		slow := m.Join("far", restless(1))
		far := delayAfter(15 * time.Second)
		before := p.Game.Stats().StarvedFrames
		m.Play(10 * time.Second)
		waited := p.Game.Stats().StarvedFrames - before
		slow.Leave()
		if again := delayAfter(20 * time.Second); near > 3 || far < 9 || far > 22 || again > 3 || waited > 6 {
			t.Errorf("delays of %d, %d and %d ticks; beside the far link %d of 600 frames waited", near, far, again, waited)
		}
	})
}

func TestOneBadLinkIsNamedAndHoldsTheOthersOnlyToTheDeadline(t *testing.T) {
	t.Parallel()
	inModes(t, inputModes, setup{}, func(t *testing.T, m *match) {
		p, bad := m.Join("lan", right), m.Join("lan", restless(1))
		m.Play(5 * time.Second)
		var waited []netplay.PlayerID
		p.OnDraw = func(v view) {
			if v.Waiting != netplay.Nobody {
				waited = append(waited, v.Waiting)
			}
		}
		before := p.View.Predicted.Ticks
		bad.Path.Cut(4 * time.Second)
		m.Play(4 * time.Second)
		const deadlineFrames = 15
		if len(waited) == 0 || len(waited) > deadlineFrames+2 || slices.Index(waited, bad.View.Me) > 1 || waited[len(waited)-1] != bad.View.Me {
			t.Errorf("it waited for %v; the bad link is %d's", waited, bad.View.Me)
		}
		if ran := p.View.Predicted.Ticks - before; ran < 4*60-2 {
			t.Errorf("%d ticks in four seconds", ran)
		}
		m.Play(3 * time.Second)
		if w := m.Settle(); w.ship(bad.View.Me).Missing {
			t.Error("afterwards, its inputs still do not count")
		}
	})
}

func TestALinkThatKeepsFailingHoldsTheOthersLittle(t *testing.T) {
	t.Parallel()
	inModes(t, lockstepAlone, setup{}, func(t *testing.T, m *match) {
		p, bad := m.Join("lan", right), m.Join("lan", restless(1))
		m.Play(5 * time.Second)
		before := p.Game.Stats()
		for range 30 {
			bad.Path.Cut(400 * time.Millisecond)
			m.Play(time.Second)
		}
		after := p.Game.Stats()
		if share := float64(after.StarvedFrames-before.StarvedFrames) / float64(after.Frames-before.Frames); share > 0.05 {
			t.Errorf("%.0f%% of the frames waited: %+v", 100*share, after)
		}
	})
}

func TestAMatchBeginsAtOnceThoughAClientsFirstWordInItIsLost(t *testing.T) {
	t.Parallel()
	playTally(t, tallying(netplay.Lockstep, nil), tallySetup{}, func(t *testing.T, m *tallyMatch) {
		p := m.Join("lan", resting)
		conn := &lossyConn{Conn: p.Conn}
		rewire(t, p, conn)
		m.Play(3 * time.Second)
		states := p.Game.Stats().States
		conn.isMute.Store(true)
		control(t, m, startMatch)
		playUntil(t, m, time.Second, "the next match", func() bool { return p.Game.Stats().States > states })
		conn.isMute.Store(false)
		playUntil(t, m, 150*ms, "its first tick", func() bool { _, tick := p.Game.Confirmed(); return tick > 0 })
	})
}

func TestOneOutageEarlyInAMatchRaisesNobodysDelayAndCostsNoLaterTap(t *testing.T) {
	t.Parallel()
	for _, mode := range someOf(t, inputModes) {
		for i := range time.Duration(long.Or(5, 1)) {
			playTally(t, tallying(mode, nil), tallySetup{HostInput: resting}, func(t *testing.T, m *tallyMatch) {
				keys := &clicker{}
				bad, other := m.Join("broadband", keys.read), m.Join("broadband", resting)
				m.Play(5*time.Second + i*100*ms)
				usual := other.Game.Stats().InputDelay
				m.Sleep(bad, 700*ms)
				m.Play(700 * ms)
				for _, keys.Press = range countTo(10) {
					if m.Play(100 * ms); other.Game.Stats().InputDelay > usual+2 {
						t.Fatalf("%v: it has risen from %d to %d ticks", mode, usual, other.Game.Stats().InputDelay)
					}
				}
				wantNumbers(t, "the taps", slices.Sorted(slices.Values(m.Settle().Ran)), countTo(10))
			})
		}
	}
}
