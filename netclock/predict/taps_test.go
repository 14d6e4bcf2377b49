package predict_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

// tapAway has both players press n times, a gap apart.
func (d *duel) tapAway(n int, gap time.Duration) {
	for range n {
		d.client.presses++
		d.host.presses++
		d.play(gap)
	}
}

// wantOneShotEach fails unless each of n presses made one shot.
func (d *duel) wantOneShotEach(where string, log shotLog, n int) {
	d.Helper()
	presses, shots := log.count()
	if presses != n || shots != n {
		d.Errorf("%s, %d of %d presses made %d shots", where, presses, n, shots)
	}
}

func TestEveryPressIsPredictedWhenTheLeadIsNearZero(t *testing.T) {
	for _, c := range []terms{
		{trip: ms, options: predict.Options{InputDelay: 1}},
		{trip: ms, seed: 3, options: predict.Options{InputDelay: 1, NoPartialTicks: true}},
		{trip: 0, rate: 60, hertz: 144, options: predict.Options{InputDelay: 2}},
		{trip: 20 * ms, rate: 60, hertz: 30, options: predict.Options{InputDelay: 6}},
		{link: "lan", rate: 20, seed: 4, options: predict.Options{InputDelay: 4, MaxBatch: 4}},
	} {
		inDuel(t, "", c, func(d *duel) {
			d.play(3 * time.Second)
			var newest netclock.Tick
			d.client.loop.OnStep(func(s predict.Timing) {
				if !s.FirstTime {
					return
				}
				if newest != 0 && s.From != newest {
					d.Fatalf("%v after tick %d", s, newest)
				}
				newest = s.Tick
			})
			d.client.afterFrame = func() {
				if s := d.client.loop.Timing(); s.Interpolated.Tick >= s.Tick {
					d.Fatalf("the timelines meet: %v", s)
				}
			}
			d.tapAway(100, 110*ms)
			d.play(time.Second)
			d.wantOneShotEach("on the host", d.fired, 100)
			d.wantOneShotEach("on the client", d.client.shots, 100)
		})
	}
}

// waits returns how many ticks after the newest one that had run each player's next press counts.
func (d *duel) waits() (client, host netclock.Tick) {
	var predicted netclock.Tick
	for tick := range d.client.used {
		predicted = max(predicted, tick)
	}
	ran := d.host.Tick()
	d.tapAway(1, 2*time.Second)
	clients, hosts := d.client.shots[d.client.presses], d.host.shots[d.host.presses]
	if len(clients) != 1 || len(hosts) != 1 {
		d.Fatalf("the client shot in %v, and the host in %v", clients, hosts)
	}
	return clients[0] - predicted, hosts[0] - ran
}

func TestTheHostsKeyWaitsAsLongAsAClients(t *testing.T) {
	for _, rate := range []int{30, 60} {
		var clientAtZero, hostAtZero netclock.Tick
		for _, delay := range []int{0, 1, 4, 30} {
			inDuel(t, fmt.Sprint("delay ", delay), terms{trip: 60 * ms, rate: rate, options: predict.Options{InputDelay: delay}}, func(d *duel) {
				d.play(3 * time.Second)
				client, host := d.waits()
				if delay == 0 {
					clientAtZero, hostAtZero = client, host
				}
				if client-clientAtZero != netclock.Tick(delay) || host-hostAtZero != netclock.Tick(delay) {
					d.Errorf("the client's key waits %d ticks more, and the host's %d", client-clientAtZero, host-hostAtZero)
				}
			})
		}
	}
}

func TestATapNextToASlowFrameIsOneShot(t *testing.T) {
	for _, c := range []terms{{trip: 60 * ms, rate: 60}, {trip: 10 * ms, rate: 120, hertz: 144}, {trip: 200 * ms}} {
		for _, slow := range []time.Duration{50 * ms, 100 * ms, 400 * ms} {
			for _, when := range []string{"before", "in"} {
				inDuel(t, fmt.Sprintf("%s %v", when, slow), c, func(d *duel) {
					d.play(3 * time.Second)
					for range 8 {
						d.client.presses++
						for waited := 0; when == "before" && d.client.taken < d.client.presses && waited < 5000; waited++ {
							d.play(ms)
						}
						d.freeze(d.client, slow)
						d.play(slow + 710*ms)
					}
					d.wantOneShotEach("on the host", d.fired, 8)
					d.wantOneShotEach("on the client", d.client.shots, 8)
				})
			}
		}
	}
}

