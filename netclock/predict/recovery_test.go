package predict_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock/netsim"
)

// outages each begin a spell of trouble now.
var outages = map[string]func(*duel, time.Duration){
	"held link":     func(d *duel, span time.Duration) { d.path.Set(d.troubled(netsim.Episode{Length: span, Hold: true})) },
	"held uplink":   (*duel).holdUplink,
	"cut":           func(d *duel, span time.Duration) { d.path.Cut(span) },
	"frozen host":   func(d *duel, span time.Duration) { d.freeze(d.host, span) },
	"frozen client": func(d *duel, span time.Duration) { d.freeze(d.client, span) },
	"rest":          func(d *duel, _ time.Duration) { d.quiet = true },
}

func TestTheLeadAndTheDelayAreBackTwoSecondsAfterAnOutage(t *testing.T) {
	for name, begin := range outages {
		for _, c := range []struct {
			terms
			at, span time.Duration
		}{
			{terms{trip: 60 * ms}, 10 * time.Second, time.Second},
			{terms{trip: 60 * ms, seed: 1}, 3 * time.Second, 400 * ms},
			{terms{trip: 20 * ms, rate: 60, hertz: 144}, 4 * time.Second, 700 * ms},
			{terms{trip: 200 * ms, rate: 60, every: 3}, 6 * time.Second, 3 * time.Second},
			{terms{trip: 120 * ms, rate: 20, seed: 2}, 25 * time.Second, 1500 * ms},
		} {
			inDuel(t, fmt.Sprintf("%s for %v", name, c.span), c.terms, func(d *duel) {
				d.play(c.at)
				before := d.client.loop.Timing()
				if name != "frozen client" {
					d.forbidLeaps()
				}
				begin(d, c.span)
				d.play(c.span)
				d.quiet = false
				d.play(2 * time.Second)
				var lead, delay time.Duration
				d.watch(d.client, 3*time.Second, func() {
					now := d.client.loop.Timing()
					lead = max(lead, (now.Lead - before.Lead).Abs())
					delay = max(delay, (now.Delay - before.Delay).Abs())
				})
				d.Logf("the lead is off by %v, the delay by %v", lead.Round(ms), delay.Round(ms))
				if lead > 20*ms || delay > 20*ms {
					d.Errorf("want both within 20ms of %v and %v", before.Lead, before.Delay)
				}
			})
		}
	}
}

// forbidLeaps fails the test if the client's timelines restart, go back, or run at over twice the speed.
func (d *duel) forbidLeaps() {
	d.client.loop.OnRestart(func() { d.Error("the timelines restarted") })
	lastAhead, lastBehind := d.client.loop.Times()
	d.client.OnAdvance(func() {
		ahead, behind := d.client.loop.Times()
		for _, step := range []time.Duration{ahead - lastAhead, behind - lastBehind} {
			if step < 0 || step > 2*d.frameLength() {
				d.Errorf("a step of %v to %v", step, d.client.loop.Timing())
			}
		}
		lastAhead, lastBehind = ahead, behind
	})
}

func TestTroubleThatKeepsRecurringIsCovered(t *testing.T) {
	for _, e := range []netsim.Episode{
		{Length: 150 * ms, Every: time.Second, Hold: true},
		{Length: 300 * ms, Every: 2 * time.Second, Hold: true},
		{Length: 500 * ms, Every: 4 * time.Second, Hold: true},
	} {
		inDuel(t, fmt.Sprintf("%v in every %v", e.Length, e.Every), terms{trip: 60 * ms}, func(d *duel) {
			d.play(3 * time.Second)
			d.path.Set(d.troubled(e))
			d.play(20 * time.Second)
			from := d.host.Tick()
			starved := d.starved(20*time.Second, d.client.snapshots)
			missing := d.missingSince(from)
			d.Logf("%.2f%% starved, %.2f%% late", 100*starved, 100*missing)
			if starved > 0.02 || missing > 0.02 {
				d.Errorf("want at most 2%% of each, at %v", d.client.loop.Timing())
			}
		})
	}
}

func TestALeadThatGrowsForRareTroubleDoesNotHurryTheOwnShip(t *testing.T) {
	inDuel(t, "recurring holds", terms{trip: 60 * ms}, func(d *duel) {
		d.play(3 * time.Second)
		before := d.client.loop.Timing().Lead
		d.path.Set(d.troubled(netsim.Episode{Length: 150 * ms, Every: time.Second, Hold: true}))
		last, _ := d.client.loop.Times()
		d.watch(d.client, 20*time.Second, func() {
			now, _ := d.client.loop.Times()
			if speed := float64(now-last) / float64(d.frameLength()); speed > 1.1 {
				d.Errorf("the predicted timeline ran at %.2f", speed)
			}
			last = now
		})
		if after := d.client.loop.Timing().Lead; after < before+100*ms {
			d.Errorf("the lead went only from %v to %v", before, after)
		}
	})
}

func TestAQueueThatComesAndGoesIsCoveredAndThenForgotten(t *testing.T) {
	for _, e := range []netsim.Episode{
		{Length: 500 * ms, Every: 2 * time.Second, Delay: 60 * ms},
		{Length: time.Second, Every: 4 * time.Second, Delay: 120 * ms},
		{Length: 3 * time.Second, Every: 5 * time.Second, Delay: 40 * ms},
	} {
		inDuel(t, fmt.Sprintf("%v for %v in every %v", e.Delay, e.Length, e.Every), terms{trip: 60 * ms, rate: 60}, func(d *duel) {
			d.play(3 * time.Second)
			before := d.client.loop.Timing()
			d.path.Set(d.troubled(e))
			d.play(20 * time.Second)
			from := d.host.Tick()
			starved := d.starved(20*time.Second, d.client.snapshots)
			if missing := d.missingSince(from); starved > 0.01 || missing > 0.01 {
				d.Errorf("%.2f%% starved and %.2f%% late, want at most 1%% of each", 100*starved, 100*missing)
			}
			d.path.Set(d.profile())
			d.play(30 * time.Second)
			if now := d.client.loop.Timing(); (now.Lead-before.Lead).Abs() > 20*ms || (now.Delay-before.Delay).Abs() > 20*ms {
				d.Errorf("got %v, want it within 20ms of %v", now, before)
			}
		})
	}
}
