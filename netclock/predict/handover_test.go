package predict_test

import (
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

func TestAHandoverInAPauseLosesNoInput(t *testing.T) {
	for _, options := range []predict.Options{{}, {InputDelay: 3}} {
		inMatch(t, rtt(60*ms), options, func(m *match) {
			successor, successorsInputs := m.client, m.inputs
			m.conn = linktest.CloseLater(m, m.link.Connect(m.path))
			m.startClient(options)
			m.play(2*time.Second, successor.Advance)
			last, err := m.host.Host().Pause()
			must(m, err)
			m.play(2*time.Second, successor.Advance)

			m.host.Stop()
			m.host, m.link = successor, linktest.CloseLater(m, netsim.NewHost())
			m.conn = linktest.CloseLater(m, m.link.Connect(m.path))
			must(m, successor.Handover(m.link))
			must(m, m.client.Handover(m.conn))
			successor.OnTick(func(s netclock.Step) {
				if got := successorsInputs.From(m.conn.ID(), s.Tick); got.Missing || got.Value != m.inputs.Own(s.Tick).Value {
					m.Errorf("%+v: %d ticks after the pause, the input is %+v", options, s.Tick-last, got)
				}
			})
			m.play(time.Second, nil)
			must(m, successor.Host().Resume())
			m.play(time.Second, nil)
			if successor.Tick() < last+20 {
				m.Errorf("at tick %d after a pause at %d", successor.Tick(), last)
			}
		})
	}
}

func TestAHandoverFromAStepEndsTheSteps(t *testing.T) {
	inMatch(t, rtt(60*ms), predict.Options{}, func(m *match) {
		m.play(time.Second, nil)
		steps := 0
		m.loop.OnStep(func(predict.Timing) { must(m, m.client.Handover(netclock.Offline())) })
		m.loop.OnStep(func(predict.Timing) { steps++ })
		m.loop.Restore(m.loop.Timing().Tick - 10)
		m.client.Advance()
		if s := m.loop.Timing(); steps != 0 || s.Tick != m.client.Tick() || s.Interpolated != s.Position {
			m.Errorf("%d steps on a host, whose timing at tick %d is %v", steps, m.client.Tick(), s)
		}
	})
}

// No input is sent in a pause, so only the clock's pings can tell that the way has changed.
func TestAWayThatGrowsLongerInAPauseLosesNoInput(t *testing.T) {
	for _, hasNewHost := range []bool{true, false} {
		for _, trip := range []time.Duration{20 * ms, 150 * ms, 400 * ms} {
			inMatch(t, rtt(60*ms), predict.Options{}, func(m *match) {
				successor, successorsInputs := m.client, m.inputs
				m.conn = linktest.CloseLater(m, m.link.Connect(m.path))
				m.startClient(predict.Options{})
				m.play(5*time.Second, successor.Advance)
				last, err := m.host.Host().Pause()
				must(m, err)
				m.play(2*time.Second, successor.Advance)

				inputs := m.hostInputs
				if m.path.Set(rtt(trip)); hasNewHost {
					m.host.Stop()
					m.host, m.link, inputs = successor, linktest.CloseLater(m, netsim.NewHost()), successorsInputs
					m.conn = linktest.CloseLater(m, m.link.Connect(m.path))
					must(m, successor.Handover(m.link))
					must(m, m.client.Handover(m.conn))
				}
				missing := 0
				m.host.OnTick(func(s netclock.Step) {
					if inputs.From(m.conn.ID(), s.Tick).Missing {
						missing++
					}
				})
				m.play(5*time.Second, nil)
				must(m, m.host.Host().Resume())
				m.play(3*time.Second, nil)
				if missing > 0 || m.host.Tick() < last+100 {
					m.Errorf("at %v, with a new host %v: %d of %d inputs are missing", trip, hasNewHost, missing, m.host.Tick()-last)
				}
			})
		}
	}
}
