package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"net"
	"runtime"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"time"

	"github.com/quic-go/quic-go"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/core/wire"
)

const (
	pingInterval     = 250 * time.Millisecond
	clientsPerSocket = 50
	emptyHello       = "\x01\x00\x00\x00\x0c\x02\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"
	// The load is steady once this many periods in a row have had as many answers as pings.
	steadyPeriods, maxPeriods = 3, 30
)

// A pinger sends a synced client's pings on bare quic-go, and estimates nothing. So both
// hosts get the same load, from a crowd that takes as little of the machine as it can.
type pinger struct {
	conn *quic.Conn
	host atomic.Uint32 // from its pongs; with it, pings acknowledge the timeline
}

func (p *pinger) dial(transport *quic.Transport, j job, answered *atomic.Int64) error {
	remote, err := net.ResolveUDPAddr("udp", strings.TrimSpace(j.Join))
	if err != nil {
		return err
	}
	ctx := context.Background()
	p.conn, err = transport.Dial(ctx, remote, &tls.Config{InsecureSkipVerify: true, NextProtos: []string{j.Kind}}, echoConfig)
	if err != nil {
		return err
	}
	go receiveAll(p.conn, func(data []byte) {
		if m, err := wire.Decode(data[1:]); err == nil {
			p.host.Store(m.Host)
			answered.Add(1)
		}
	})
	if j.Kind == echoHost {
		return nil
	}
	stream, err := p.conn.OpenStream()
	if err != nil {
		return err
	}
	_, err = stream.Write([]byte(emptyHello))
	_, welcomeErr := stream.Read(make([]byte, 64))
	return errors.Join(err, welcomeErr)
}

func (p *pinger) ping() {
	ping := wire.Message{Kind: wire.KindPing, Status: wire.Status{Rate: tickRate, Synced: true, Host: p.host.Load(), Version: 1}}
	_ = p.conn.SendDatagram(ping.Append([]byte{byte(netclock.ClockChannel)})) // shows as unanswered
}

func makeLoad(j job, cue <-chan struct{}) (usage, error) {
	var answered atomic.Int64
	var transport *quic.Transport
	pingers := make([]pinger, j.Clients)
	for i := range pingers {
		if i%clientsPerSocket == 0 {
			socket, err := net.ListenPacket("udp", "127.0.0.1:0")
			if err != nil {
				return usage{}, err
			}
			transport = &quic.Transport{Conn: socket}
		}
		if err := pingers[i].dial(transport, j, &answered); err != nil {
			return usage{}, err
		}
	}
	// Collect garbage rarely: a collection stops every pinger, and then all ping at once, which real clients do not.
	debug.SetGCPercent(400)
	runtime.GC()
	var over atomic.Bool
	defer over.Store(true)
	gap := pingInterval / time.Duration(j.Clients)
	go func() {
		for n, start := 0, time.Now(); !over.Load(); n++ {
			time.Sleep(time.Until(start.Add(time.Duration(n) * gap)))
			pingers[n%len(pingers)].ping()
		}
	}()
	// Counted against those that were due, so that a crowd that falls behind shows too.
	count := func(d time.Duration) (got, due float64) {
		before, start := answered.Load(), time.Now()
		time.Sleep(d)
		return float64(answered.Load() - before), float64(time.Since(start) / gap)
	}
	// The first pings leave a backlog, which must be gone before anything is measured.
	for steady, tries := 0, 0; steady < steadyPeriods && tries < maxPeriods; tries++ {
		steady++
		if got, due := count(min(j.Window/10, 2*pingInterval)); math.Abs(got-due) > 2+due/100 {
			steady = 0
		}
	}
	fmt.Println("all in")
	<-cue
	got, due := count(j.Window)
	return usage{Answered: 100 * got / due}, nil
}
