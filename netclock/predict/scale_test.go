package predict_test

import (
	"fmt"
	"testing"
	"time"
)

// realLateness plays, and returns how long ago on average the host was where the client draws the others.
func (d *duel) realLateness(span time.Duration) time.Duration {
	var sum, frames time.Duration
	d.watch(d.client, span, func() {
		_, behind := d.client.loop.Times()
		sum += d.host.TimeIn(0) - behind
		frames++
	})
	return time.Duration(float64(sum/frames) / d.host.Scale())
}

func TestTheOthersAreNoLaterAtAnyScale(t *testing.T) {
	for _, c := range []terms{{trip: 100 * ms}, {trip: 250 * ms}, {trip: 40 * ms, rate: 60, every: 3}} {
		for _, scale := range []float64{0.1, 0.5, 2, 4, 10} {
			inDuel(t, fmt.Sprint("scale ", scale), c, func(d *duel) {
				d.play(4 * time.Second)
				usual := d.realLateness(time.Second)
				limit := usual + 50*ms
				if scale < 1 { // the gap between snapshots lasts longer
					limit += time.Duration(float64(d.host.Rate().Duration(d.every)) * (1/scale - 1))
				}
				d.refused = 0
				must(d, d.host.Host().SetScale(scale))
				d.play(4 * time.Second)
				from := d.host.Tick()
				scaled := d.realLateness(time.Second)
				starved := d.starved(2*time.Second, d.client.snapshots)
				missing := d.missingSince(from)
				must(d, d.host.Host().SetScale(1))
				d.play(4 * time.Second)
				after := d.realLateness(time.Second)
				d.Logf("%v late, against %v before and %v after", scaled.Round(ms), usual.Round(ms), after.Round(ms))
				if scaled > limit || after > usual+50*ms {
					d.Errorf("want at most %v, and then %v", limit, usual+50*ms)
				}
				if d.refused > 0 || starved > 0.01 || missing > 0.01 {
					d.Errorf("%d snapshots refused, %.1f%% of frames starved, %.1f%% of inputs late", d.refused, 100*starved, 100*missing)
				}
			})
		}
	}
}
