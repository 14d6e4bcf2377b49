package predict_test

import (
	"cmp"
	"fmt"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

func TestAShipStopsAsSoonAsALateReleaseArrives(t *testing.T) {
	for _, c := range []struct {
		terms
		then, wait time.Duration
	}{
		{terms{trip: 40 * ms}, 300 * ms, 20 * ms},
		{terms{trip: 10 * ms, rate: 60, hertz: 144}, 200 * ms, 60 * ms},
		{terms{trip: 100 * ms, rate: 20}, 900 * ms, 0},
	} {
		inDuel(t, fmt.Sprint("then ", c.then), c.terms, func(d *duel) {
			d.client.held = true
			d.play(5 * time.Second)
			d.path.Set(rtt(c.then))
			d.play(c.wait)
			d.client.held = false
			released, x := time.Now(), d.ship
			var moved time.Duration
			d.watch(d.host, 3*time.Second, func() {
				if d.ship != x {
					x = d.ship
					moved = time.Since(released)
				}
			})
			d.Logf("the ship moved for %v more", moved.Round(ms))
			if arrival := c.then/2 + d.host.Rate().TickLength() + d.frameLength() + 10*ms; moved > arrival {
				d.Errorf("the release was there after %v", arrival)
			}
		})
	}
}

func TestAHiddenTabsKeyAgesAndIsLetGo(t *testing.T) {
	for _, c := range []struct {
		rate          int
		after, hidden time.Duration
	}{{30, 0, time.Minute}, {30, 510 * ms, 5 * time.Second}, {60, 110 * ms, time.Second}, {20, 4010 * ms, 8 * time.Second}} {
		options := predict.Options{LetGoAfter: c.after}
		inDuel(t, fmt.Sprint("after ", c.after), terms{trip: 60 * ms, rate: c.rate, options: options}, func(d *duel) {
			d.client.held = true
			d.play(3 * time.Second)
			from := d.host.Tick()
			d.freeze(d.client, c.hidden)
			d.play(c.hidden)
			heard := from
			for tick := from; tick <= d.host.Tick(); tick++ {
				in := d.ran[tick]
				if !in.Missing {
					heard = tick
				}
				age := d.host.Rate().DurationBetween(heard, tick)
				held := age <= cmp.Or(c.after, 500*ms)
				if (in.Age-age).Abs() > ms || in.Value.Held != held {
					d.Fatalf("%+v, %v after the last input", in, age)
				}
			}
			d.play(2 * time.Second)
			if in := d.ran[d.host.Tick()]; in.Missing || in.Age != 0 || !in.Value.Held {
				d.Errorf("%+v once the tab is back", in)
			}
		})
	}
}

// wantOnlyPredictedInputs fails unless the host has run just what the client predicts with, after a tick.
func (d *duel) wantOnlyPredictedInputs(after netclock.Tick) {
	d.Helper()
	stale := 0
	for tick, in := range d.ran {
		predicted := tick < d.client.loop.Timing().Tick // with no lead, the host finishes a tick first
		if tick > after && predicted && !in.Missing && in.Value != d.client.used[tick].Value {
			stale++
		}
	}
	if missing := d.missingSince(d.host.Tick() - netclock.Tick(d.rate)); stale > 0 || missing > 0 {
		d.Errorf("%d old inputs ran, and %.0f%% of the last second's were late", stale, 100*missing)
	}
}

func TestNoInputOfTheOldMatchRunsInTheNew(t *testing.T) {
	for _, c := range []terms{{trip: 150 * ms}, {trip: 400 * ms, rate: 60}, {trip: 20 * ms, options: predict.Options{InputDelay: 6}}} {
		for _, back := range []time.Duration{time.Second, 100 * ms, 0, -100 * ms} {
			inDuel(t, fmt.Sprint("back ", back), c, func(d *duel) {
				d.client.counting = true
				d.host.counting = true
				d.play(5 * time.Second)
				var lastOld uint16
				d.client.OnMatchStarted(func(netclock.MatchStart) { lastOld = d.client.reads })
				hostsLastOld := d.host.reads
				must(d, d.host.Host().StartMatch(d.host.Tick()-d.host.Rate().Ticks(back)))
				d.play(3 * time.Second)
				d.wantOnlyPredictedInputs(0)
				for tick, in := range d.ran {
					if serial := in.Value.Serial; serial != 0 && serial <= lastOld {
						d.Fatalf("tick %d ran %+v of the old match", tick, in)
					}
					if own := d.host.used[tick]; !own.Missing && own.Value.Serial != 0 && own.Value.Serial <= hostsLastOld {
						d.Fatalf("tick %d ran the host's %+v of the old match", tick, own)
					}
				}
			})
		}
	}
}

func TestNoInputFromPastAPauseRunsAfterIt(t *testing.T) {
	for _, c := range []terms{{trip: 150 * ms}, {trip: 40 * ms, rate: 60}, {trip: 400 * ms, options: predict.Options{InputDelay: 3}}} {
		for _, deaf := range []time.Duration{700 * ms, 1200 * ms, 2500 * ms} {
			inDuel(t, fmt.Sprint("deaf for ", deaf), c, func(d *duel) {
				d.client.counting = true
				d.play(5 * time.Second)
				profile := d.profile()
				profile.Down.Episodes = []netsim.Episode{{Length: deaf, Drop: true}}
				d.path.Set(profile)
				last, err := d.host.Host().Pause()
				must(d, err)
				d.play(deaf + 2*time.Second)
				must(d, d.host.Host().Resume())
				d.play(5 * time.Second)
				d.wantOnlyPredictedInputs(last)
			})
		}
	}
}
