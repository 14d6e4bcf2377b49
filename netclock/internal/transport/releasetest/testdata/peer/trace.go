package main

import (
	"bytes"
	"fmt"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

// printTrace prints a trace's length, and its delays up and down at each second, on one line.
// A Trace shows its delays only by delaying packets, so it is replayed in virtual time.
func printTrace(file string) {
	trace := must(netsim.ReadTrace(bytes.NewReader(must(os.ReadFile(file)))))
	test := func(t *testing.T) { synctest.Test(t, func(*testing.T) { replay(trace) }) }
	os.Args = os.Args[:1]
	matchAll := func(_, _ string) (bool, error) { return true, nil }
	testing.Main(matchAll, []testing.InternalTest{{Name: "replay", F: test}}, nil, nil)
}

func replay(trace *netsim.Trace) {
	host := netsim.NewHost()
	path := netsim.NewPath(netsim.Profile{}, 1)
	client := host.Connect(path)
	time.Sleep(time.Second) // for the join
	arrivals := make(chan time.Time, 1)
	for _, end := range []netclock.Conn{host, client} {
		must(end.Attach(func(netclock.PeerID, netclock.Channel, []byte) { arrivals <- time.Now() }))
	}

	fmt.Print(trace.Length())
	for at := time.Duration(0); at < trace.Length(); at += time.Second {
		for _, sender := range []netclock.Conn{client, host} {
			path.Set(netsim.Profile{Trace: trace, TraceStart: at})
			sent := time.Now()
			check(sender.SendDatagram(netclock.Everyone, netclock.ClockChannel, nil))
			select {
			case arrived := <-arrivals:
				fmt.Print(" ", arrived.Sub(sent))
			case <-time.After(time.Second):
				fmt.Print(" lost")
			}
		}
	}
	fmt.Println()

	path.Set(netsim.Profile{})
	check(client.Close())
	check(host.Close())
	time.Sleep(time.Minute) // lets the packets in flight land
}
