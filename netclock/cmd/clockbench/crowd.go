package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/wire"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

// A pinger sends a synced client's pings and estimates nothing, so that both hosts
// get the same load and share the machine with the same work.
type pinger struct {
	send func([]byte) error
	host atomic.Uint32 // from its pongs; with it, pings acknowledge the timeline
}

func (p *pinger) dial(j job, answered func()) error {
	if j.Kind == echoHost {
		var err error
		p.send, err = dialEcho(j.Join, answered)
		return err
	}
	conn, err := quiclink.Dial(context.Background(), j.Join, nil)
	if err != nil {
		return err
	}
	p.send = func(data []byte) error { return conn.SendDatagram(netclock.HostID, netclock.ClockChannel, data) }
	_, err = conn.Attach(func(_ netclock.PeerID, _ netclock.Channel, data []byte) {
		if m, err := wire.Decode(data); err == nil && m.Kind == wire.KindPong {
			p.host.Store(m.Host)
			answered()
		}
	})
	return err
}

func makeLoad(j job, cue <-chan struct{}) (usage, error) {
	const interval = 250 * time.Millisecond
	var sent, answered atomic.Int64
	var over atomic.Bool
	defer over.Store(true)
	pingers := make([]pinger, j.Clients)
	for i := range pingers {
		if err := pingers[i].dial(j, func() { answered.Add(1) }); err != nil {
			return usage{}, err
		}
	}
	for i := range pingers {
		p := &pingers[i]
		go func() {
			time.Sleep(rand.N(interval))
			for range time.Tick(interval) {
				if over.Load() {
					return
				}
				ping := wire.Message{Kind: wire.KindPing, Status: wire.Status{Rate: tickRate, Synced: true, Host: p.host.Load(), Version: 1}}
				_ = p.send(ping.Append(nil)) // shows as unanswered
				sent.Add(1)
			}
		}()
	}
	fmt.Println("all in")
	<-cue
	sentBefore, answeredBefore := sent.Load(), answered.Load()
	time.Sleep(j.Window)
	return usage{Answered: 100 * float64(answered.Load()-answeredBefore) / float64(max(sent.Load()-sentBefore, 1))}, nil
}
