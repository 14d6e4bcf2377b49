package ebitenhook_test

import (
	"errors"
	"testing"
	"time"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/ebitempo/ebitempo/ebitenhook"
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

type tap bool

func (t tap) AppendBinary(b []byte) ([]byte, error) {
	if t {
		b = append(b, 1)
	}
	return b, nil
}

func (t *tap) UnmarshalBinary(data []byte) error { *t = len(data) > 0; return nil }

// A client is an engine that predicts, and replays from a snapshot of every other tick.
type client struct {
	*engine
	loop       *predict.Loop
	conn       netclock.Conn
	button     *ebitenhook.Button
	inputs     *predict.Inputs[tap]
	hostsCount int // of taps
}

func inPrediction(t *testing.T, test func(*client)) {
	for _, tps := range []int{60, ebiten.SyncWithFPS} {
		for _, options := range []predict.Options{{}, {NoPartialTicks: true}} {
			inEngine(t, tps, netclock.Config{}, func(e *engine) {
				link := netsim.NewHost()
				broadband, _ := netsim.Named("broadband")
				c := &client{engine: e, conn: link.Connect(netsim.NewPath(broadband, 1))}
				defer func() { must(e, errors.Join(c.conn.Close(), link.Close())) }()
				defer c.serve(link, options)()

				var err error
				c.loop, err = predict.New(e.clock, &options)
				must(e, err)
				e.attach(&ebitenhook.Options{Prediction: c.loop})
				c.button = ebitenhook.NewButton(e.hook)
				c.inputs, err = predict.NewInputs(c.loop, func(consume bool) tap {
					return tap(c.button.Peek() && (!consume || c.button.Take()))
				})
				must(e, err)
				snapshots := predict.NewSnapshots[bool](c.loop)
				e.clock.OnMessage(func(m netclock.Message) {
					tick := netclock.Tick(m.Data[0])<<8 | netclock.Tick(m.Data[1])
					snapshots.Add(tick, c.loop.Restore(tick))
				})
				must(e, e.clock.Start(c.conn))
				test(c)
			})
		}
	}
}

func (c *client) serve(link netclock.Conn, options predict.Options) (stop func()) {
	host, _ := netclock.New(netclock.Config{})
	loop, _ := predict.New(host, &options)
	inputs, _ := predict.NewInputs[tap](loop, nil)
	host.OnTick(func(s netclock.Step) {
		if in := inputs.From(c.conn.ID(), s.Tick); bool(in.Value) && !in.Missing {
			c.hostsCount++
		}
		if s.Tick%2 == 0 {
			must(c, link.Send(netclock.Everyone, []byte{byte(s.Tick >> 8), byte(s.Tick)}))
		}
	})
	must(c, host.Start(link))
	quit := make(chan struct{})
	go func() {
		defer host.Stop()
		for frames := time.Tick(time.Second / 500); ; host.Advance() {
			select {
			case <-frames:
			case <-quit:
				return
			}
		}
	}()
	return func() { quit <- struct{}{} }
}

// throughBreaks calls play after joining, after a jump and after joining again.
func (c *client) throughBreaks(play func()) {
	play()
	time.Sleep(3 * time.Second)
	play()
	c.clock.Stop()
	c.play(time.Second, 60)
	must(c, c.clock.Start(c.conn))
	play()
	if len(c.jumps) != 1 {
		c.Errorf("jumps: %v", c.jumps)
	}
}

func TestUnderPredictionBothTimelinesAreSmooth(t *testing.T) {
	inPrediction(t, func(c *client) {
		const perTick = 144.0 / 30
		x := ebitenhook.NewNumber(c.hook, 0.0)
		c.loop.OnStep(func(s predict.Timing) { x.Set(float64(s.From)*perTick + 144*s.Delta.Seconds()) })
		var own, others []float64
		c.draw = func() {
			f := c.hook.BeginDraw()
			own, others = append(own, x.At(f)), append(others, f.Interpolated.Float()*perTick)
		}
		c.throughBreaks(func() {
			c.play(4*time.Second, 144) // the lead and the delay settle
			own, others = nil, nil
			c.play(10*time.Second, 144)
			c.wantSteps(own, 1)
			c.wantSteps(others, 1)
			now := c.clock.TimeIn(0).Seconds() * 144
			if ahead, behind := own[len(own)-1]-now, now-others[len(others)-1]; ahead < -3 || behind < 10 {
				c.Errorf("drawn %v px ahead and %v behind", ahead, behind)
			}
		})
	})
}

func TestUnderPredictionOnePressIsOneAction(t *testing.T) {
	for _, hertz := range []float64{10, 60, 144} {
		inPrediction(t, func(c *client) {
			actions := 0
			c.loop.OnStep(func(s predict.Timing) {
				if in := c.inputs.Own(s.Tick); bool(in.Value) && !in.Missing && s.FirstTime {
					actions++
				}
			})
			c.throughBreaks(func() {
				c.play(time.Second, hertz)
				actions, c.hostsCount = 0, 0
				c.button.Remove()
				c.button = ebitenhook.NewButton(c.hook, (&finger{start: time.Now()}).read)
				// Up to 1% of inputs may be late.
				if c.play(21*time.Second, hertz); actions != 100 || c.hostsCount < 98 || c.hostsCount > 100 {
					c.Errorf("%v Hz, %+v: %d actions, %d on the host", hertz, c.loop.Options(), actions, c.hostsCount)
				}
			})
		})
	}
}

func TestAStepHandlerMayBeAddedBeforeTheHook(t *testing.T) {
	inPrediction(t, func(c *client) {
		var x *ebitenhook.Value[float64]
		c.loop.OnStep(func(s predict.Timing) { x.Set(float64(s.From)*144/30 + 144*s.Delta.Seconds()) })
		c.attach(&ebitenhook.Options{Prediction: c.loop})
		x = ebitenhook.NewNumber(c.hook, 0.0)
		c.play(4*time.Second, 144)
		drawn := c.record(x)
		c.play(2*time.Second, 144)
		c.wantSteps(*drawn, 1)
	})
}
