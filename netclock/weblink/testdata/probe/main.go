// Command probe gives its page a function probe(join, password, done), which joins a host and says how that went.
package main

import (
	"bytes"
	"fmt"
	"syscall/js"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/weblink"
)

func probe(join, password string) (outcome string) {
	conn, err := weblink.Connect(join, &weblink.Options{JoinData: []byte(password)})
	if err != nil {
		return err.Error()
	}
	clock, _ := netclock.New(netclock.Config{})
	big := bytes.Repeat([]byte("0123456789"), 50_000)
	var reliable, unreliable bool
	clock.OnSynced(func() { _ = conn.SendReliable(netclock.HostID, big) })
	clock.OnTick(func(netclock.Step) { _ = conn.Send(netclock.HostID, big[:netclock.MaxDatagramSize]) })
	clock.OnMessage(func(m netclock.Message) {
		reliable = reliable || (m.Reliable && bytes.Equal(m.Data, big))
		unreliable = unreliable || (!m.Reliable && len(m.Data) == netclock.MaxDatagramSize)
		if reliable && unreliable {
			outcome = "echoed"
		}
	})
	clock.OnDisconnected(func(err error) { outcome = err.Error() })
	for _ = clock.Start(conn); outcome == ""; clock.Advance() {
		time.Sleep(10 * time.Millisecond)
	}
	clock.Stop()
	transport, _ := weblink.TransportOf(conn)
	return fmt.Sprintf("%s; closed: %v; over %s", outcome, conn.Close(), transport)
}

func main() {
	js.Global().Set("probe", js.FuncOf(func(_ js.Value, args []js.Value) any {
		go func() { args[2].Invoke(probe(args[0].String(), args[1].String())) }()
		return nil
	}))
	select {}
}
