// Webrtc joins a client to a host over a pair of pion's data channels on loopback. adapter.go is all that
// the transport takes; loopback.go stands in for the connection that a game has already.
//
// It is a module of its own, so that games do not inherit pion.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/pipelink"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	host, err := pipelink.NewHost(nil)
	if err != nil {
		return err
	}
	dial := func(ctx context.Context) (pipelink.Pipes, error) {
		near, far, err := pair(ctx)
		if err == nil {
			host.Serve(far)
		}
		return near, err
	}
	client, err := pipelink.Connect(dial, nil)
	if err != nil {
		return err
	}
	err = greet(host, client)
	return errors.Join(err, client.Close(), host.Close())
}

// greet sends a message from the client, and prints it on the host.
func greet(host, client netclock.Conn) error {
	for ; ; time.Sleep(time.Second / 60) {
		event, _ := client.Poll()
		if event.Kind == netclock.PeerLeft {
			return event.Err
		}
		if event.Kind == netclock.PeerJoined {
			if err := client.SendReliable(netclock.HostID, []byte("hello")); err != nil {
				return err
			}
		}
		if event, _ := host.Poll(); event.Kind == netclock.PeerMessage {
			fmt.Printf("peer %d says %s\n", event.Peer, event.Data)
			return nil
		}
	}
}
