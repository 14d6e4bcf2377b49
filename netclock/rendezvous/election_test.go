package rendezvous

import (
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
)

func TestWhoWinsAnElection(t *testing.T) {
	const never = time.Minute
	council := signal.Council{Heirs: []signal.Name{"first", "second", "third"}, Voters: 3}
	for name, c := range map[string]struct {
		voters                  []signal.Name
		hostAnswers, hostIsGone bool
		want                    signal.Name
		after                   time.Duration
	}{
		"most miss a silent host":         {voters: council.Heirs[:2], want: "first", after: majorityWait},
		"most miss a host with no line":   {voters: council.Heirs[:2], hostIsGone: true, want: "first"},
		"the first heir is silent too":    {voters: council.Heirs[1:], want: "second", after: majorityWait + firstHeirsWait},
		"one misses a silent host":        {voters: council.Heirs[:1], want: "first", after: minorityWait},
		"all miss a host that answers":    {voters: council.Heirs, hostAnswers: true, after: never},
		"strangers miss a silent host":    {voters: []signal.Name{"one", "another", "a third"}, after: never},
		"one votes over and over at once": {voters: []signal.Name{"first", "first", "first"}, want: "first", after: minorityWait},
	} {
		e, start := election{council: council}, time.Now()
		var winner signal.Name
		var passed time.Duration
		for ; passed < never; passed += 50 * time.Millisecond {
			for _, voter := range c.voters {
				forged := signal.Council{Heirs: []signal.Name{voter}, Voters: 1}
				if e.take(voter, signal.Message{Council: forged, IsSure: true, IsAble: true}, start.Add(passed)) && c.hostAnswers {
					e.hearHost()
				}
			}
			if winner = e.winner(!c.hostIsGone, start.Add(passed)); winner != "" {
				break
			}
		}
		if winner != c.want || passed != c.after {
			t.Errorf("%s: %q after %v, want %q after %v", name, winner, passed, c.want, c.after)
		}
	}
}
