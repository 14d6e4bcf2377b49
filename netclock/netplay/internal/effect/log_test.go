package effect

import (
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

func TestTheLogKeepsWhatIsUnheardWithinItsLimits(t *testing.T) {
	for name, c := range map[string]struct {
		size          int
		heard         netclock.Tick
		kept, dropped int
	}{
		"all have heard most": {size: 1, heard: 1990, kept: 10},
		"ten minutes":         {size: 1, kept: 601},
		"64 MiB":              {size: 1<<20 - memoryOverhead, kept: 64, dropped: 601 - 64},
	} {
		var l Log
		effects := []Emitted{{Record: wire.Record{Data: make([]byte, c.size)}}}
		for tick := range int64(2000) {
			l.Add(wire.Moment{Tick: netclock.Tick(tick + 1)}, effects, time.Unix(tick+1, 0))
		}
		if dropped := l.Trim(wire.Moment{Tick: c.heard}, time.Unix(2000, 0)); len(l.ticks) != c.kept || dropped != c.dropped {
			t.Errorf("%s: %d kept and %d dropped", name, len(l.ticks), dropped)
		}
	}
}
