package effect

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// at returns an effect whose letter's case stands for its floats.
func at(tick netclock.Tick, letter string) []Effect {
	likeness := uint64(strings.ToLower(letter)[0])
	return []Effect{{Record: wire.Record{Data: []byte(letter)}, Moment: wire.Moment{Tick: tick}, Likeness: likeness, Predictable: true}}
}

// A frame is what a client learns: the host's state at a tick, its effects up to another, and then a prediction.
type frame struct {
	state, heard         netclock.Tick
	confirmed, predicted []Effect
}

func TestEachTrueEffectIsGivenOnce(t *testing.T) {
	a, b := at(5, "a"), at(7, "b")
	for name, test := range map[string]struct {
		frames []frame
		want   string
	}{
		"predicted twice, then confirmed":    {[]frame{{1, 1, nil, a}, {2, 2, nil, a}, {5, 5, a, nil}}, "a"},
		"confirmed later, with other floats": {[]frame{{1, 1, nil, a}, {6, 6, nil, nil}, {7, 7, at(7, "A"), nil}}, "a"},
		"confirmed with another field":       {[]frame{{1, 1, nil, a}, {5, 5, at(5, "b"), nil}}, "ab"},
		"only the host foresaw it":           {[]frame{{1, 1, nil, nil}, {5, 5, a, nil}, {6, 6, nil, nil}}, "a"},
		"one confirmed, another predicted":   {[]frame{{1, 1, nil, a}, {5, 5, a, b}, {7, 7, b, nil}}, "ab"},
		"a wrong one hides no later one":     {[]frame{{1, 1, nil, a}, {30, 30, nil, nil}, {31, 31, at(31, "a"), nil}}, "aa"},
		"confirmed before its state comes":   {[]frame{{1, 1, nil, b}, {1, 5, at(5, "b"), b}, {5, 5, nil, nil}}, "b"},
		"late, while the effects are held":   {[]frame{{1, 1, nil, a}, {6, 1, nil, at(7, "a")}, {40, 1, nil, nil}, {40, 40, at(8, "a"), nil}}, "a"},
		"an exact pair goes first":           {[]frame{{1, 1, nil, at(7, "a")}, {5, 5, at(5, "A"), at(7, "a")}}, "aA"},
	} {
		var l Ledger
		var got string
		for _, f := range test.frames {
			for _, e := range f.confirmed {
				l.Confirm(e)
			}
			l.Reconcile(Prediction{From: wire.Moment{Tick: f.state}, Heard: wire.Moment{Tick: f.heard}, Effects: f.predicted, Slack: 10})
			for _, e := range l.Release(wire.Moment{}, time.Time{}) {
				got += string(e.Data)
			}
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

// BenchmarkTenTimesTheEffects reports what a frame with ten times the predicted effects costs, over one with 200.
func BenchmarkTenTimesTheEffects(b *testing.B) {
	for _, kinds := range []int{1, 1 << 30} {
		b.Run(fmt.Sprint("kinds ", kinds), func(b *testing.B) {
			var predictions [2]Prediction
			var ledgers [2]Ledger
			var took [2]time.Duration
			for i, count := range []int{200, 2000} {
				for n := range count {
					e := at(netclock.Tick(1+10*n/count), fmt.Sprint(n%kinds))[0]
					e.Likeness, predictions[i].Slack = uint64(n%kinds), 30
					predictions[i].Effects = append(predictions[i].Effects, e)
				}
			}
			for b.Loop() {
				for i := range ledgers {
					start := time.Now()
					ledgers[i].Reconcile(predictions[i])
					ledgers[i].Release(wire.Moment{}, time.Time{})
					took[i] += time.Since(start)
				}
			}
			b.ReportMetric(float64(took[1])/float64(took[0]), "times")
		})
	}
}
