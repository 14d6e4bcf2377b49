package predict_test

import (
	"encoding/binary"
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

func TestTheClientEndsInTheHostsStateAndMispredictsOnlyAfterAnUpset(t *testing.T) {
	for _, link := range []string{"wifi", "mobile"} {
		for _, options := range []predict.Options{{}, {NoPartialTicks: true, InputDelay: 3}, {MaxBatch: 4}} {
			inMatch(t, named(t, link), options, func(m *match) {
				m.shoveEvery = 500
				m.play(time.Minute, nil)
				m.read, m.shoveEvery = func(bool) move { return 0 }, 0
				m.play(2*time.Second, nil)
				if last := m.host.Tick(); m.predicted[last] != m.truth[last] || m.history.At(last) != m.truth[last] {
					m.Errorf("%s, %+v: the states differ at the end", link, options)
				}
				var wrong int
				var upset netclock.Tick
				for tick := netclock.Tick(1); tick <= m.host.Tick(); tick++ {
					if m.upsets[tick] {
						upset = tick
					}
					if m.predicted[tick] != m.truth[tick] {
						// The correction takes the lead, the way back and perhaps a lost snapshot or two.
						if wrong++; tick-upset > 24 {
							m.Fatalf("%s, %+v: tick %d is mispredicted, and the last upset was at %d", link, options, tick, upset)
						}
					}
				}
				if wrong == 0 || wrong > 500 {
					m.Errorf("%s, %+v: %d of %d ticks mispredicted", link, options, wrong, m.host.Tick())
				}
			})
		}
	}
}

func TestTheInterpolatedTimelineStaysBehindAndNeverGoesBack(t *testing.T) {
	for _, link := range []string{"lan", "awful", "bloat", "reroute"} {
		inMatch(t, named(t, link), predict.Options{InputDelay: 2}, func(m *match) {
			m.play(2*time.Second, nil)
			var last predict.Timing
			var frames, starved float64
			m.play(2*time.Minute, func() {
				s := m.loop.Timing()
				if s.Interpolated.Tick >= s.Tick || s.Interpolated.Float() < last.Interpolated.Float() || s.Float() < last.Float() || s.InStep {
					m.Fatalf("%s: %v after %v", link, s, last)
				}
				last, frames = s, frames+1
				from, to, factor, ok := m.snapshots.Between(s.Interpolated)
				if !ok {
					starved++
				} else if drawn := float64(from) + factor*float64(to-from); math.Abs(drawn-s.Interpolated.Float()) > 1e-6 {
					m.Fatalf("%s: drew %v at %v", link, drawn, s)
				}
			})
			if starved/frames > 0.01 {
				m.Errorf("%s: %v of %v frames had nothing to draw", link, starved, frames)
			}
		})
	}
}

func TestTheLeadFollowsItsOptions(t *testing.T) {
	const tick, frame = time.Second / 60, time.Second / 72
	for want, options := range map[time.Duration]predict.Options{
		60*ms + frame:            {},
		60*ms + frame - 2*tick:   {InputDelay: 2},
		60*ms + frame/2 + 2*tick: {Slack: 2},
		0:                        {InputDelay: 10},
	} {
		inMatch(t, rtt(120*ms), options, func(m *match) {
			m.play(5*time.Second, nil)
			if late, lead := m.lateShare(5*time.Second), m.loop.Timing().Lead; late > 0 || (lead-want).Abs() > ms {
				m.Errorf("%+v: a lead of %v, want %v; %v late", options, lead, want, late)
			}
		})
	}
}

func TestALargerLateShareBuysAShorterLead(t *testing.T) {
	var leads []time.Duration
	for _, share := range []float64{0.01, 0.3} {
		inMatch(t, named(t, "mobile"), predict.Options{LateShare: share}, func(m *match) {
			m.play(10*time.Second, nil)
			if late := m.lateShare(time.Minute); late > share || late < share/20 {
				m.Errorf("%v late, for a share of %v", late, share)
			}
			leads = append(leads, m.loop.Timing().Lead)
		})
	}
	if leads[1] > leads[0]-20*ms {
		t.Errorf("leads: %v", leads)
	}
}

func TestTheLeadFollowsTheLinkByStretching(t *testing.T) {
	inMatch(t, rtt(40*ms), predict.Options{}, func(m *match) {
		m.play(5*time.Second, nil)
		last := m.loop.Timing()
		for _, d := range []time.Duration{400 * ms, 40 * ms} {
			m.path.Set(rtt(d))
			m.play(8*time.Second, func() {
				if (m.loop.Timing().Lead - last.Lead).Abs() > time.Second/72/2+time.Microsecond {
					m.Fatalf("%v after %v", m.loop.Timing(), last)
				}
				last = m.loop.Timing()
			})
			if (last.Lead-d/2-14*ms).Abs() > 5*ms || (last.Delay-d/2-70*ms).Abs() > 15*ms {
				m.Errorf("on a round trip of %v: %v", d, last)
			}
		}
	})
}

func TestTheHostKnowsWhatTheClientSawWithinTheLimit(t *testing.T) {
	for _, limit := range []time.Duration{time.Second, 50 * ms} {
		inMatch(t, rtt(100*ms), predict.Options{MaxRewind: limit}, func(m *match) {
			m.play(3*time.Second, nil)
			var drawn float64
			seen, reads := map[move]float64{}, 0
			m.client.OnAdvance(func() { drawn = m.loop.Timing().Interpolated.Float() })
			m.read = func(consume bool) move {
				value := move(reads%7 - 3) // fewer than seven are on their way
				if consume {
					seen[value] = drawn
					reads++
				}
				return value
			}
			m.play(time.Second, nil)
			m.host.OnTick(func(s netclock.Step) {
				in := m.hostInputs.From(m.conn.ID(), s.Tick)
				if want := max(seen[in.Value], float64(s.Tick)-limit.Seconds()*60); math.Abs(in.View.Float()-want) > 0.01 {
					m.Fatalf("tick %d: the host has %v, want %v", s.Tick, in.View.Float(), want)
				}
			})
			m.play(time.Second, nil)
		})
	}
}

func TestASnapshotBeyondTheRollbackLimitIsRefused(t *testing.T) {
	inMatch(t, rtt(40*ms), predict.Options{MaxRollback: 500 * ms}, func(m *match) {
		m.play(3*time.Second, nil)
		now := m.loop.Timing().Tick
		for _, tick := range []netclock.Tick{now - 33, now + 33, math.MinInt64, math.MaxInt64} {
			if m.history.Restore(tick, 1) || m.snapshots.Add(tick, 1) {
				m.Errorf("at tick %d, tick %d was taken", now, tick)
			}
		}
		restored := m.loop.Restore(now - 29)
		if m.client.Advance(); !restored || m.loop.Timing().Index != 29 {
			m.Errorf("restored: %v, then %d steps", restored, m.loop.Timing().Index)
		}
	})
}

func TestAJumpBackRepeatsNoEffectAndLosesNoControl(t *testing.T) {
	inMatch(t, rtt(80*ms), predict.Options{}, func(m *match) {
		var newest netclock.Tick
		restarts := 0
		m.loop.OnRestart(func() { restarts++ })
		m.loop.OnStep(func(s predict.Timing) {
			if s.FirstTime && s.Tick <= newest {
				m.Fatalf("%v after tick %d", s, newest)
			} else if s.FirstTime {
				newest = s.Tick
			}
		})
		m.play(5*time.Second, nil)
		m.hostCrystal.Suspend(5 * time.Second)
		m.path.Cut(5 * time.Second)
		m.play(7*time.Second, nil)
		if late := m.lateShare(2 * time.Second); late > 0.01 || restarts != 2 || m.loop.Timing().Tick >= newest {
			m.Errorf("%v late after %d restarts, at %v", late, restarts, m.loop.Timing())
		}
	})
}

func TestAHostsTimelinesAreItsTick(t *testing.T) {
	inMatch(t, rtt(0), predict.Options{}, func(m *match) {
		m.hostLoop.OnStep(func(s predict.Timing) { m.Errorf("the host stepped: %v", s) })
		m.play(time.Second, nil)
		want := netclock.Position{Tick: m.host.Tick(), Fraction: 1}
		if s := m.hostLoop.Timing(); s.Position != want || s.Interpolated != want || m.hostLoop.Restore(1) {
			m.Errorf("got %v, want %v", s, want)
		}
	})
}

func TestNoStepRunsAfterStop(t *testing.T) {
	inMatch(t, rtt(80*ms), predict.Options{}, func(m *match) {
		m.play(time.Second, nil)
		steps := 0
		m.loop.OnStep(func(predict.Timing) { steps++; m.client.Stop() })
		m.loop.Restore(m.loop.Timing().Tick - 10)
		if m.play(time.Second, nil); steps != 1 || m.loop.Timing() != (predict.Timing{}) {
			m.Errorf("%d steps, then %v", steps, m.loop.Timing())
		}
	})
}

func inputDatagram(match netclock.MatchID, tick int64, items ...byte) []byte {
	head := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64([]byte{2, 1}, uint64(tick)), uint64(match))
	return append(append(head, 0, 0, 0, 1), items...)
}

