package main

import (
	"context"
	"crypto/tls"
	"net"
	"sync"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/testutils/simnet"

	"github.com/ebitempo/ebitempo/netclock/netsim"
)

// playBare sends the game's messages straight through quic-go. It has no clock and no inputs, so they get all of the link.
func (m busyMatch) playBare(t trial) (o outcome, err error) {
	var router simnet.PerfectRouter
	socket := func(port int) net.PacketConn {
		return simnet.NewBlockingSimConn(&net.UDPAddr{IP: net.IP{127, 0, 0, 1}, Port: port}, &router)
	}
	path := netsim.NewPath(netsim.Profile{}, t.seed)
	hostSocket, clientSocket := socket(1), path.Wrap(socket(2))
	defer closeAll(hostSocket.Close, clientSocket.Close)
	hostTLS, err := echoTLS()
	if err != nil {
		return o, err
	}
	listener, err := quic.Listen(hostSocket, hostTLS, echoConfig)
	if err != nil {
		return o, err
	}
	defer closeAll(listener.Close)
	clientTLS := &tls.Config{InsecureSkipVerify: true, NextProtos: hostTLS.NextProtos} // the host is in this function
	path.Set(withoutLoss(t.profile))
	client, err := quic.Dial(context.Background(), clientSocket, listener.Addr(), clientTLS, echoConfig)
	if err != nil {
		return o, err
	}
	host, err := listener.Accept(context.Background())
	if err != nil {
		return o, err
	}
	path.Set(t.profile)

	start := time.Now()
	var running sync.WaitGroup
	carry := func(from, to *quic.Conn, s *source, d *delivery) {
		running.Go(func() { receiveAll(to, func(message []byte) { d.take(message, time.Since(start), m.oneWay()) }) })
		running.Go(func() {
			frames(m.length, func(time.Duration) {
				s.frame(func(message []byte) { _ = from.SendDatagram(message) }) // waits while 32 are queued
			})
		})
	}
	carry(host, client, m.source(downOnly, start), &o.down)
	carry(client, host, m.source(upOnly, start), &o.up)
	time.Sleep(m.length)
	_ = client.CloseWithError(0, "") // always nil
	_ = host.CloseWithError(0, "")
	running.Wait()
	o.seconds = (m.length - warmUp).Seconds()
	return o, nil
}
