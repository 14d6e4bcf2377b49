package main

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/cmd/bench"
)

// startPings pings for a baseline four times a second, after a burst like ours of some more.
// A ping carries the client's stamp, and its pong adds the host's.
func startPings(p pair, burst int, clientStamp, hostStamp func() float64, pong func(sent, host float64)) (stop func()) {
	number := func(b []byte) float64 { return math.Float64frombits(binary.BigEndian.Uint64(b)) }
	send := func(from netclock.Conn, prefix []byte, v float64) {
		data := binary.BigEndian.AppendUint64(append([]byte(nil), prefix...), math.Float64bits(v))
		_ = from.SendDatagram(netclock.Everyone, netclock.ClockChannel, data) // a failure counts as a lost packet
	}
	// Both links close with the trial, so neither needs detaching.
	bench.Get(p.host.Attach(func(_ netclock.PeerID, _ netclock.Channel, ping []byte) { send(p.host, ping, hostStamp()) }))
	bench.Get(p.client.Attach(func(_ netclock.PeerID, _ netclock.Channel, data []byte) { pong(number(data), number(data[8:])) }))
	quit := make(chan struct{})
	go func() {
		for sent := 0; ; sent++ {
			send(p.client, nil, clientStamp())
			wait := 250 * time.Millisecond
			if sent < burst {
				wait = 6 * time.Millisecond
			}
			select {
			case <-time.After(wait):
			case <-quit:
				return
			}
		}
	}()
	return func() { close(quit) }
}
