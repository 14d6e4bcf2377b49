package authority

import (
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/core/timeline"
	"github.com/ebitempo/ebitempo/netclock/internal/core/wire"
)

func TestAClientWhoseLastStartOvertookTheOneBeforeIsStillAnnounced(t *testing.T) {
	a := New(Config{Timeout: 10 * time.Second}, timeline.Timeline{Rate: 30, Segments: []timeline.Segment{{}}})
	const older, newer = 1, 2
	a.Receive(0, 2, &wire.Message{Kind: wire.KindPing, Status: wire.Status{Client: newer, Rate: 30}})
	a.Receive(0, 2, &wire.Message{Kind: wire.KindPing, Status: wire.Status{Client: older, Rate: 30}})
	a.Receive(1100*time.Millisecond, 2, &wire.Message{Kind: wire.KindPing, Status: wire.Status{Client: newer, Rate: 30, Synced: true}})
	if a.Events() != 1 || !a.NextEvent().Synced {
		t.Error("not announced")
	}
}