func TestALateTapCountsOnceWithinTheLimit(t *testing.T) {
	for _, c := range []struct {
		limit, held time.Duration
		shots       int
	}{{0, 120 * ms, 1}, {0, 240 * ms, 1}, {0, 450 * ms, 0}, {50 * ms, 200 * ms, 0}, {800 * ms, 600 * ms, 1}} {
		for _, rate := range []int{30, 60} {
			options := predict.Options{MaxLateness: c.limit}
			inDuel(t, fmt.Sprintf("held %v limit %v", c.held, c.limit), terms{trip: 60 * ms, rate: rate, options: options}, func(d *duel) {
				d.play(3 * time.Second)
				d.holdUplink(c.held)
				d.tapAway(1, 2*time.Second)
				d.wantOneShotEach("on the host", d.fired, c.shots)
				d.wantOneShotEach("on the client", d.client.shots, 1)
				for _, tick := range d.fired[1] {
					age := d.host.Rate().DurationBetween(d.client.shots[1][0], tick)
					if in := d.ran[tick]; in.Missing || age <= 0 || (in.Age-age).Abs() > ms {
						d.Errorf("%+v ran %v late", in, age)
					}
				}
			})
		}
	}
}

func TestTapsSurviveABadLink(t *testing.T) {
	for _, c := range []terms{{link: "awful"}, {link: "bloat"}, {link: "awful", rate: 60, seed: 1}, {link: "bloat", rate: 60, seed: 1}, {link: "wifi"}} {
		inDuel(t, "", c, func(d *duel) {
			const taps = 500
			d.play(5 * time.Second)
			d.tapAway(taps, 110*ms)
			d.play(time.Second)
			d.wantOneShotEach("on the client", d.client.shots, taps)
			presses, shots := d.fired.count()
			d.Logf("%d of %d fired", presses, taps)
			// On awful, one input in 600 loses all of its datagrams.
			if shots != presses || presses < taps-2 {
				d.Errorf("%d presses made %d shots", presses, shots)
			}
		})
	}
}

func TestChangingTheInputDelayLosesAndDoublesNothing(t *testing.T) {
	for _, c := range []terms{{trip: 60 * ms}, {trip: ms, rate: 60, hertz: 144}, {trip: 250 * ms, rate: 60}} {
		inDuel(t, "", c, func(d *duel) {
			d.play(3 * time.Second)
			clientAtZero, hostAtZero := d.waits()
			for _, delay := range []int{4, 0, 1, 30, 2, 8, 7, 0, 5} {
				must(d, d.client.loop.SetInputDelay(delay))
				must(d, d.host.loop.SetInputDelay(delay))
				d.tapAway(15, 110*ms)
			}
			d.play(time.Second)
			client, host := d.waits()
			if client-clientAtZero < 4 || client-clientAtZero > 6 || host-hostAtZero != 5 { // the client's phase has moved
				d.Errorf("the client's key waits %d ticks more, and the host's %d", client-clientAtZero, host-hostAtZero)
			}
			taps := int(d.client.presses)
			d.wantOneShotEach("on the host", d.fired, taps)
			d.wantOneShotEach("on the client", d.client.shots, taps)
			d.wantOneShotEach("for the host's player", d.host.shots, taps)
			d.Logf("%.2f%% of inputs were late", 100*d.missingSince(netclock.Tick(3*d.rate)))
		})
	}
}

func TestAnInputDelayOutOfRangeIsRefused(t *testing.T) {
	inDuel(t, "", terms{}, func(d *duel) {
		for _, delay := range []int{-1, 31} {
			if err := d.client.loop.SetInputDelay(delay); !errors.Is(err, netclock.ErrConfig) {
				d.Errorf("a delay of %d: %v", delay, err)
			}
		}
	})
}

func TestATapInACutCountsIfTheLinkIsBackInTime(t *testing.T) {
	for _, rate := range []int{30, 60, 120} {
		for cut, shots := range map[time.Duration]int{160 * ms: 10, 200 * ms: 10, 400 * ms: 0} {
			inDuel(t, fmt.Sprint("cut for ", cut), terms{trip: 40 * ms, rate: rate}, func(d *duel) {
				d.play(3 * time.Second)
				for range 10 {
					d.path.Cut(cut)
					d.client.presses++
					d.play(2007 * ms)
				}
				d.wantOneShotEach("on the host", d.fired, shots)
			})
		}
	}
}
