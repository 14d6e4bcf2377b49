package tcpsim_test

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/netsim/tcpsim"
)

func TestADatagramThatThePathLosesStillArrives(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host, err := tcpsim.NewHost(nil)
		linktest.Must(t, err)
		path := netsim.NewPath(netsim.Symmetric(netsim.Direction{Delay: 20 * time.Millisecond}), 1)
		client, err := host.Connect(path, nil)
		linktest.Must(t, err)
		linktest.Next(t, client, netclock.PeerJoined)
		path.Cut(time.Millisecond)
		linktest.Must(t, host.Send(client.ID(), []byte("late")))
		if e := linktest.Next(t, client, netclock.PeerMessage); string(e.Data) != "late" {
			t.Errorf("got %q", e.Data)
		}
		linktest.Must(t, host.Close())
		if _, err := host.Connect(nil, nil); !errors.Is(err, netclock.ErrClosed) {
			t.Errorf("after Close: %v", err)
		}
	})
}
