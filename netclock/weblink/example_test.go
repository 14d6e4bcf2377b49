//go:build !js

package weblink_test

import (
	"context"
	"fmt"
	"log"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/weblink"
)

func Example() {
	host, err := weblink.Listen("127.0.0.1:0", &weblink.HostOptions{Origins: []string{"https://example.com"}})
	if err != nil {
		log.Fatal(err)
	}
	hostClock, _ := netclock.New(netclock.Config{})
	if err := hostClock.Start(host); err != nil {
		log.Fatal(err)
	}

	// The client's part is the same in a browser.
	conn, err := weblink.Connect(host.JoinString(), nil)
	if err != nil {
		log.Fatal(err)
	}
	clock, _ := netclock.New(netclock.Config{})
	clock.OnDisconnected(func(err error) { log.Fatal(err) })
	clock.OnSynced(func() {
		fmt.Println("synced as peer", conn.ID())
		clock.Stop()
	})
	if err := clock.Start(conn); err != nil {
		log.Fatal(err)
	}
	fmt.Println(clock.Run(context.Background()), conn.Close(), host.Close())
	hostClock.Stop()
	// Output:
	// synced as peer 2
	// <nil> <nil> <nil>
}
