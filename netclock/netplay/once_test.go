package netplay_test

import (
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

const ms = time.Millisecond

func TestACommandWhoseAcknowledgementIsLostRunsOnce(t *testing.T) {
	t.Parallel()
	for _, outage := range []time.Duration{15 * time.Second, 90 * time.Second} {
		inEachMode(t, tallySetup{Config: netclock.Config{TickRate: 20}}, nil, func(t *testing.T, m *tallyMatch) {
			p := m.Join("broadband", resting)
			heard := numbers(p.Game)
			m.Play(3 * time.Second)
			oneWay := named(t, "broadband")
			oneWay.Down.Loss = 1
			p.Path.Set(oneWay)
			must(t, netplay.Command(p.Game, order{1}))
			m.Play(500 * ms)
			p.Path.Set(named(t, "broadband"))
			p.Path.Cut(outage)
			m.Play(outage + 10*time.Second)
			must(t, netplay.Command(p.Game, order{2}))
			m.Play(2 * time.Second)
			wantNumbers(t, "ran", m.Settle().Ran, []int{1, 2})
			wantNumbers(t, "heard", *heard, []int{1, 2})
		})
	}
}

func TestAPressBeforeAPauseRunsOnceThoughTheLinkIsCutUntilAfterIt(t *testing.T) {
	t.Parallel()
	for _, resumeAfter := range []time.Duration{5 * time.Second, 11900 * ms, 16 * time.Second} {
		inEachMode(t, tallySetup{}, nil, func(t *testing.T, m *tallyMatch) {
			var keys clicker
			p := m.Join("broadband", keys.read)
			conn, heard := &lossyConn{Conn: p.Conn}, numbers(p.Game)
			rewire(t, p, conn)
			m.Play(3 * time.Second)
			var last netclock.Tick
			control(t, m, func(h netclock.HostControls) (err error) {
				last, err = h.Pause()
				return err
			})
			conn.isDeaf.Store(true)
			playUntil(t, m, time.Second, "the last ticks", func() bool { return p.Game.Clock().Tick() >= last-6 })
			keys.Press = 1
			m.Play(time.Second)
			p.Path.Cut(12 * time.Second)
			m.Play(resumeAfter)
			conn.isDeaf.Store(false)
			control(t, m, netclock.HostControls.Resume)
			m.Play(15 * time.Second)
			wantNumbers(t, "ran", m.Settle().Ran, []int{1})
			wantNumbers(t, "heard", *heard, []int{1})
		})
	}
}

func TestAPressInACutRunsOnceOrIsTooLateAndIsHeardOnce(t *testing.T) {
	t.Parallel()
	inEachMode(t, tallySetup{}, nil, func(t *testing.T, m *tallyMatch) {
		var keys clicker
		p, other := m.Join("broadband", keys.read), m.Join("wifi", resting)
		heard, overheard := numbers(p.Game), numbers(other.Game)
		m.Play(3 * time.Second)
		cuts := []time.Duration{100, 130, 160, 160, 160, 300, 400, 500, 600, 700, 800, 900, 2000}
		for i, cut := range cuts {
			p.Path.Cut(cut * ms)
			keys.Press = i + 1
			m.Play(cut*ms + 3007*ms)
		}
		ran := m.Settle().Ran
		wantNumbers(t, "of the short cuts, ran", ran[:min(5, len(ran))], countTo(5))
		wantNumbers(t, "the other heard", *overheard, ran)
		if slices.Contains(ran, len(cuts)) || len(slices.Compact(slices.Clone(ran))) != len(ran) {
			t.Errorf("ran %v", ran)
		}
		wantNumbers(t, "of those that ran, it heard", slices.DeleteFunc(*heard, func(n int) bool { return !slices.Contains(ran, n) }), ran)
	})
}

// A stalledConn holds back the host's reliable messages, as a lost packet does.
type stalledConn struct {
	netclock.Conn
	isStalled bool
	held      []netclock.LinkEvent
}

func (c *stalledConn) Poll() (netclock.LinkEvent, bool) {
	if !c.isStalled && len(c.held) > 0 {
		e := c.held[0]
		c.held = c.held[1:]
		return e, true
	}
	e, ok := c.Conn.Poll()
	if c.isStalled && e.Reliable {
		c.held = append(c.held, e)
		return c.Poll()
	}
	return e, ok
}

// rewire starts a client's game again, on a wrapper of its link.
func rewire(t *testing.T, p *tallyPeer, wrapper netclock.Conn) {
	t.Helper()
	p.Game.Clock().Stop()
	must(t, p.Game.Start(wrapper))
}

func TestALateTapIsHeardOnceWhileEarlierEffectsAreHeldUp(t *testing.T) {
	t.Parallel()
	playTally(t, tallying(netplay.Snapshots, nil), tallySetup{}, func(t *testing.T, m *tallyMatch) {
		var keys clicker
		p := m.Join("broadband", keys.read)
		conn, heard := &stalledConn{Conn: p.Conn}, numbers(p.Game)
		rewire(t, p, conn)
		m.Play(3 * time.Second)
		conn.isStalled, keys.Press = true, 1
		m.Play(300 * ms)
		path := named(t, "broadband")
		path.Up.Delay += 150 * ms
		p.Path.Set(path)
		keys.Press = 2
		m.Play(time.Second)
		conn.isStalled = false
		m.Play(time.Second)
		wantNumbers(t, "ran", m.Settle().Ran, []int{1, 2})
		wantNumbers(t, "heard", *heard, []int{1, 2})
	})
}

type blow struct {
	Number  int
	Blocked bool
	Force   float32
}

func TestTheTrueEffectComesAfterAWrongGuessAtIt(t *testing.T) {
	t.Parallel()
	truth := map[int]bool{}
	strike := func(_ *tally, t tallyTurn) {
		for _, p := range t.Players {
			if p.Input.Press != 0 {
				blocked := slices.ContainsFunc(t.Players, func(other netplay.Player[clicker]) bool { return other.Input.Move != 0 })
				netplay.Emit(t, p.ID, blow{p.Input.Press, blocked, float32(t.Tick)})
			}
		}
	}
	inEachMode(t, tallySetup{Options: netplay.Options{InputDelay: 1, FixedDelay: true}}, strike, func(t *testing.T, m *tallyMatch) {
		var attacker, defender clicker
		p := m.Join("mobile", attacker.read)
		m.Join("mobile", defender.read)
		heard, judged := gather[blow](p.Game), gather[blow](m.Join("lan", nil).Game)
		m.Play(3 * time.Second)
		for n := range 50 {
			defender.Move = int8(n % 2)
			m.Play(time.Duration(n%10) * 10 * ms)
			attacker.Press = n + 1
			m.Play(400 * ms)
		}
		m.Settle()
		wrong := len(*heard) - len(*judged)
		for _, b := range *judged {
			truth[b.Number] = b.Blocked
		}
		right := slices.DeleteFunc(*heard, func(b blow) bool { return truth[b.Number] != b.Blocked })
		guesses := m.Host.Game.Loop() != nil || p.Game.Stats().Rollbacks > 0
		if len(*judged) != 50 || len(right) != 50 || (guesses && wrong == 0) {
			t.Errorf("of %d blows it heard %d as they were, and %d as they were not", len(*judged), len(right), wrong)
		}
	})
}

func echoTheFirstTick(w *tally, t tallyTurn) {
	if w.Ticks == 1 {
		netplay.Emit(t, netplay.Nobody, echo{-1})
	}
}

func TestTheEffectsOfAMatchsFirstTickReachEveryone(t *testing.T) {
	t.Parallel()
	inEachMode(t, tallySetup{Config: netclock.Config{StartInLobby: true}, HostInput: resting}, echoTheFirstTick, func(t *testing.T, m *tallyMatch) {
		heard := []*[]int{numbers(m.Host.Game), numbers(m.Join("lan", resting).Game), numbers(m.Join("awful", resting).Game), numbers(m.Join("far", nil).Game)}
		for range 3 {
			m.Play(5 * time.Second)
			control(t, m, startMatch)
		}
		m.Play(3 * time.Second)
		m.Settle()
		for i, got := range heard {
			wantNumbers(t, fmt.Sprint("peer ", i), *got, []int{-1, -1, -1})
		}
	})
	inEachMode(t, tallySetup{HostInput: resting}, echoTheFirstTick, func(t *testing.T, m *tallyMatch) {
		heard := numbers(m.Host.Game)
		time.Sleep(time.Second) // its window opens
		m.Play(time.Second)
		wantNumbers(t, "the host's own player", *heard, []int{-1})
	})
}

func TestTheEffectsOfAnOutageThatSpansMatchesAllComeAndSayHowLate(t *testing.T) {
	t.Parallel()
	for _, outage := range []time.Duration{4 * time.Second, 20 * time.Second} {
		inEachMode(t, tallySetup{}, nil, func(t *testing.T, m *tallyMatch) {
			p := m.Join("broadband", resting)
			heard := numbers(p.Game)
			var firstLate time.Duration
			netplay.OnEffect(p.Game, func(e echo, late time.Duration) {
				if e.Number == 1 {
					firstLate = late
				}
			})
			m.Play(2 * time.Second)
			p.Path.Cut(outage)
			for n := range 6 {
				must(t, netplay.Command(m.Host.Game, order{n + 1}))
				m.Play(500 * ms)
				if n%2 == 1 {
					control(t, m, startMatch)
				}
			}
			m.Play(outage + 5*time.Second)
			wantNumbers(t, "heard", *heard, countTo(6))
			if firstLate < outage-time.Second {
				t.Errorf("the first was %v late", firstLate)
			}
		})
	}
}

func TestAnEffectThatComesWithItsPictureIsNotLate(t *testing.T) {
	t.Parallel()
	inEachMode(t, tallySetup{}, nil, func(t *testing.T, m *tallyMatch) {
		m.Join("lan", resting)
		var lates []time.Duration
		netplay.OnEffect(m.Join("far", nil).Game, func(_ echo, late time.Duration) { lates = append(lates, late) })
		m.Play(5 * time.Second)
		for n := range 20 {
			must(t, netplay.Command(m.Host.Game, order{n}))
			m.Play(207 * ms)
		}
		m.Play(time.Second)
		if slices.Sort(lates); len(lates) != 20 || lates[17] > 35*ms {
			t.Errorf("so late: %v", lates)
		}
	})
}

type purchase struct{ SeenAt, AfterPress int }

func TestACommandRunsAfterTheInputsThatWereReadBeforeIt(t *testing.T) {
	t.Parallel()
	buy := func(w *tally, t tallyTurn) {
		for from, p := range netplay.Commands[purchase](t) {
			netplay.EmitConfirmed(t, blow{Number: w.Places[from] - p.SeenAt, Blocked: !slices.Contains(w.Ran, p.AfterPress)})
		}
	}
	inEachMode(t, tallySetup{}, buy, func(t *testing.T, m *tallyMatch) {
		keys := clicker{Move: 1}
		p := m.Join("mobile", keys.read)
		receipts := gather[blow](p.Game)
		m.Play(5 * time.Second)
		for n := range 50 {
			keys.Press = n + 1
			playUntil(t, m, time.Second, "the press to be read", func() bool { return keys.Press == 0 })
			must(t, netplay.Command(p.Game, purchase{p.View.Predicted.Places[p.View.Me], n + 1}))
			m.Play(203 * ms)
		}
		m.Settle()
		early := slices.DeleteFunc(slices.Clone(*receipts), func(b blow) bool { return b.Number >= 0 && !b.Blocked })
		if len(*receipts) != 50 || len(early) > 0 {
			t.Errorf("of %d purchases, these came before the ship or the press: %v", len(*receipts), early)
		}
	})
}

func TestACommandWaitsForALateTapThoughLaterOnesOvertakeThat(t *testing.T) {
	t.Parallel()
	playTally(t, tallying(netplay.Snapshots, nil), tallySetup{}, func(t *testing.T, m *tallyMatch) {
		var keys clicker
		p := m.Join("broadband", keys.read)
		conn := &lossyConn{Conn: p.Conn}
		rewire(t, p, conn)
		m.Play(3 * time.Second)
		conn.isMute.Store(true)
		for press := range 10 { // one in each tick
			keys.Press = press + 1
			playUntil(t, m, time.Second, "the press to be read", func() bool { return keys.Press == 0 })
			if press == 0 {
				must(t, netplay.Command(p.Game, order{100}))
			}
			conn.isMute.Store(press < 6)
		}
		m.Play(time.Second)
		if ran := m.Settle().Ran; !slices.Contains(ran, 1) || slices.Index(ran, 100) < slices.Index(ran, 1) || ran[0] == 1 {
			t.Errorf("ran %v", ran)
		}
	})
}

func TestNoEffectIsHeardTwiceAsMatchesAndHostsFollowEachOtherQuickly(t *testing.T) {
	t.Parallel()
	inEachMode(t, tallySetup{Config: netclock.Config{TickRate: 30}}, nil, func(t *testing.T, m *tallyMatch) {
		presses := 0
		p := m.Join("far", func() clicker {
			presses++
			return clicker{Press: presses}
		})
		heard := numbers(p.Game)
		for _, gap := range []time.Duration{250 * ms, 300 * ms, 350 * ms} {
			m.Play(3 * time.Second)
			control(t, m, startMatch)
			m.Play(gap)
			control(t, m, startMatch)
		}
		m.Play(3 * time.Second)
		m.Host.Game.Clock().Stop()
		m.Play(2 * time.Second)
		must(t, m.Host.Game.Start(m.Host.Conn))
		m.Play(3 * time.Second)
		sorted := slices.Sorted(slices.Values(*heard))
		wantNumbers(t, "heard", sorted, slices.Compact(slices.Clone(sorted)))
	})
}

// A lossyConn can lose a client's inputs, or the host's answers to them, and nothing else.
type lossyConn struct {
	netclock.Conn
	isMute, isDeaf atomic.Bool
}

func (c *lossyConn) SendDatagram(to netclock.PeerID, channel netclock.Channel, data []byte) error {
	if channel == netclock.PredictChannel && c.isMute.Load() {
		return nil
	}
	return c.Conn.SendDatagram(to, channel, data)
}

func (c *lossyConn) Attach(receive func(netclock.PeerID, netclock.Channel, []byte)) (func(), error) {
	return c.Conn.Attach(func(from netclock.PeerID, channel netclock.Channel, data []byte) {
		if channel != netclock.PredictChannel || !c.isDeaf.Load() {
			receive(from, channel, data)
		}
	})
}

func TestWithInputsAloneATapThatMissesTheDeadlineCountsIfItIsNotTooLate(t *testing.T) {
	t.Parallel()
	for _, mode := range inputModes {
		playTally(t, tallying(mode, nil), tallySetup{}, func(t *testing.T, m *tallyMatch) {
			var keys clicker
			p := m.Join("lan", keys.read)
			conn := &lossyConn{Conn: p.Conn}
			rewire(t, p, conn)
			for i, late := range []time.Duration{150 * ms, 400 * ms} {
				m.Play(3 * time.Second)
				conn.isMute.Store(true)
				m.Play(time.Second) // the host ceases to wait
				keys.Press = i + 1
				m.Play(late)
				conn.isMute.Store(false)
			}
			m.Play(time.Second)
			wantNumbers(t, mode.String(), m.Settle().Ran, []int{1})
		})
	}
}

// As a whole process does that has stood still: its match wakes just before its sockets are read.
func TestATapSurvivesAHitchOfTheHost(t *testing.T) {
	t.Parallel()
	inEachMode(t, tallySetup{HostInput: resting}, nil, func(t *testing.T, m *tallyMatch) {
		var keys clicker
		p, link := m.Join("broadband", keys.read), named(t, "broadband")
		m.Play(3 * time.Second)
		hitches := []time.Duration{300, 450, 600, 800}
		for i, hitch := range hitches {
			control(t, m, func(netclock.HostControls) error {
				link.Up.Episodes = []netsim.Episode{{Length: hitch*ms - link.Up.Delay + 2*ms, Hold: true}}
				p.Path.Set(link)
				time.Sleep(hitch * ms)
				return nil
			})
			m.Play(50 * ms)
			keys.Press = i + 1
			m.Play(3 * time.Second)
		}
		wantNumbers(t, "ran", m.Settle().Ran, countTo(len(hitches)))
	})
}

func TestATapSurvivesAHitchOfItsOwnGame(t *testing.T) {
	t.Parallel()
	inEachMode(t, tallySetup{}, nil, func(t *testing.T, m *tallyMatch) {
		var keys clicker
		p := m.Join("broadband", keys.read)
		m.Play(3 * time.Second)
		hitches := []time.Duration{200, 400, 600, 800, 950, 1500}
		for i, hitch := range hitches {
			p.FrameTime = hitch * ms
			m.Play(20 * ms)
			p.FrameTime, keys.Press = time.Second/60, i+1
			m.Play(4 * time.Second)
		}
		wantNumbers(t, "ran", m.Settle().Ran, countTo(len(hitches)))
	})
}
