package quicsim_test

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/netsim/quicsim"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

var _ interface {
	netclock.Conn
	netclock.FlowReporter
	netclock.Transferrer
} = (*quicsim.Host)(nil)

// The bubble cannot end while a goroutine is left, so this also shows that Close closes everything.
func TestOnlyTheClientOnALossyPathIsCongested(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host, err := quicsim.NewHost(nil)
		linktest.Must(t, err)
		near, err := host.Connect(nil, nil)
		linktest.Must(t, err)
		far, err := host.Connect(netsim.NewPath(netsim.Symmetric(netsim.Direction{Delay: 75 * time.Millisecond, Loss: 0.05}), 1), nil)
		linktest.Must(t, err)
		time.Sleep(5 * time.Second)
		for range 600 {
			linktest.Must(t, host.Send(netclock.Everyone, make([]byte, 1100)))
			time.Sleep(time.Second / 60)
		}
		for client, congested := range map[*quicsim.Client]bool{near: false, far: true} {
			if flow, err := host.Flow(client.ID()); err != nil || (flow.Dropped > 0) != congested {
				t.Errorf("congested is %v: %+v, %v", congested, flow, err)
			}
		}
		linktest.Must(t, host.Close())
		if _, err := host.Connect(nil, nil); !errors.Is(err, netclock.ErrClosed) {
			t.Errorf("after Close: %v", err)
		}
	})
}

func TestABadOptionLeavesNothingOpen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		bad := &quiclink.Options{Timeout: -1}
		if _, err := quicsim.NewHost(bad); err == nil {
			t.Error("the host took it")
		}
		host, err := quicsim.NewHost(nil)
		linktest.Must(t, err)
		if _, err := linktest.CloseLater(t, host).Connect(nil, bad); err == nil {
			t.Error("the client took it")
		}
	})
}

func TestALongerRouteIsNotTakenForAQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host, err := quicsim.NewHost(nil)
		linktest.Must(t, err)
		route := netsim.Direction{Delay: 15 * time.Millisecond, Episodes: []netsim.Episode{
			{Start: 10 * time.Second, Length: time.Hour, Delay: 60 * time.Millisecond},
		}}
		client, err := linktest.CloseLater(t, host).Connect(netsim.NewPath(netsim.Symmetric(route), 1), nil)
		linktest.Must(t, err)
		time.Sleep(time.Second)
		for range 3600 {
			linktest.Must(t, host.Send(client.ID(), make([]byte, 1100)))
			time.Sleep(time.Second / 60)
		}
		flow, err := host.Flow(client.ID())
		if err != nil || flow.Dropped > 36 {
			t.Errorf("%+v, %v", flow, err)
		}
	})
}
