package predict_test

import (
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

func TestAShotIsJudgedByWhatWasOnTheScreen(t *testing.T) {
	for _, c := range []terms{
		{trip: 60 * ms},
		{link: "awful", every: 2},
		{link: "far", rate: 60, every: 3, hertz: 144},
		{link: "mobile", rate: 60, options: predict.Options{InputDelay: 4}},
	} {
		// A game with its own drawing may show any position.
		for name, trail := range map[string]time.Duration{"by default": 0, "with SetView": 45 * ms} {
			inDuel(t, name, c, func(d *duel) {
				d.play(8 * time.Second)
				client, host := d.recordScreens(d.client, trail), d.recordScreens(d.host, trail)
				d.play(100 * ms)
				d.tapAway(100, 110*ms)
				d.play(time.Second)
				clients := d.worstView(client, d.fired, d.ran)
				hosts := d.worstView(host, d.host.shots, d.host.used)
				d.Logf("the client's view is off by %v at worst, and the host's by %v", clients.Round(ms/10), hosts.Round(ms/10))
				if clients > ms || hosts > d.frameLength() {
					d.Error("want the view of the last frame")
				}
			})
		}
	}
}

// recordScreens returns what an end shows, from now on, in the frame before each press is read.
func (d *duel) recordScreens(s *seat, trail time.Duration) map[uint16]time.Duration {
	screens := map[uint16]time.Duration{}
	s.afterFrame = func() {
		_, shown := s.loop.Times()
		screens[s.taken+1] = shown - trail
		if trail > 0 {
			s.loop.SetView(s.Rate().Position(shown - trail))
		}
	}
	return screens
}

func (d *duel) worstView(screens map[uint16]time.Duration, shots shotLog, inputs map[netclock.Tick]predict.Input[pad]) (worst time.Duration) {
	if len(shots) < 95 {
		d.Errorf("only %d shots", len(shots))
	}
	for press, ticks := range shots {
		off := d.timeOf(inputs[ticks[0]].View) - screens[press]
		worst = max(worst, off.Abs())
	}
	return worst
}
