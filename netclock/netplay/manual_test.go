package netplay_test

import (
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock/netplay/netplaytest"
)

func TestTheManualsTest(t *testing.T) {
	t.Parallel()
	netplaytest.Run(t, brawl(), netplaytest.Setup[keys]{}, func(t *testing.T, m *netplaytest.Match[world, keys]) {
		pilot := m.Join("mobile", func() keys { return keys{Move: 1} })
		m.Join("awful", func() keys { return keys{Fire: true} })
		m.Play(5 * time.Second)
		if w := m.Settle(); w.ship(pilot.View.Me).X <= 0 {
			t.Error("the pilot has not moved")
		}
	})
}
