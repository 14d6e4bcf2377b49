// Tcp joins a client to a host over plain TCP on loopback. adapter.go is all that the transport takes.
// Nothing is encrypted: beyond one machine, use tls.Listen and a tls.Dialer.
package main

import (
	"errors"
	"fmt"
	"log"
	"net"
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
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	go func() {
		if err := serve(listener, host); !errors.Is(err, net.ErrClosed) {
			log.Print(err)
		}
	}()
	client, err := pipelink.Connect(dialer(listener.Addr().String()), nil)
	if err != nil {
		return err
	}
	err = greet(host, client)
	return errors.Join(err, client.Close(), host.Close(), listener.Close())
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
