package netplay_test

import (
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netplay/netplaytest"
)

func TestTheCommandsOfALongCutAllRunAndAreAllAnswered(t *testing.T) {
	t.Parallel()
	for _, cut := range []time.Duration{12 * time.Second, 100 * time.Second} {
		inEachMode(t, tallySetup{Config: netclock.Config{TickRate: 20}}, nil, func(t *testing.T, m *tallyMatch) {
			p, other := m.Join("broadband", resting), m.Join("wifi", resting)
			heard, overheard := numbers(p.Game), numbers(other.Game)
			m.Play(time.Second)
			p.Path.Cut(cut)
			want := countTo(int((cut + 5*time.Second) / (50 * ms)))
			for _, n := range want {
				must(t, netplay.Command(p.Game, order{n}))
				m.Play(50 * ms)
			}
			m.Play(5 * time.Second)
			wantNumbers(t, "ran", m.Settle().Ran, want)
			wantNumbers(t, "heard", *heard, want)
			wantNumbers(t, "the other heard", *overheard, want)
		})
	}
}

type (
	bomb     struct{ Kills, Padding int }
	splinter struct{ Padding []byte }
	chat     struct{ Text string }
	chatLine struct {
		From       netplay.PlayerID
		Name, Text string
	}
)

func explode(_ *tally, t tallyTurn) {
	for from, b := range netplay.Commands[bomb](t) {
		for range b.Kills {
			netplay.Emit(t, from, splinter{make([]byte, b.Padding)})
		}
	}
	for from, c := range netplay.Commands[chat](t) {
		netplay.EmitConfirmed(t, chatLine{from, strings.Repeat("n", 64), c.Text})
	}
}

func TestThousandsOfEffectsAndTheLongestChatLineArrive(t *testing.T) {
	t.Parallel()
	inEachMode(t, tallySetup{}, explode, func(t *testing.T, m *tallyMatch) {
		p := m.Join("broadband", resting)
		splinters, lines := gather[splinter](p.Game), gather[chatLine](p.Game)
		m.Play(time.Second)
		must(t, netplay.Command(p.Game, bomb{Kills: 16_000}))
		must(t, netplay.Command(p.Game, chat{strings.Repeat("x", 4085)}))
		m.Play(3 * time.Second)
		if len(*splinters) != 16_000 || len(*lines) != 1 || m.Host.Game.Stats().DroppedEffects != 0 {
			t.Errorf("%d splinters and %d lines", len(*splinters), len(*lines))
		}
	})
}

func TestEffectsPastALimitAreDroppedCountedAndLoggedOnce(t *testing.T) {
	t.Parallel()
	for _, mode := range someOf(t, modes) {
		var log strings.Builder
		s := tallySetup{HostInput: resting, Config: netclock.Config{Logger: slog.New(slog.NewTextHandler(&log, nil))}}
		playTally(t, tallying(mode, explode), s, func(t *testing.T, m *tallyMatch) {
			splinters := gather[splinter](m.Host.Game)
			m.Play(time.Second)
			for _, b := range []bomb{{Kills: 16_384 + 5}, {Kills: 1, Padding: 64 << 10}, {Kills: 12, Padding: 60 << 10}} {
				must(t, netplay.Command(m.Host.Game, b))
				m.Play(time.Second)
			}
			if dropped := m.Host.Game.Stats().DroppedEffects; len(*splinters) != 16_384+10 || dropped != 5+1+2 {
				t.Errorf("%v: %d came, and %d were dropped", mode, len(*splinters), dropped)
			}
		})
		if strings.Count(log.String(), "DroppedEffects") != 1 {
			t.Errorf("%v: the log has %q", mode, &log)
		}
	}
}

func TestMoreEffectsThanTheLinksQueueHoldsComeAfterAnOutage(t *testing.T) {
	t.Parallel()
	inEachMode(t, tallySetup{}, explode, func(t *testing.T, m *tallyMatch) {
		p := m.Join("lan", resting)
		splinters := gather[splinter](p.Game)
		m.Play(time.Second)
		p.Path.Cut(8 * time.Second)
		for range 14 {
			must(t, netplay.Command(m.Host.Game, bomb{Kills: 10, Padding: 50 << 10}))
			m.Play(500 * ms)
		}
		control(t, m, startMatch)
		m.Play(20 * time.Second)
		if m.Settle(); len(*splinters) != 140 {
			t.Errorf("%d came", len(*splinters))
		}
	})
}

