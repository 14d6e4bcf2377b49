package main

import (
	"context"
	"net"

	"github.com/ebitempo/ebitempo/netclock/pipelink"
)

// serve hands the listener's connections to the host, until the listener fails or is closed.
func serve(listener net.Listener, host *pipelink.Host) error {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		host.Serve(pipelink.Pipes{Reliable: pipelink.Frame(conn), Addr: conn.RemoteAddr()})
	}
}

// dialer returns the function that pipelink.Connect takes.
func dialer(addr string) func(context.Context) (pipelink.Pipes, error) {
	return func(ctx context.Context) (pipelink.Pipes, error) {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
		if err != nil {
			return pipelink.Pipes{}, err
		}
		return pipelink.Pipes{Reliable: pipelink.Frame(conn)}, nil
	}
}
