package main

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

func memory() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // empties the pools
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc + stats.StackInuse)
}

// hostLoad measures one host. Both kinds tick by Clock.Run; the echo host's clock is offline.
func hostLoad(j job, cue <-chan struct{}) (u usage, err error) {
	var link netclock.Link = netclock.Offline()
	var join string
	if j.Kind == echoHost {
		join, err = listenEcho()
	} else if host, failure := quiclink.Listen("127.0.0.1:0", nil); failure == nil {
		link, join = host, host.Addr().String()
	} else {
		err = failure
	}
	if err != nil {
		return u, err
	}
	clock, _ := netclock.New(netclock.Config{TickRate: tickRate, SuppressOfflineWarning: true}) // in range
	if err := clock.Start(link); err != nil {
		return u, err
	}
	empty := memory()
	fmt.Println(join)
	waiting, cued := context.WithCancel(context.Background())
	go func() { <-cue; cued() }()
	_ = clock.Run(waiting) // ends with its context

	var lateness []float64
	clock.OnTick(func(s netclock.Step) {
		lateness = append(lateness, (clock.TimeIn(0) - clock.Rate().Duration(s.Tick)).Seconds())
	})
	clock.OnJump(func(netclock.Jump) { u.Skipped++ })
	window, cancel := context.WithTimeout(context.Background(), j.Window)
	defer cancel()
	before, err := cpuTime()
	_ = clock.Run(window)
	after, _ := cpuTime()
	u.CPU, u.Lateness = (after-before).Seconds()/j.Window.Seconds(), 1e3*quantile(lateness, 0.99)
	if j.Kind == ourHost {
		u.FrameCost = frameCost(clock)
	}
	// The pings have stopped. On a machine that they saturate, packets still in the queues would swamp the figure.
	time.Sleep(min(j.Window/4, 2*time.Second))
	u.KBPerClient = (memory() - empty) / 1000 / float64(j.Clients)
	return u, err
}

// frameCost is the least of several rounds, since the network's goroutines are busy meanwhile.
func frameCost(clock *netclock.Clock) float64 {
	const frames = 1000
	least := math.Inf(1)
	for range 50 {
		start := time.Now()
		for range frames {
			clock.Advance()
		}
		least = min(least, float64(time.Since(start))/frames)
	}
	return least
}
