package netsim_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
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

// Outside testing/synctest, the same link runs in real time.
func ExampleHost() {
	host := netsim.NewHost()
	conn := host.Connect(netsim.NewPath(netsim.Symmetric(netsim.Direction{Delay: 20 * time.Millisecond}), 1))
	hostClock, _ := netclock.New(netclock.Config{})
	clock, _ := netclock.New(netclock.Config{})
	clock.OnSynced(func() {
		fmt.Println("a round trip of at least 40 ms:", clock.Stats().RTT >= 40*time.Millisecond)
		clock.Stop()
	})
	fmt.Println(errors.Join(hostClock.Start(host), clock.Start(conn), clock.Run(context.Background())))
	hostClock.Stop()
	fmt.Println(errors.Join(conn.Close(), host.Close()))
	// Output:
	// a round trip of at least 40 ms: true
	// <nil>
	// <nil>
}

func ExampleReadTrace() {
	trace, err := netsim.ReadTrace(strings.NewReader("t_ms,rtt_ms\n0,40\n100,\n200,95\n"))
	if err != nil {
		log.Fatal(err)
	}
	profile := netsim.Profile{Trace: trace} // for NewPath
	fmt.Println("loops every", profile.Trace.Length())
	// Output: loops every 300ms
}
