package main

import (
	"github.com/ebitempo/ebitempo/ebitenhook"
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/cmd/bench"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

// A plainGame predicts its own ship and blends the other between snapshots, and does no more.
type plainGame struct {
	player  int
	log     *clientLog
	hook    *ebitenhook.Hook
	clock   *netclock.Clock
	inputs  *predict.Inputs[input]
	history *predict.History[float64]
	own     *ebitenhook.Value[float64]
	other   *predict.Snapshots[float64]
}

func newPlainGame(s seat) game { return wireGame(s, nil) }

func wireGame(s seat, options *predict.Options) *plainGame {
	loop := bench.Get(predict.New(s.clock, options))
	hook := ebitenhook.New(s.clock, &ebitenhook.Options{Prediction: loop})
	g := &plainGame{
		player:  s.player,
		log:     s.log,
		hook:    hook,
		clock:   s.clock,
		history: predict.NewHistory(loop, 0.0),
		own:     ebitenhook.NewNumber(hook, 0.0),
		other:   predict.NewSnapshots[float64](loop),
	}
	g.inputs = bench.Get(predict.NewInputs(loop, newKeyboard(hook, s).read))
	s.clock.OnMessage(g.receive)
	loop.OnStep(g.step)
	return g
}

func (g *plainGame) start(conn netclock.Conn) error { return g.clock.Start(conn) }

func (g *plainGame) receive(m netclock.Message) {
	if s, ok := decodeSnapshot(m.Data); ok {
		g.history.Restore(s.Tick, s.X[g.player])
		g.other.Add(s.Tick, s.X[opponent(g.player)])
	}
}

func (g *plainGame) step(s predict.Timing) {
	steer := g.inputs.Own(s.Tick).Value.Steer
	g.own.Set(move(g.history.At(s.From), steer, s.Physics))
	if !s.Partial {
		g.history.Set(s.Tick, g.own.Get())
		g.log.noteStep(s.Tick, steer)
	}
}

func (g *plainGame) update() error { return g.hook.Update() }

func (g *plainGame) draw() picture {
	f := g.hook.BeginDraw()
	return picture{own: g.drawOwn(f), other: g.drawOther(f.Interpolated)}
}

func (g *plainGame) drawOwn(f ebitenhook.Frame) sprite {
	return sprite{g.own.At(f), f.Predicted.Float()}
}

func (g *plainGame) drawOther(at netclock.Position) sprite {
	from, to, factor, _ := g.other.Between(at)
	return sprite{lerp(from, to, factor), at.Float()}
}
