package predict_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

// statsOf lets a duel settle, and returns what some trouble adds to the client's counts.
// It checks that the host ends up with the same.
func (d *duel) statsOf(trouble func()) predict.Stats {
	d.client.history.Compare(func(predicted, confirmed int64) float64 { return math.Abs(float64(predicted - confirmed)) })
	d.play(4 * time.Second)
	before := d.client.loop.Stats()
	trouble()
	d.play(4 * time.Second)
	s := d.client.loop.Stats()
	hosts := d.host.inputs.Stats(d.conn.ID())
	if steadyPart(hosts) != steadyPart(s) || hosts.Frames == 0 || hosts.Inputs == 0 {
		d.Errorf("the host has %+v, and the client %+v", hosts, s)
	}
	s.Inputs -= before.Inputs
	s.LateInputs -= before.LateInputs
	s.LostInputs -= before.LostInputs
	s.Frames -= before.Frames
	s.StarvedFrames -= before.StarvedFrames
	s.ReplayedTicks -= before.ReplayedTicks
	s.Compared -= before.Compared
	d.Logf("%+v", s)
	return s
}

// steadyPart returns the client's own counts that stand still in calm play.
func steadyPart(s predict.Stats) [6]float64 {
	return [...]float64{
		float64(s.StarvedFrames), float64(s.SnapshotsTooOld), float64(s.SnapshotsTooNew),
		float64(s.Mispredicted), float64(s.MispredictedWithoutInput), s.WorstError,
	}
}

func (d *duel) wantCount(name string, got, least, most int64) {
	d.Helper()
	if got < least || got > most {
		d.Errorf("%s is %d, want %d to %d", name, got, least, most)
	}
}

func TestStatsOfACalmGameShowNoTrouble(t *testing.T) {
	inDuel(t, "", terms{trip: 100 * ms}, func(d *duel) {
		s := d.statsOf(func() {})
		d.wantCount("Inputs", s.Inputs, 115, 125)
		d.wantCount("Frames", s.Frames, 239, 241)
		d.wantCount("Compared", s.Compared, 119, 121)
		d.wantCount("ReplayedTicks", s.ReplayedTicks, 2*120, 5*120)
		d.wantCount("the trouble", s.LateInputs+s.LostInputs+s.StarvedFrames+s.SnapshotsTooOld+s.SnapshotsTooNew+s.Mispredicted, 0, 0)
	})
}

func TestStatsTellLateInputsFromLostOnes(t *testing.T) {
	for name, e := range map[string]netsim.Episode{"late": {Length: 400 * ms, Hold: true}, "lost": {Length: 500 * ms, Drop: true}} {
		inDuel(t, name, terms{trip: 100 * ms}, func(d *duel) {
			var hostsBefore predict.Stats
			var from netclock.Tick
			s := d.statsOf(func() {
				hostsBefore = d.host.inputs.Stats(d.conn.ID())
				from = d.host.Tick()
				profile := d.profile()
				profile.Up.Episodes = []netsim.Episode{e}
				d.path.Set(profile)
			})
			missing := int64(math.Round(d.missingSince(from) * float64(d.host.Tick()-from)))
			hosts := d.host.inputs.Stats(d.conn.ID())
			hosts.LateInputs -= hostsBefore.LateInputs
			hosts.LostInputs -= hostsBefore.LostInputs
			for _, counts := range []predict.Stats{s, hosts} {
				d.wantCount("late and lost", counts.LateInputs+counts.LostInputs, missing-1, missing+1)
				if e.Hold {
					d.wantCount("LostInputs", counts.LostInputs, 0, 0)
				} else {
					d.wantCount("LateInputs", counts.LateInputs, 0, 3) // the first datagram after it carries three old inputs
				}
			}
		})
	}
}

func TestStatsCountStarvedFramesAndRefusedSnapshots(t *testing.T) {
	inDuel(t, "", terms{trip: 100 * ms}, func(d *duel) {
		var starved int64
		s := d.statsOf(func() {
			d.client.snapshots.Add(d.client.Tick()-100, 1)
			d.client.snapshots.Add(d.client.Tick()+1000, 1)
			d.client.snapshots.Add(d.client.Tick()+1001, 1)
			d.path.Cut(500 * ms)
			starved = int64(math.Round(120 * d.starved(2*time.Second, d.client.snapshots)))
		})
		d.wantCount("StarvedFrames", s.StarvedFrames, starved-2, starved+2)
		d.wantCount("SnapshotsTooOld", s.SnapshotsTooOld, 1, 1)
		d.wantCount("SnapshotsTooNew", s.SnapshotsTooNew, 2, 2)
	})
}

