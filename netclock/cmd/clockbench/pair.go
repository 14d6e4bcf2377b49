package main

import (
	"encoding/binary"
	"io"
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/cmd/bench"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/netsim/quicsim"
	"github.com/ebitempo/ebitempo/netclock/netsim/tcpsim"
	"github.com/ebitempo/ebitempo/netclock/pipelink"
	"github.com/ebitempo/ebitempo/netclock/predict"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

const (
	tickRate          = 60
	frameLength       = time.Second / 60
	warmUp, runLength = 20 * time.Second, 180 * time.Second
	// joinTime is enough for a handshake and a hello, with no loss.
	joinTime = 10 * time.Second
	// lost stands for the transit of a packet that never arrives.
	lost = 24 * time.Hour
)

// A pair is the two ends of a link that is up.
type pair struct {
	host, client netclock.Conn
	path         *netsim.Path
	seed         uint64
	rest         []io.Closer
}

// A transport connects a pair in virtual time.
type transport func(trial) pair

func inMemory(t trial) pair {
	host, path := netsim.NewHost(), netsim.NewPath(netsim.Profile{}, t.seed)
	host.Timeout = time.Hour
	defer time.Sleep(time.Second)
	return pair{host: host, client: host.Connect(path), path: path}
}

func overQUIC(t trial) pair {
	options, path := &quiclink.Options{Timeout: time.Hour}, t.calmPath()
	host := bench.Get(quicsim.NewHost(options))
	defer time.Sleep(joinTime)
	return pair{host: host, client: bench.Get(host.Connect(path, options)), path: path}
}

func overTCP(t trial) pair {
	options, path := &pipelink.Options{Timeout: time.Hour}, t.calmPath()
	host := bench.Get(tcpsim.NewHost(options))
	defer time.Sleep(joinTime)
	return pair{host: host, client: bench.Get(host.Connect(path, options)), path: path}
}

// onPair has the trial's link begin only once the pair is connected.
func onPair[R any](r *bench.Run, connect transport, t trial, run func(pair) R) R {
	return bench.InVirtualTime(r.T, func() R {
		p := connect(t)
		defer closeAll(append([]io.Closer{p.client, p.host}, p.rest...)...)
		p.seed = t.seed
		p.path.Set(t.link)
		return run(p)
	})
}

// onPairs runs one for each seed.
func onPairs[R any](r *bench.Run, connect transport, link netsim.Profile, run func(pair) R) []R {
	return bench.OnAllCores(trials(link, r.Seed, r.Seeds), func(t trial) R { return onPair(r, connect, t, run) })
}

// closeAll ignores errors: the measurement is over.
func closeAll(closers ...io.Closer) {
	for _, closer := range closers {
		_ = closer.Close()
	}
}

// startClocks starts one on each end. The timeout only matters to a link that goes silent.
func (p pair) startClocks(rate int, clientNow func() time.Time) (host, client *netclock.Clock) {
	config := bench.Quiet(rate)
	config.Timeout = time.Hour
	host = bench.Get(netclock.New(config))
	config.Now = clientNow
	client = bench.Get(netclock.New(config))
	bench.Must(host.Start(p.host), client.Start(p.client))
	return host, client
}

// A keys input is as large as a usual game's.
type keys struct{ held [4]byte }

func (k keys) AppendBinary(b []byte) ([]byte, error) { return append(b, k.held[:]...), nil }

func (k *keys) UnmarshalBinary(data []byte) error {
	copy(k.held[:], data)
	return nil
}

// A prediction is a client that sends an input for each tick, by a crystal that is 50 ppm fast, and a dedicated host.
// That runs each tick on time, and so gives no input any grace.
type prediction struct {
	host, client *netclock.Clock
	loop         *predict.Loop
	late         *bench.Series // the host's inputs after the warm-up, in percent
}

func (p pair) startPrediction(rate int, options *predict.Options) prediction {
	var crystal netsim.Clock
	crystal.SetDrift(50e-6)
	host, client := p.startClocks(rate, crystal.Now)
	inputs := bench.Get(predict.NewInputs[keys](bench.Get(predict.New(host, options)), nil))
	started := prediction{host, client, bench.Get(predict.New(client, options)), new(bench.Series)}
	bench.Get(predict.NewInputs(started.loop, func(bool) keys { return keys{[4]byte{byte(client.Tick())}} }))
	host.OnTick(func(s netclock.Step) {
		if isMissing := inputs.From(p.client.ID(), s.Tick).Missing; host.Time() >= warmUp {
			started.late.Add(bench.Percent(isMissing))
		}
	})
	return started
}

// frames calls each at 60 Hz. The odd phase keeps them off the instants of pings and deliveries, which makes a run repeatable.
func frames(length time.Duration, each func(elapsed time.Duration)) {
	framesFrom(1234567, frameLength, length, each)
}

// clientFrames go by a crystal that is 50 ppm fast, so their phase against the ticks wanders.
func clientFrames(seed uint64, length time.Duration, each func(elapsed time.Duration)) {
	framesFrom(frameLength*time.Duration(seed*618%1000)/1000+1234, frameLength-frameLength/20_000, length, each)
}

func framesFrom(first, gap, length time.Duration, each func(elapsed time.Duration)) {
	for start, due := time.Now(), first; due < length; due += gap {
		time.Sleep(time.Until(start.Add(due)))
		each(due)
	}
}

// transits returns what a link does to one bare datagram in each frame, up and down.
func transits(r *bench.Run, t trial, length time.Duration) [2][]time.Duration {
	return onPair(r, inMemory, t, func(p pair) (taken [2][]time.Duration) {
		ends, start, count := [2]netclock.Conn{p.client, p.host}, time.Now(), uint32(length/frameLength)+1
		for way := range ends {
			taken[way] = slices.Repeat([]time.Duration{lost}, int(count))
			bench.Get(ends[1-way].Attach(func(_ netclock.PeerID, _ netclock.Channel, data []byte) {
				i := binary.BigEndian.Uint32(data)
				taken[way][i] = min(taken[way][i], time.Since(start)-time.Duration(i)*frameLength)
			}))
		}
		for i := range count {
			for way, from := range ends {
				_ = from.SendDatagram(ends[1-way].ID(), netclock.PredictChannel, binary.BigEndian.AppendUint32(nil, i)) // a refusal is a loss
			}
			time.Sleep(frameLength)
		}
		time.Sleep(time.Minute)
		return taken
	})
}
