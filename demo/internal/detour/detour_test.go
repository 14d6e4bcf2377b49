package detour

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

func TestThePathDelaysAndCutsPingsAndMessages(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const oneWay = 50 * time.Millisecond
		path, hostConn := netsim.NewPath(netsim.Symmetric(netsim.Direction{Delay: oneWay}), 1), netsim.NewHost()
		conn := Wrap(hostConn.Connect(nil), path)
		host, _ := netclock.New(netclock.Config{})
		client, _ := netclock.New(netclock.Config{})
		if err := errors.Join(host.Start(hostConn), client.Start(conn)); err != nil {
			t.Fatal(err)
		}
		var echoed time.Time
		host.OnMessage(func(m netclock.Message) { _ = hostConn.Send(m.From, m.Data) })
		client.OnMessage(func(netclock.Message) { echoed = time.Now() })
		echoTime := func() time.Duration {
			sent := time.Now()
			_ = conn.Send(netclock.HostID, []byte("hello"))
			for range 2000 {
				time.Sleep(time.Millisecond)
				host.Advance()
				client.Advance()
			}
			return echoed.Sub(sent)
		}
		echoTime() // joins
		if echo, ping := echoTime(), client.Stats().RTT; echo < 2*oneWay || echo > 2*oneWay+5*time.Millisecond || ping != 2*oneWay {
			t.Errorf("an echo takes %v and a ping %v", echo, ping)
		}
		path.Cut(time.Minute)
		if echo, silence := echoTime(), client.Stats().Silence; echo > 0 || silence < time.Second {
			t.Errorf("in a cut, an echo takes %v and the silence is %v", echo, silence)
		}
		client.Stop()
		host.Stop()
		_, _ = conn.Close(), hostConn.Close()
		time.Sleep(time.Minute)
	})
}
