package main

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

const (
	levelSize = 5 << 20
	// A small reliable message is of noteSize bytes, and goes every noteEvery ticks.
	noteSize, noteEvery = 16, 6
)

// A busyMatch is a match whose game sends what an offer says, beside its clock and its inputs.
type busyMatch struct {
	offer
	length time.Duration
	notes  bool // the host sends small reliable messages too
	level  bool // and one level after another
}

// An outcome is what was measured after the warm-up.
type outcome struct {
	up, down, notes delivery
	seconds         float64
	ticks, missing  float64
	clockErrors     []float64 // ms
	levelBytes      float64
}

func pooledOutcome(outcomes []outcome) (sum outcome) {
	for _, o := range outcomes {
		sum.up.add(o.up)
		sum.down.add(o.down)
		sum.notes.add(o.notes)
		sum.seconds += o.seconds
		sum.ticks += o.ticks
		sum.missing += o.missing
		sum.clockErrors = append(sum.clockErrors, o.clockErrors...)
		sum.levelBytes += o.levelBytes
	}
	return sum
}

// A keys input is as large as a usual game's.
type keys struct{ held [4]byte }

func (k keys) AppendBinary(b []byte) ([]byte, error) { return append(b, k.held[:]...), nil }

func (k *keys) UnmarshalBinary(data []byte) error {
	copy(k.held[:], data)
	return nil
}

// play has a dedicated host, which runs each tick on time, and so gives no input any grace.
func (m busyMatch) play(p pair) (o outcome, err error) {
	start := time.Now()
	hostEnd := &tap{Conn: p.host, take: func(e netclock.LinkEvent) { o.up.take(e.Data, time.Since(start), m.oneWay()) }}
	var inputBytes atomic.Int64
	hostEnd.takeInputs = func(size int) {
		if time.Since(start) >= warmUp {
			inputBytes.Add(int64(size))
		}
	}
	clientEnd := &tap{Conn: p.client, take: func(e netclock.LinkEvent) {
		switch {
		case e.Transfer:
		case e.Reliable:
			o.notes.take(e.Data, time.Since(start), m.oneWay())
		default:
			o.down.take(e.Data, time.Since(start), m.oneWay())
		}
	}}
	var crystal netsim.Clock
	crystal.SetDrift(50e-6)
	config := netclock.Config{TickRate: tickRate, Logger: slog.New(slog.DiscardHandler)}
	host, client, err := startClocks(pair{host: hostEnd, client: clientEnd}, config, crystal.Now)
	if err != nil {
		return o, err
	}
	defer host.Stop()
	defer client.Stop()
	inputs, err := startInputs(host, client)
	if err != nil {
		return o, err
	}

	// A send that fails counts as a lost message.
	id, down, up := p.client.ID(), m.source(downOnly, start), m.source(upOnly, start)
	host.OnTick(func(s netclock.Step) {
		if missing := inputs.From(id, s.Tick).Missing; host.Time() >= warmUp {
			o.ticks++
			o.missing += one(missing)
		}
		down.frame(func(message []byte) { _ = p.host.Send(id, message) })
		if m.notes && s.Tick%noteEvery == 0 {
			_ = p.host.SendReliable(id, stamped(make([]byte, noteSize), start))
		}
	})
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { _ = host.Run(ctx) }) // ends with ctx
	running.Go(func() { pollTaps(ctx, hostEnd, clientEnd) })
	if m.level {
		running.Go(func() { o.levelBytes, err = sendLevels(ctx, p.host.(netclock.Transferrer), id) })
	}
	clientFrames(p.seed, m.length, func(elapsed time.Duration) {
		client.Advance()
		up.frame(func(message []byte) { _ = p.client.Send(netclock.HostID, message) })
		if elapsed >= warmUp {
			o.clockErrors = append(o.clockErrors, 1e3*math.Abs((client.TimeIn(0)-elapsed).Seconds()))
		}
	})
	cancel()
	running.Wait()
	o.up.bytes += float64(inputBytes.Load()) // they take their share of the link, and bare quic-go has none
	o.seconds = (m.length - warmUp).Seconds()
	return o, err
}

// startInputs has the client send an input for each tick, and returns the host's end of them.
func startInputs(host, client *netclock.Clock) (*predict.Inputs[keys], error) {
	hostLoop, hostErr := predict.New(host, nil)
	loop, err := predict.New(client, nil)
	if err := errors.Join(hostErr, err); err != nil {
		return nil, err
	}
	inputs, hostErr := predict.NewInputs[keys](hostLoop, nil)
	_, err = predict.NewInputs(loop, func(bool) keys { return keys{[4]byte{byte(client.Tick())}} })
	return inputs, errors.Join(hostErr, err)
}

// sendLevels keeps a level in transfer from the end of the warm-up until ctx ends, and returns the bytes that arrived.
func sendLevels(ctx context.Context, host netclock.Transferrer, to netclock.PeerID) (bytes float64, err error) {
	time.Sleep(warmUp)
	level := make([]byte, levelSize)
	for ctx.Err() == nil {
		transfer, err := host.Transfer(to, level)
		if err != nil {
			return 0, err
		}
		select {
		case <-transfer.Done():
		case <-ctx.Done():
		}
		arrived, _ := transfer.Progress()
		bytes += float64(arrived)
	}
	return bytes, nil
}
