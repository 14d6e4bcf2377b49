package main

import (
	"context"
	"errors"
	"net"
	"testing"

	"github.com/ebitempo/ebitempo/netclock/linktest"
	"github.com/ebitempo/ebitempo/netclock/pipelink"
)

func Example() {
	main()
	// Output: peer 2 says hello
}

func TestConformance(t *testing.T) { linktest.RunPipes(t, pair) }

func pair(ctx context.Context) (client, host pipelink.Pipes, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return client, host, err
	}
	defer func() { err = errors.Join(err, listener.Close()) }()
	client, err = dialer(listener.Addr().String())(ctx)
	if err != nil {
		return client, host, err
	}
	conn, err := listener.Accept()
	if err != nil {
		return client, host, err
	}
	return client, pipelink.Pipes{Reliable: pipelink.Frame(conn)}, nil
}
