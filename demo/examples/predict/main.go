// Command predict shows a predicted dot answering the arrow keys at once, while the
// host's own, 150 ms away, follows. The host is in this process, on a simulated link.
package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"image/color"
	"log"
	"math"
	"time"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/ebitenutil"
	"github.com/hajimehoshi/ebiten/v2/vector"

	"github.com/ebitempo/ebitempo/ebitenhook"
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

// A steering is the input: -1, 0 or 1.
type steering int8

func (s steering) AppendBinary(b []byte) ([]byte, error) { return append(b, byte(s)), nil }

func (s *steering) UnmarshalBinary(data []byte) error {
	if len(data) != 1 || int8(data[0]) < -1 || int8(data[0]) > 1 {
		return errors.New("not a steering")
	}
	*s = steering(data[0])
	return nil
}

func readKeys(bool) (s steering) {
	if ebiten.IsKeyPressed(ebiten.KeyLeft) {
		s--
	}
	if ebiten.IsKeyPressed(ebiten.KeyRight) {
		s++
	}
	return s
}

// move is the game's one rule. Both ends run it.
func move(x float64, s steering, physics netclock.PhysicsFactor) float64 {
	return min(max(x+physics.Velocity(3*float64(s)), -150), 150)
}

type snapshot struct {
	Tick netclock.Tick
	X    float64
}

func serve(conn netclock.Conn) {
	clock, _ := netclock.New(netclock.Config{}) // here, only a bad setting fails
	loop, _ := predict.New(clock, nil)
	inputs, _ := predict.NewInputs[steering](loop, nil)
	var player netclock.PeerID
	var x float64
	clock.OnPeerJoined(func(peer netclock.PeerID) { player = peer })
	clock.OnTick(func(s netclock.Step) {
		x = move(x, inputs.From(player, s.Tick).Value, s.Physics)
		data, _ := binary.Append(nil, binary.BigEndian, snapshot{s.Tick, x})
		_ = conn.Send(netclock.Everyone, data) // the next will do as well
	})
	log.Fatal(errors.Join(clock.Start(conn), clock.Run(context.Background())))
}

type game struct {
	hook      *ebitenhook.Hook
	predicted *ebitenhook.Value[float64]
	snapshots *predict.Snapshots[float64]
}

func newGame(clock *netclock.Clock) *game {
	loop, _ := predict.New(clock, nil)
	inputs, _ := predict.NewInputs(loop, readKeys)
	history := predict.NewHistory(loop, 0.0)
	hook := ebitenhook.New(clock, &ebitenhook.Options{Prediction: loop})
	g := &game{hook, ebitenhook.NewNumber(hook, 0.0).Ease(100), predict.NewSnapshots[float64](loop)}
	g.snapshots.Smooth(predict.Motion[float64]{
		Blend:    func(from, to, factor float64) float64 { return from + (to-from)*factor },
		Distance: func(a, b float64) float64 { return math.Abs(a - b) },
		Teleport: 100,
	})

	clock.OnMessage(func(m netclock.Message) {
		var s snapshot
		if _, err := binary.Decode(m.Data, binary.BigEndian, &s); err == nil {
			history.Restore(s.Tick, s.X)
			g.snapshots.Add(s.Tick, s.X)
		}
	})
	loop.OnStep(func(s predict.Timing) {
		g.predicted.Set(move(history.At(s.From), inputs.Own(s.Tick).Value, s.Physics))
		if !s.Partial {
			history.Set(s.Tick, g.predicted.Get())
		}
	})
	return g
}

func (g *game) Update() error              { return g.hook.Update() }
func (g *game) Layout(int, int) (int, int) { return 320, 240 }

func (g *game) Draw(screen *ebiten.Image) {
	f := g.hook.BeginDraw()
	vector.FillCircle(screen, 160+float32(g.snapshots.At(f.Interpolated)), 140, 10, color.Gray{120}, true)
	vector.FillCircle(screen, 160+float32(g.predicted.At(f)), 110, 10, color.White, true)
	ebitenutil.DebugPrint(screen, "Left and right steer.\nWhite is predicted, grey is the host's word.")
}

func main() {
	host := netsim.NewHost()
	go serve(host)
	clock, _ := netclock.New(netclock.Config{})
	clock.OnSynced(func() { fmt.Println("synced") })
	g := newGame(clock)
	far := netsim.NewPath(netsim.Symmetric(netsim.Direction{Delay: 150 * time.Millisecond}), 1)
	if err := errors.Join(clock.Start(host.Connect(far)), ebiten.RunGame(g)); err != nil {
		log.Fatal(err)
	}
}
