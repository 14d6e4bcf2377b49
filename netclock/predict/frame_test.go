package predict_test

import (
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

// A wire hands each datagram straight to its other end, and allocates nothing.
type wire struct {
	netclock.Link
	id      netclock.PeerID
	other   *wire
	receive func(netclock.PeerID, netclock.Channel, []byte)
}

func (w *wire) ID() netclock.PeerID              { return w.id }
func (w *wire) Poll() (netclock.LinkEvent, bool) { return netclock.LinkEvent{}, false }

func (w *wire) Attach(receive func(netclock.PeerID, netclock.Channel, []byte)) (func(), error) {
	w.receive = receive
	return func() {}, nil
}

func (w *wire) SendDatagram(_ netclock.PeerID, channel netclock.Channel, data []byte) error {
	w.other.receive(w.id, channel, data)
	return nil
}

// newFrames returns one frame of a host and a client that replays 6 ticks in each, and its count of steps.
func newFrames(t testing.TB) (frame func(), steps *int) {
	hostEnd, clientEnd := &wire{id: netclock.HostID}, &wire{id: 2}
	hostEnd.other, clientEnd.other = clientEnd, hostEnd
	var now linktest.ManualTime
	config := netclock.Config{TickRate: 60, Now: now.Now, PingInterval: time.Minute, Timeout: 24 * time.Hour}
	host, client := linktest.Start(t, config, hostEnd), linktest.Start(t, config, clientEnd)
	hostLoop, _ := predict.New(host, nil)
	loop, _ := predict.New(client, nil)
	hostInputs, _ := predict.NewInputs[move](hostLoop, nil)
	inputs, _ := predict.NewInputs(loop, func(bool) move { return 1 })
	history, snapshots, steps := predict.NewHistory(loop, int64(0)), predict.NewSnapshots[int64](loop), new(int)
	host.OnTick(func(s netclock.Step) {
		state := int64(hostInputs.From(2, s.Tick).Value)
		history.Restore(s.Tick-5, state)
		snapshots.Add(s.Tick, state)
	})
	loop.OnStep(func(s predict.Timing) {
		*steps++
		history.Set(s.Tick, simulate(history.At(s.From), inputs.Own(s.Tick).Value))
	})
	linktest.Until(t, "sync", func() bool { client.Advance(); return client.Synced() })
	time.Sleep(200 * ms) // for the rest of the join burst
	frame = func() {
		now.Add(time.Second / 60)
		host.Advance()
		client.Advance()
		snapshots.Between(loop.Timing().Interpolated)
	}
	for range 1000 {
		frame()
	}
	return frame, steps
}

func TestAFrameAllocatesNothing(t *testing.T) {
	frame, steps := newFrames(t)
	if n := testing.AllocsPerRun(1000, frame); n != 0 || *steps < 12000 {
		t.Errorf("%v allocations a frame, in %d steps", n, *steps)
	}
}

func BenchmarkFrame(b *testing.B) {
	frame, _ := newFrames(b)
	b.ReportAllocs()
	for b.Loop() {
		frame()
	}
}