func TestStatsSayHowWrongThePredictionWasAndWhy(t *testing.T) {
	inDuel(t, "shoves", terms{trip: 100 * ms}, func(d *duel) {
		s := d.statsOf(func() {
			for _, shove := range []int64{10, 30} {
				d.ship += shove
				d.play(time.Second)
			}
		})
		d.wantCount("Mispredicted", s.Mispredicted, 2, 2)
		d.wantCount("MispredictedWithoutInput", s.MispredictedWithoutInput, 0, 0)
		if s.WorstError != 30 || s.MeanError != 20 {
			d.Errorf("errors of %v on average and %v at worst, want 20 and 30", s.MeanError, s.WorstError)
		}
	})
	inDuel(t, "missing inputs", terms{trip: 100 * ms}, func(d *duel) {
		s := d.statsOf(func() {
			d.holdUplink(300 * ms)
			d.client.held = true
		})
		d.wantCount("Mispredicted", s.Mispredicted, 1, 10)
		d.wantCount("MispredictedWithoutInput", s.MispredictedWithoutInput, s.Mispredicted, s.Mispredicted)
	})
}

func (d *duel) wantWarnings(s *seat, want int) {
	d.Helper()
	if got := strings.Count(s.warnings.String(), "\n"); got != want {
		d.Errorf("%d warnings, want %d: %s", got, want, &s.warnings)
	}
}

// joinBareHost moves the client to a host that has only a clock.
func (d *duel) joinBareHost() {
	d.hub = linktest.CloseLater(d, netsim.NewHost())
	d.host.Clock = linktest.Start(d, netclock.Config{}, d.hub)
	d.client.Stop()
	d.join()
}

func TestEachMistakeIsWarnedOfOnce(t *testing.T) {
	for name, mistake := range map[string]func(*duel){
		"snapshots read on the predicted timeline": func(d *duel) {
			d.client.afterFrame = func() { d.client.snapshots.Between(d.client.loop.Timing().Position) }
		},
		"a partial step kept": func(d *duel) {
			d.client.loop.OnStep(func(s predict.Timing) { d.client.history.Set(s.Tick, 0) })
		},
		"snapshots with the wrong ticks": func(d *duel) {
			d.quiet = true
			d.host.OnTick(func(s netclock.Step) { d.sendOnce(s.Tick+5000, 0) })
		},
		"a client's input asked of a client": func(d *duel) {
			d.client.OnTick(func(s netclock.Step) { d.client.inputs.From(d.conn.ID(), s.Tick) })
		},
		"a second host without Inputs": (*duel).joinBareHost,
	} {
		inDuel(t, name, terms{trip: 200 * ms}, func(d *duel) {
			d.play(2 * time.Second)
			mistake(d)
			d.play(15 * time.Second)
			d.wantWarnings(d.client, 1)
		})
	}
	inDuel(t, "a host without Inputs", terms{trip: 200 * ms}, func(d *duel) {
		d.joinBareHost()
		d.play(15 * time.Second)
		d.wantWarnings(d.client, 1)
	})
	inDuel(t, "a lead at its limit", terms{trip: 600 * ms, options: predict.Options{MaxRollback: 500 * ms}}, func(d *duel) {
		d.quiet = true
		d.play(15 * time.Second)
		d.wantWarnings(d.client, 1)
	})
}

func TestARightGameGetsNoWarning(t *testing.T) {
	for _, c := range []terms{{link: "lan"}, {link: "awful", every: 2}, {link: "far", rate: 60, lobby: true}} {
		inDuel(t, "", c, func(d *duel) {
			d.client.afterFrame = func() { d.client.snapshots.Between(d.client.loop.Timing().Interpolated) }
			d.play(8 * time.Second)
			for range 2 {
				must(d, d.host.Host().StartMatch(0))
				d.play(4 * time.Second)
			}
			_, err := d.host.Host().Pause()
			must(d, err)
			d.play(8 * time.Second)
			must(d, d.host.Host().Resume())
			d.play(3 * time.Second)
			d.path.Cut(time.Second)
			d.play(3 * time.Second)
			d.wantWarnings(d.client, 0)
			d.wantWarnings(d.host, 0)
		})
	}
}