func heap() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func TestAbsurdInputsAreRefusedInConstantMemory(t *testing.T) {
	inMatch(t, rtt(0), predict.Options{}, func(m *match) {
		cheat := linktest.CloseLater(m, m.link.Connect(nil))
		m.play(time.Second, nil)
		send := func(data []byte) {
			must(m, cheat.SendDatagram(netclock.HostID, netclock.PredictChannel, data))
			time.Sleep(ms / 2) // within the link's rate
		}
		next := int64(m.host.Tick()) + 1
		send(inputDatagram(m.host.Match(), next, 0, 0, 1, 2, 0, 0, 1, 100)) // a move, and one that is too fast
		before := heap()
		for n := range int64(20_000) {
			send(inputDatagram(m.host.Match(), n*1000+1e6, 0, 0, 1, 1))
			send(inputDatagram(m.host.Match(), math.MaxInt64-n, 0, 0, 1, 1, 0, 0, 1, 1))
		}
		if grown := int64(heap() - before); grown > 200<<10 {
			m.Errorf("the heap grew by %d bytes", grown)
		}
		if last := netclock.Tick(19_999*1000 + 1e6); !m.hostInputs.From(cheat.ID(), last).Missing {
			m.Errorf("tick %d was taken", last)
		}
		for tick, want := range []predict.Input[move]{{Value: 2}, {Value: 2, Missing: true}} {
			if got := m.hostInputs.From(cheat.ID(), netclock.Tick(next)+netclock.Tick(tick)); got.Value != want.Value || got.Missing != want.Missing {
				m.Errorf("got %+v, want %+v", got, want)
			}
		}
	})
}

