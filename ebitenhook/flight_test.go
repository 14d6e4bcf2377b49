package ebitenhook_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/ebitempo/ebitempo/ebitenhook"
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

// A sky is a world with the player's ship in it. Its clouds move in a way that no client predicts.
type sky struct {
	X      float64
	Clouds int64
}

// A flight is a client at 144 Hz whose ship moves right, by 1 a Draw, while its key is held.
type flight struct {
	*engine
	host      *netclock.Clock
	loop      *predict.Loop
	path      *netsim.Path
	snapshots *predict.Snapshots[float64]

	held, cloudy, silent bool
	truth                sky
	onStep, onRestore    func(x float64)
}

func fly(x float64, held tap, delta time.Duration) float64 {
	if held {
		return x + 144*delta.Seconds()
	}
	return x
}

// inFlight runs a test at two tick rates, in both of Ebitengine's modes, on each of some round trips.
func inFlight(t *testing.T, options predict.Options, trips []time.Duration, test func(*flight)) {
	for _, rate := range []int{30, 60} {
		for _, tps := range []int{60, ebiten.SyncWithFPS} {
			for _, trip := range trips {
				t.Run(fmt.Sprintf("rate %d, TPS %d, %v", rate, tps, trip), func(t *testing.T) {
					inEngine(t, tps, netclock.Config{TickRate: rate}, func(e *engine) {
						f := &flight{engine: e, path: netsim.NewPath(netsim.Symmetric(netsim.Direction{Delay: trip / 2}), 1), onStep: func(float64) {}}
						link := netsim.NewHost()
						conn := link.Connect(f.path)
						defer func() { _, _ = conn.Close(), link.Close() }()
						f.serve(link, conn)
						f.join(conn, options)
						test(f)
					})
				})
			}
		}
	}
}

var nearAndFar = []time.Duration{time.Millisecond, 120 * time.Millisecond}

func (f *flight) serve(link, player netclock.Conn) {
	f.host, _ = netclock.New(netclock.Config{TickRate: int(f.clock.Rate())})
	loop, _ := predict.New(f.host, nil)
	inputs, _ := predict.NewInputs[tap](loop, nil)
	f.host.OnTick(func(s netclock.Step) {
		f.truth.X = fly(f.truth.X, inputs.From(player.ID(), s.Tick).Value, s.Delta)
		if f.cloudy {
			f.truth.Clouds++
		}
		if !f.silent {
			data, _ := binary.Append(binary.AppendVarint(nil, int64(s.Tick)), binary.BigEndian, f.truth)
			must(f, link.Send(netclock.Everyone, data))
		}
	})
	must(f, f.host.Start(link))
	f.Cleanup(f.host.Stop)
}

func (f *flight) join(conn netclock.Conn, options predict.Options) {
	f.loop, _ = predict.New(f.clock, &options)
	inputs, _ := predict.NewInputs(f.loop, func(bool) tap { return tap(f.held) })
	history := predict.NewHistory(f.loop, sky{})
	f.snapshots = predict.NewSnapshots[float64](f.loop)
	f.attach(&ebitenhook.Options{Prediction: f.loop})
	f.clock.OnMessage(func(m netclock.Message) {
		var s sky
		tick, n := binary.Varint(m.Data)
		_, err := binary.Decode(m.Data[n:], binary.BigEndian, &s)
		must(f, err)
		if history.Restore(netclock.Tick(tick), s); f.onRestore != nil {
			f.onRestore(s.X)
		}
		f.snapshots.Add(netclock.Tick(tick), s.X)
	})
	f.loop.OnStep(func(s predict.Timing) {
		state := history.At(s.From)
		state.X = fly(state.X, inputs.Own(s.Tick).Value, s.Delta)
		f.onStep(state.X)
		if !s.Partial {
			history.Set(s.Tick, state)
		}
	})
	must(f, f.clock.Start(conn))
}

// own returns where a Value that follows the predicted ship is drawn.
func (f *flight) own(x *ebitenhook.Value[float64]) func(ebitenhook.Frame) float64 {
	f.onStep = x.Set
	return x.At
}

// others returns where the ship is drawn as another player would see it.
func (f *flight) others() func(ebitenhook.Frame) float64 {
	f.snapshots.Smooth(predict.Motion[float64]{
		Blend:    func(from, to, factor float64) float64 { return from + (to-from)*factor },
		Distance: func(a, b float64) float64 { return math.Abs(a - b) },
		Teleport: 200,
	})
	return func(frame ebitenhook.Frame) float64 { return f.snapshots.At(frame.Interpolated) }
}

// watch plays for d, and returns what was drawn. The host has a frame after each Draw.
func (f *flight) watch(d time.Duration, at func(ebitenhook.Frame) float64) (drawn path) {
	f.draw = func() {
		drawn = append(drawn, at(f.hook.BeginDraw()))
		f.host.Advance()
	}
	f.play(d, 144)
	return drawn
}

// A path is where a thing was in each Draw.
type path []float64

func (p path) last() float64 { return p[len(p)-1] }

func (p path) steps() (least, worst float64) {
	steps := make([]float64, len(p)-1)
	for i := range steps {
		steps[i] = p[i+1] - p[i]
	}
	return slices.Min(steps), slices.Max(steps)
}

func (f *flight) wantStepsWithin(p path, low, high float64) {
	f.Helper()
	if least, worst := p.steps(); least < low-1e-6 || worst > high {
		f.Errorf("steps of %.3f to %.3f, want %v to %v", least, worst, low, high)
	}
}

// tapping holds and releases the key 20 times, for lengths that no tick divides.
func (f *flight) tapping(at func(ebitenhook.Frame) float64) (drawn path) {
	for n := range 40 {
		f.held = n%2 == 0
		drawn = append(drawn, f.watch(time.Duration(77+13*(n%7))*time.Millisecond, at)...)
	}
	return drawn
}
