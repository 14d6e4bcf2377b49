package ebitenhook_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"testing"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/ebitempo/ebitempo/ebitenhook"
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

// A shot is the number of a press, or 0.
type shot uint8

func (shot) Repeat() shot { return 0 }

func (s shot) AppendBinary(b []byte) ([]byte, error) { return append(b, byte(s)), nil }

func (s *shot) UnmarshalBinary(data []byte) error {
	if len(data) != 1 {
		return errors.New("not a shot")
	}
	*s = shot(data[0])
	return nil
}

// A seating says how a table is set.
type seating struct {
	link  string // to the host, or "" if the engine is the host
	rate  int
	every netclock.Tick // ticks between snapshots
	hertz float64
	delay int // of inputs
}

// A table is an engine in a match, as a client or as a host who plays. Each snapshot is its own tick.
type table struct {
	*engine
	seating
	host      *netclock.Clock
	loop      *predict.Loop
	button    *ebitenhook.Button
	snapshots *predict.Snapshots[netclock.Tick]
	views     map[shot]netclock.Position // as the host got them
	onDraw    func(ebitenhook.Frame)
}

// atTable runs a subtest under a fixed TPS, and one under SyncWithFPS.
func atTable(t *testing.T, s seating, test func(*table)) {
	for _, tps := range []int{60, ebiten.SyncWithFPS} {
		t.Run(fmt.Sprintf("%+v TPS %d", s, tps), func(t *testing.T) {
			inEngine(t, tps, netclock.Config{TickRate: s.rate}, func(e *engine) {
				g := &table{engine: e, seating: s, views: map[shot]netclock.Position{}, onDraw: func(ebitenhook.Frame) {}}
				link := netsim.NewHost()
				defer func() { must(e, link.Close()) }()
				var inputs *predict.Inputs[shot]
				g.loop, inputs = g.newLoop(e.clock, g.read)
				g.snapshots = predict.NewSnapshots[netclock.Tick](g.loop)
				e.attach(&ebitenhook.Options{Prediction: g.loop})
				e.draw = func() { g.onDraw(e.hook.BeginDraw()) }
				g.button = ebitenhook.NewButton(e.hook)
				if s.link == "" {
					g.serve(e.clock, link, inputs, link)
				} else {
					g.join(link)
				}
				test(g)
			})
		})
	}
}

func (g *table) newLoop(clock *netclock.Clock, read func(bool) shot) (*predict.Loop, *predict.Inputs[shot]) {
	loop, err := predict.New(clock, &predict.Options{InputDelay: g.delay})
	must(g, err)
	inputs, err := predict.NewInputs(loop, read)
	must(g, err)
	return loop, inputs
}

func (g *table) read(consume bool) shot {
	if !consume || !g.button.Take() {
		return 0
	}
	number, _ := g.button.Pointer()
	return shot(number)
}

func (g *table) serve(host *netclock.Clock, link netclock.Conn, inputs *predict.Inputs[shot], player netclock.Conn) {
	g.host = host
	host.OnTick(func(s netclock.Step) {
		if in := inputs.From(player.ID(), s.Tick); in.Value != 0 {
			g.views[in.Value] = in.View
		}
		if s.Tick%g.every != 0 {
			return
		}
		if host == g.clock {
			g.snapshots.Add(s.Tick, s.Tick)
		}
		must(g, link.Send(netclock.Everyone, binary.AppendVarint(nil, int64(s.Tick))))
	})
	must(g, host.Start(link))
}

// join makes the engine the client of a host that runs a frame after each of its Draws.
func (g *table) join(link *netsim.Host) {
	profile, err := netsim.Named(g.link)
	must(g, err)
	conn := link.Connect(netsim.NewPath(profile, 1))
	g.Cleanup(func() { must(g, conn.Close()) })
	host, err := netclock.New(netclock.Config{TickRate: g.rate})
	must(g, err)
	g.Cleanup(host.Stop)
	_, inputs := g.newLoop(host, nil)
	g.serve(host, link, inputs, conn)
	draw := g.draw
	g.draw = func() {
		draw()
		host.Advance()
	}
	g.clock.OnMessage(func(m netclock.Message) {
		tick, _ := binary.Varint(m.Data)
		g.snapshots.Add(netclock.Tick(tick), netclock.Tick(tick))
	})
	must(g, g.clock.Start(conn))
}

// others returns where a frame shows the others, in ticks.
func (g *table) others(f ebitenhook.Frame) float64 {
	from, to, factor, _ := g.snapshots.Between(f.Interpolated)
	return float64(from) + factor*float64(to-from)
}

// ticksPerDraw is one Draw's motion at full speed.
func (g *table) ticksPerDraw() float64 { return float64(g.rate) / g.hertz }
