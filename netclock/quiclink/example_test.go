package quiclink_test

import (
	"context"
	"fmt"
	"log"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

func Example() {
	host, err := quiclink.Listen("127.0.0.1:0", nil)
	if err != nil {
		log.Fatal(err)
	}
	conn, err := quiclink.Dial(context.Background(), host.JoinString(), nil)
	if err != nil {
		log.Fatal(err)
	}
	if err := conn.SendReliable(netclock.HostID, []byte("hello")); err != nil {
		log.Print(err)
	}

	clock, _ := netclock.New(netclock.Config{})
	clock.OnMessage(func(m netclock.Message) {
		fmt.Printf("peer %d says %s\n", m.From, m.Data)
		clock.Stop()
	})
	if err := clock.Start(host); err != nil {
		log.Fatal(err)
	}
	fmt.Println(clock.Run(context.Background()), conn.Close(), host.Close())
	// Output:
	// peer 2 says hello
	// <nil> <nil> <nil>
}