func TestAGameThatFillsTheLinksQueueLosesNothingOfNetplays(t *testing.T) {
	t.Parallel()
	inEachMode(t, tallySetup{}, nil, func(t *testing.T, m *tallyMatch) {
		p := m.Join("lan", resting)
		heard := numbers(p.Game)
		m.Play(time.Second)
		p.Path.Cut(3 * time.Second)
		for _, end := range []*tallyPeer{m.Host, p} {
			for size := netclock.MaxReliableSize; size > 0; size /= 2 {
				for range 5 {
					_ = end.Conn.SendReliable(netclock.Everyone, make([]byte, size)) // until none fits
				}
			}
		}
		must(t, netplay.Command(m.Host.Game, order{1}))
		must(t, netplay.Command(p.Game, order{2}))
		m.Play(20 * time.Second)
		wantNumbers(t, "heard", *heard, []int{1, 2})
	})
}

func TestAClientThatKeepsStartingAgainIsRemoved(t *testing.T) {
	t.Parallel()
	inEachMode(t, tallySetup{}, nil, func(t *testing.T, m *tallyMatch) {
		p := m.Join("lan", resting)
		p.MayFail = true
		starts := 1
		for m.Play(time.Second); starts < 30 && p.Game.Err() == nil; starts++ {
			rewire(t, p, p.Conn)
			m.Play(50 * ms)
		}
		if starts < 10 || starts > 13 || !errors.Is(p.Game.Err(), netclock.ErrLimit) {
			t.Errorf("after %d starts: %v", starts, p.Game.Err())
		}
	})
}

// A typed input encodes itself, so that only its use can show its size.
type typed struct{ text string }

func (k typed) AppendBinary(b []byte) ([]byte, error) { return append(b, k.text...), nil }
func (k *typed) UnmarshalBinary(data []byte) error    { k.text = string(data); return nil }

func TestAnInputPastItsLimitEndsItsOwnGameAlone(t *testing.T) {
	t.Parallel()
	for _, mode := range someOf(t, modes) {
		r := netplay.Rules[int, typed]{Name: "long", Mode: mode, Step: func(*int, netplay.Turn[typed]) {}}
		netplaytest.Run(t, r, netplaytest.Setup[typed]{Config: quiet}, func(t *testing.T, m *netplaytest.Match[int, typed]) {
			m.Join("lan", func() typed { return typed{strings.Repeat("x", 60)} })
			p := m.Join("lan", func() typed { return typed{strings.Repeat("x", 65)} })
			p.MayFail = true
			m.Play(time.Second)
			wantError(t, p.Game.Err(), netclock.ErrTooLarge, "limit 64")
		})
	}
}

func TestAHostKeepsToItsSnapshotRate(t *testing.T) {
	t.Parallel()
	playTally(t, tallying(netplay.Snapshots, nil), tallySetup{Options: netplay.Options{SnapshotRate: 10}}, func(t *testing.T, m *tallyMatch) {
		p := m.Join("lan", resting)
		m.Play(5 * time.Second)
		if states := p.Game.Stats().States; states < 45 || states > 51 {
			t.Errorf("%d snapshots in 5 s", states)
		}
	})
}

func TestOneClientsLargeCommandsDoNotFillAnothersLink(t *testing.T) {
	t.Parallel()
	inEachMode(t, tallySetup{Config: netclock.Config{TickRate: 30}}, nil, func(t *testing.T, m *tallyMatch) {
		talker, far := m.Join("lan", resting), m.Join("far", resting)
		for range 25 * 40 {
			_ = netplay.Command(talker.Game, chat{strings.Repeat("x", 4000)}) // it may be told to slow down
			m.Play(40 * ms)
		}
		if w, _ := m.Host.Game.Confirmed(); w.Ticks-far.View.Interpolated.Ticks > 60 {
			t.Errorf("the far player is %d ticks behind", w.Ticks-far.View.Interpolated.Ticks)
		}
	})
}
