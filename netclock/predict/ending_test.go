package predict_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

func TestTheOthersPlayToTheEndOfAMatch(t *testing.T) {
	for _, c := range []terms{{link: "wifi", rate: 60}, {link: "far", rate: 60, every: 3}, {trip: 60 * ms}} {
		for _, rematch := range []bool{false, true} {
			inDuel(t, fmt.Sprint("rematch ", rematch), c, func(d *duel) {
				last := netclock.Tick(10 * d.rate)
				d.host.OnTick(func(s netclock.Step) {
					if s.Tick == last {
						d.endMatch(rematch)
					}
				})
				d.play(9 * time.Second)
				calls := map[netclock.Tick]int{}
				for _, tick := range []netclock.Tick{last - 3, last - 1, last + 30} {
					d.client.loop.Schedule(predict.Interpolated, tick, func(netclock.Tick) { calls[tick]++ })
				}
				_, shown := d.client.loop.Times()
				var worst time.Duration
				d.watch(d.client, 3*time.Second, func() {
					_, behind := d.client.loop.Times()
					worst = max(worst, (behind - shown).Abs())
					shown = behind
				})
				if calls[last-3] != 1 || calls[last-1] != 1 || calls[last+30] != 0 {
					d.Errorf("calls by tick: %v, and the match ended in %d", calls, last)
				}
				if rematch {
					return
				}
				end := d.client.loop.Timing().Interpolated.Float()
				d.Logf("the worst step is %v, and the picture rests at %.2f of %d", worst.Round(ms), end, last)
				if worst > d.frameLength()*3/2 || end < float64(last-1) {
					d.Error("want no leap, and the end of the match")
				}
			})
		}
	}
}

func (d *duel) endMatch(rematch bool) {
	must(d, d.host.Host().EndMatch())
	if rematch {
		must(d, d.host.Host().StartMatch(0))
	}
}
