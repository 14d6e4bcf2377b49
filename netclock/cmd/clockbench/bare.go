package main

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"net"
	"sync"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/testutils/simnet"

	"github.com/ebitempo/ebitempo/netclock/cmd/bench"
)

// The opponent in all that goes over a link is quic-go with nothing on top.

const bareProtocol = "bare"

var bareConfig = &quic.Config{EnableDatagrams: true, InitialPacketSize: 1200, DisablePathMTUDiscovery: true}

// listenBare has a certificate that nobody can verify.
func listenBare(socket net.PacketConn) *quic.Listener {
	key := bench.Get(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	der := bench.Get(x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, key.Public(), key))
	certificates := []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}
	return bench.Get(quic.Listen(socket, &tls.Config{Certificates: certificates, NextProtos: []string{bareProtocol}}, bareConfig))
}

func dialBare(from *quic.Transport, to net.Addr, protocol string) *quic.Conn {
	return bench.Get(from.Dial(context.Background(), to, &tls.Config{InsecureSkipVerify: true, NextProtos: []string{protocol}}, bareConfig))
}

func receiveAll(conn *quic.Conn, receive func([]byte)) {
	for data, err := conn.ReceiveDatagram(context.Background()); err == nil; data, err = conn.ReceiveDatagram(context.Background()) {
		receive(data)
	}
}

func (m busyMatch) scoreBare(r *bench.Run) trafficScore {
	return scoreTraffic(bench.OnAllCores(trials(m.link(), r.Seed, r.Seeds), func(t trial) outcome {
		return bench.InVirtualTime(r.T, func() outcome { return m.playBare(t) })
	}), m.length)
}

// playBare has no clock and no inputs, so the game's messages get all of the link.
func (m busyMatch) playBare(t trial) (o outcome) {
	var router simnet.PerfectRouter
	socket := func(port int) net.PacketConn {
		return simnet.NewBlockingSimConn(&net.UDPAddr{IP: net.IP{127, 0, 0, 1}, Port: port}, &router)
	}
	path, hostSocket := t.calmPath(), socket(1)
	listener, dialer := listenBare(hostSocket), &quic.Transport{Conn: path.Wrap(socket(2))}
	defer closeAll(listener, hostSocket, dialer, dialer.Conn)
	client, host := dialBare(dialer, listener.Addr(), bareProtocol), bench.Get(listener.Accept(context.Background()))
	path.Set(t.link)

	start := time.Now()
	var running sync.WaitGroup
	carry := func(from, to *quic.Conn, of way, d *delivery) {
		send := m.sender(of, start, from.SendDatagram) // which waits while 32 are queued
		running.Go(func() { receiveAll(to, func(message []byte) { d.take(message, start, m.offer) }) })
		running.Go(func() { frames(warmUp+m.length, func(time.Duration) { send() }) })
	}
	carry(host, client, downOnly, &o.down)
	carry(client, host, upOnly, &o.up)
	time.Sleep(warmUp + m.length)
	bench.Must(client.CloseWithError(0, ""), host.CloseWithError(0, ""))
	running.Wait()
	return o
}
