package predict_test

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

// slowBuffer returns a second buffer on the client, which gets only the snapshot of every nth tick.
func (d *duel) slowBuffer(n netclock.Tick) *predict.Snapshots[int64] {
	buffer := predict.NewSnapshots[int64](d.client.loop)
	d.client.OnMessage(func(m netclock.Message) {
		tick, state := unpackState(m)
		if tick%n == 0 {
			buffer.Add(tick, state)
		}
	})
	return buffer
}

func TestASlowBufferHasSomethingToDraw(t *testing.T) {
	for _, c := range []struct {
		terms
		slow netclock.Tick
	}{
		{terms{trip: 60 * ms}, 3},
		{terms{trip: 150 * ms, hertz: 144}, 6},
		{terms{link: "broadband", rate: 60, every: 2}, 4},
		{terms{trip: 60 * ms, every: 12}, 12}, // rare, but there is no faster one
	} {
		inDuel(t, fmt.Sprint("one in ", c.slow), c.terms, func(d *duel) {
			slow := d.slowBuffer(c.slow)
			d.play(6 * time.Second)
			starved := d.starved(20*time.Second, slow)
			d.Logf("%.2f%% starved", 100*starved)
			if starved > 0.01 {
				d.Errorf("want at most 1%%, at %v", d.client.loop.Timing())
			}
		})
	}
}

func TestABufferNeedNotHoldBackTheRest(t *testing.T) {
	for name, add := range map[string]func(*duel){
		"NoWait":        func(d *duel) { d.slowBuffer(6).NoWait() },
		"once a second": func(d *duel) { d.slowBuffer(30) },
		"never fed":     func(d *duel) { d.slowBuffer(1 << 30) },
		"fed no more": func(d *duel) {
			buffer := predict.NewSnapshots[int64](d.client.loop)
			d.Cleanup(func() { runtime.KeepAlive(buffer) })
			for range 10 {
				buffer.Add(d.client.Tick()-1, 1)
				d.play(100 * ms)
			}
			d.play(8 * time.Second) // it was waited for while it was fed
		},
	} {
		inDuel(t, name, terms{trip: 60 * ms}, func(d *duel) {
			d.play(4 * time.Second)
			before := d.client.loop.Timing().Delay
			add(d)
			var longest time.Duration
			d.watch(d.client, 6*time.Second, func() { longest = max(longest, d.client.loop.Timing().Delay) })
			if longest > before+20*ms {
				d.Errorf("the delay went from %v to %v", before, longest)
			}
		})
	}
}

func TestTheOthersMoveSmoothlyOnAHost(t *testing.T) {
	for _, c := range []terms{{rate: 60, every: 3}, {}, {every: 4, hertz: 144}, {rate: 120, every: 6, hertz: 50}} {
		inDuel(t, "", c, func(d *duel) {
			d.play(4 * time.Second)
			_, shown := d.host.loop.Times()
			d.watch(d.host, 5*time.Second, func() {
				_, behind := d.host.loop.Times()
				_, _, _, ok := d.host.snapshots.Between(d.host.Rate().Position(behind))
				if !ok || (behind-shown-d.frameLength()).Abs() > d.frameLength()/10 {
					d.Fatalf("a step of %v, with a snapshot to blend toward: %t", behind-shown, ok)
				}
				shown = behind
				if lag := d.host.Time() - behind; lag > d.host.Rate().Duration(d.every+1)+2*d.frameLength() {
					d.Fatalf("the others are %v late", lag)
				}
				if s := d.host.loop.Timing(); s.Interpolated.Float() != float64(d.host.Tick()) {
					d.Fatalf("%v in tick %d", s, d.host.Tick())
				}
			})
		})
	}
}

func TestADroppedBufferIsCollected(t *testing.T) {
	const projectiles = 2000
	for name, spawn := range map[string]func(*seat){
		"History":   func(s *seat) { predict.NewHistory(s.loop, [32]int64{}).Set(s.Tick(), [32]int64{1}) },
		"restored":  func(s *seat) { predict.NewHistory(s.loop, [32]int64{}).Restore(s.Tick(), [32]int64{1}) },
		"Snapshots": func(s *seat) { predict.NewSnapshots[[32]int64](s.loop).Add(s.Tick(), [32]int64{1}) },
	} {
		inDuel(t, name, terms{trip: 60 * ms}, func(d *duel) {
			d.play(2 * time.Second)
			round := func() int64 {
				for range projectiles / 2 {
					spawn(d.client)
					spawn(d.host)
				}
				runtime.GC()
				d.play(200 * ms)
				return int64(heap())
			}
			before := round() // the loop's own lists reach their size
			round()
			each := (round() - before) / (2 * projectiles)
			d.Logf("%d bytes stay of each", each)
			if each > 16 {
				d.Error("want none")
			}
		})
	}
}
