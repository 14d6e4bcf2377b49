package effect

import (
	"testing"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

func at(tick netclock.Tick, text string) Effect {
	return Effect{wire.Record{Data: []byte(text)}, wire.Moment{Tick: tick}, true}
}

// A frame is what a client learns: the host's state at a tick with its effects, and then a prediction.
type frame struct {
	tick                 netclock.Tick
	confirmed, predicted []Effect
}

func TestEachEffectIsGivenOnce(t *testing.T) {
	a, b := []Effect{at(5, "a")}, []Effect{at(7, "b")}
	for name, test := range map[string]struct {
		frames []frame
		want   string
	}{
		"predicted twice, then confirmed":  {[]frame{{1, nil, a}, {2, nil, a}, {5, a, nil}}, "a"},
		"confirmed later, and different":   {[]frame{{1, nil, a}, {6, nil, nil}, {7, b, nil}}, "a"},
		"only the host foresaw it":         {[]frame{{1, nil, nil}, {5, a, nil}, {6, nil, nil}}, "a"},
		"one confirmed, another predicted": {[]frame{{1, nil, a}, {5, a, b}, {7, b, nil}}, "ab"},
		"a wrong one hides no later one":   {[]frame{{1, nil, a}, {30, nil, nil}, {31, []Effect{at(31, "c")}, nil}}, "ac"},
	} {
		var l Ledger
		var got string
		for _, f := range test.frames {
			for _, e := range f.confirmed {
				l.Confirm(e)
			}
			moment := wire.Moment{Tick: f.tick}
			l.Reconcile(Prediction{From: moment, Heard: moment, Effects: f.predicted, Slack: 10})
			l.Release(func(Effect) bool { return true }, func(e Effect) { got += string(e.Data) })
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