func FuzzDatagrams(f *testing.F) {
	f.Add(inputDatagram(0, 20, 0, 9, 1, 1, 255, 255, 0))
	f.Add([]byte{2, 2, 0, 0, 0, 0, 0, 0, 0, 12, 0x80, 0, 0x7f, 0xff, 0x80, 1, 0, 0})
	f.Add(inputDatagram(0, 20, 0, 0, 255, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 1))
	f.Add(append([]byte{2, 2}, make([]byte, 92)...))
	f.Add(append([]byte{2, 3}, make([]byte, 88)...))
	f.Fuzz(func(t *testing.T, data []byte) {
		inMatch(t, rtt(0), predict.Options{}, func(m *match) {
			m.play(300*ms, nil)
			if len(data) >= 18 && data[1] == 1 { // inputs of another match get nowhere
				data = slices.Clone(data)
				binary.BigEndian.PutUint64(data[10:], uint64(m.host.Match()))
			}
			_ = m.conn.SendDatagram(netclock.Everyone, netclock.PredictChannel, data) // it may be too large
			_ = m.link.SendDatagram(netclock.Everyone, netclock.PredictChannel, data)
			m.play(100*ms, nil)
			if s := m.loop.Timing(); s.Lead < 0 || s.Lead > time.Second || s.Tick < m.host.Tick() {
				m.Fatal(s)
			}
		})
	})
}

type bulky struct{ move }

func (bulky) AppendBinary(b []byte) ([]byte, error) {
	return append(b, make([]byte, predict.MaxInputSize+1)...), nil
}

func TestBadOptionsAndInputsAreRefused(t *testing.T) {
	inMatch(t, rtt(0), predict.Options{}, func(m *match) {
		if _, err := predict.NewInputs[bulky](m.loop, nil); !errors.Is(err, netclock.ErrTooLarge) {
			m.Error(err)
		}
		if _, err := predict.New(m.client, &predict.Options{LateShare: 5}); !errors.Is(err, netclock.ErrConfig) || !strings.Contains(err.Error(), "LateShare is 5") {
			m.Error(err)
		}
		if _, err := predict.NewInputs[move](m.loop, nil); !errors.Is(err, netclock.ErrLinkInUse) {
			m.Error(err)
		}
	})
}

func TestAPredictionNeverReplacesAConfirmedState(t *testing.T) {
	inMatch(t, rtt(200*ms), predict.Options{}, func(m *match) {
		m.play(2*time.Second, nil)
		tick := m.loop.Timing().Tick - 2
		m.history.Restore(tick, 500)
		m.history.Set(tick, 1)
		if got := m.history.At(tick); got != 500 {
			m.Errorf("got %d", got)
		}
	})
}

func TestAPeersInputsLeaveWithIt(t *testing.T) {
	inMatch(t, rtt(200*ms), predict.Options{InputDelay: 20}, func(m *match) {
		m.read = func(bool) move { return 3 }
		m.play(2*time.Second, nil)
		peer := m.conn.ID()
		m.link.Disconnect(peer, nil)
		m.play(250*ms, nil)
		for _, tick := range []netclock.Tick{m.host.Tick(), m.host.Tick() + 1} { // both had arrived
			if got := m.hostInputs.From(peer, tick); got.Value != 0 || !got.Missing {
				m.Errorf("got %+v", got)
			}
		}
	})
}
