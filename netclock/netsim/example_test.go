package netsim_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/linktest"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

// The manual quotes this test.
func TestTenMinutesOnWiFi(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wifi, _ := netsim.Named("wifi")
		hostEnd := netsim.NewHost()
		clientEnd := hostEnd.Connect(netsim.NewPath(wifi, 1))
		var crystal netsim.Clock
		crystal.SetDrift(50e-6)
		config := netclock.Config{Now: crystal.Now}

		host, client := linktest.Start(t, netclock.Config{}, hostEnd), linktest.Start(t, config, clientEnd)
		linktest.Play(10*time.Minute, nil, host, client)
		if off := client.TimeIn(0) - host.TimeIn(0); off.Abs() > time.Millisecond || client.Tick() < 17999 {
			t.Errorf("%v off at tick %d", off, client.Tick())
		}
		linktest.Must(t, clientEnd.Close())
		linktest.Must(t, hostEnd.Close())
		time.Sleep(time.Second)
	})
}
