package predict_test

import (
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

const ms = time.Millisecond

var must = linktest.Must

type move int8

func (m move) AppendBinary(b []byte) ([]byte, error) { return append(b, byte(m)), nil }

func (m *move) UnmarshalBinary(data []byte) error {
	if len(data) != 1 || int8(data[0]) < -3 || int8(data[0]) > 3 {
		return errors.New("not a move")
	}
	*m = move(data[0])
	return nil
}

// In this game every input leaves a mark on the state for good.
func simulate(state int64, m move) int64 { return state*31 + int64(m) }

// A match is a host and one client who plays at random.
type match struct {
	*testing.T
	host, client   *netclock.Clock
	hostLoop, loop *predict.Loop
	hostInputs     *predict.Inputs[move]
	inputs         *predict.Inputs[move]
	history        *predict.History[int64]
	snapshots      *predict.Snapshots[int64]
	link           *netsim.Host
	conn           netclock.Conn
	path           *netsim.Path
	hostCrystal    netsim.Clock

	read             func(consume bool) move
	truth, predicted map[netclock.Tick]int64
	upsets           map[netclock.Tick]bool // a missing input, or another player's action
	shoveEvery       netclock.Tick
	ticks, missing   int
}

func rtt(d time.Duration) netsim.Profile { return netsim.Symmetric(netsim.Direction{Delay: d / 2}) }

func named(t *testing.T, name string) netsim.Profile {
	profile, err := netsim.Named(name)
	must(t, err)
	return profile
}

func inMatch(t *testing.T, profile netsim.Profile, options predict.Options, test func(*match)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		t.Cleanup(func() { time.Sleep(time.Minute) }) // lets the packets in flight land
		m := &match{T: t, link: linktest.CloseLater(t, netsim.NewHost()), path: netsim.NewPath(profile, 1)}
		m.truth, m.predicted, m.upsets = map[netclock.Tick]int64{}, map[netclock.Tick]int64{}, map[netclock.Tick]bool{}
		m.conn = linktest.CloseLater(t, m.link.Connect(m.path))
		random := rand.New(rand.NewPCG(1, 1))
		m.read = func(bool) move { return move(random.IntN(7) - 3) }
		m.startHost(options)
		m.startClient(options)
		test(m)
	})
}

func (m *match) startHost(options predict.Options) {
	var err error
	m.host = linktest.Start(m, netclock.Config{TickRate: 60, Now: m.hostCrystal.Now}, m.link)
	m.hostLoop, err = predict.New(m.host, &options)
	must(m, err)
	m.hostInputs, err = predict.NewInputs[move](m.hostLoop, nil)
	must(m, err)
	var state int64
	m.host.OnTick(func(s netclock.Step) {
		in := m.hostInputs.From(m.conn.ID(), s.Tick)
		state, m.upsets[s.Tick] = simulate(state, in.Value), in.Missing
		if m.ticks++; in.Missing {
			m.missing++
		}
		if m.shoveEvery > 0 && s.Tick%m.shoveEvery == 0 {
			state, m.upsets[s.Tick] = state+1000, true
		}
		if m.truth[s.Tick] = state; s.Tick%3 == 0 {
			must(m, m.link.Send(netclock.Everyone, binary.AppendVarint(binary.AppendVarint(nil, int64(s.Tick)), state)))
		}
	})
}

func (m *match) startClient(options predict.Options) {
	var err error
	m.client = linktest.Start(m, netclock.Config{}, m.conn)
	m.loop, err = predict.New(m.client, &options)
	must(m, err)
	m.inputs, err = predict.NewInputs(m.loop, func(consume bool) move { return m.read(consume) })
	must(m, err)
	m.history, m.snapshots = predict.NewHistory(m.loop, int64(0)), predict.NewSnapshots[int64](m.loop)
	m.client.OnMessage(func(message netclock.Message) {
		tick, n := binary.Varint(message.Data)
		state, _ := binary.Varint(message.Data[n:])
		m.history.Restore(netclock.Tick(tick), state)
		m.snapshots.Add(netclock.Tick(tick), tick)
	})
	m.loop.OnStep(func(s predict.Timing) {
		state := m.history.At(s.From)
		for range s.Batch {
			state = simulate(state, m.inputs.Own(s.Tick).Value)
		}
		if !s.Partial {
			m.history.Set(s.Tick, state)
		}
		if s.FirstTime {
			m.predicted[s.Tick] = state
		}
	})
}

// play runs the host's frames at 240 Hz and the client's at 72 Hz, after each of which it calls each.
func (m *match) play(d time.Duration, each func()) {
	for n, end := 0, time.Now().Add(d); time.Now().Before(end); n++ {
		time.Sleep(time.Second / 720)
		if n%3 == 0 {
			m.host.Advance()
		}
		if n%10 == 0 {
			if m.client.Advance(); each != nil {
				each()
			}
		}
	}
}

// lateShare plays for d, and returns the share of that time's inputs that were missing.
func (m *match) lateShare(d time.Duration) float64 {
	m.ticks, m.missing = 0, 0
	m.play(d, nil)
	return float64(m.missing) / float64(m.ticks)
}
