package main

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

const (
	tickRate      = 60
	snapshotEvery = 3 // ticks
	redundancy    = 4
	// never is the lead, in seconds, that an input needs if all its copies are lost.
	never = 1e6
)

// A blank input is enough: only its timing counts.
type blank struct{}

func (blank) AppendBinary(b []byte) ([]byte, error) { return b, nil }
func (*blank) UnmarshalBinary([]byte) error         { return nil }

// A match holds sums over the ticks and frames after the warm-up. Times are in seconds.
type match struct {
	ticks, late                  float64
	frames, lead, delay, starved float64
	ages                         []float64 // of the newest snapshot, in each frame
}

func pooled(matches []match) (sum match) {
	for _, m := range matches {
		sum = match{
			sum.ticks + m.ticks, sum.late + m.late,
			sum.frames + m.frames, sum.lead + m.lead, sum.delay + m.delay, sum.starved + m.starved, append(sum.ages, m.ages...),
		}
	}
	return sum
}

func (m match) score() leadScore { return leadScore{100 * m.late / m.ticks, 1e3 * m.lead / m.frames} }

// clientFrames calls each at 60 Hz by a crystal that is 50 ppm fast, so the phase against the ticks wanders.
func clientFrames(seed uint64, each func(elapsed time.Duration)) {
	start := time.Now()
	for due := frameLength*time.Duration(seed*618%1000)/1000 + 1234; due < runLength; due += frameLength - frameLength/20_000 {
		time.Sleep(time.Until(start.Add(due)))
		each(due)
	}
}

// playMatch has a dedicated host, which runs each tick on time, and so gives no input any grace.
func playMatch(options predict.Options) func(pair) (match, error) {
	return func(p pair) (m match, err error) {
		var crystal netsim.Clock
		crystal.SetDrift(50e-6)
		host, client, err := startClocks(p, netclock.Config{TickRate: tickRate}, crystal.Now)
		if err != nil {
			return m, err
		}
		defer host.Stop()
		defer client.Stop()
		hostLoop, hostErr := predict.New(host, &options)
		loop, err := predict.New(client, &options)
		err = errors.Join(hostErr, err)
		if err != nil {
			return m, err
		}
		inputs, hostErr := predict.NewInputs[blank](hostLoop, nil)
		_, err = predict.NewInputs(loop, func(bool) blank { return blank{} })
		err = errors.Join(hostErr, err)
		if err != nil {
			return m, err
		}
		host.OnTick(func(s netclock.Step) {
			if missing := inputs.From(p.client.ID(), s.Tick).Missing; host.Time() >= warmUp {
				m.ticks, m.late = m.ticks+1, m.late+one(missing)
			}
			if s.Tick%snapshotEvery == 0 {
				_ = p.host.Send(netclock.Everyone, binary.AppendVarint(nil, int64(s.Tick))) // a failure counts as a lost packet
			}
		})
		snapshots, newest := predict.NewSnapshots[blank](loop), netclock.Tick(0)
		client.OnMessage(func(message netclock.Message) {
			tick, _ := binary.Varint(message.Data)
			snapshots.Add(netclock.Tick(tick), blank{})
			newest = max(newest, netclock.Tick(tick))
		})

		ctx, cancel := context.WithCancel(context.Background())
		var hosting sync.WaitGroup
		hosting.Go(func() { _ = host.Run(ctx) }) // ends with ctx
		clientFrames(p.seed, func(elapsed time.Duration) {
			client.Advance()
			if elapsed >= warmUp {
				ahead, behind := loop.Times()
				_, _, _, ok := snapshots.Between(loop.Timing().Interpolated)
				m.frames, m.starved = m.frames+1, m.starved+one(!ok)
				m.lead, m.delay = m.lead+(ahead-elapsed).Seconds(), m.delay+(elapsed-behind).Seconds()
				m.ages = append(m.ages, (elapsed - client.Rate().Duration(newest)).Seconds())
			}
		})
		cancel()
		hosting.Wait()
		return m, nil
	}
}

func one(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// probeLeads returns the least fixed lead at which each input would have been in time, with a perfect clock.
// It sends one bare datagram a frame, and uses nothing of package predict.
func probeLeads(p pair) ([]float64, error) {
	var mu sync.Mutex
	var sent, arrived []float64
	start := time.Now()
	detach, err := p.host.Attach(func(_ netclock.PeerID, _ netclock.Channel, data []byte) {
		mu.Lock()
		defer mu.Unlock()
		frame, _ := binary.Uvarint(data)
		arrived[frame] = min(arrived[frame], time.Since(start).Seconds())
	})
	if err != nil {
		return nil, err
	}
	defer detach()
	clientFrames(p.seed, func(elapsed time.Duration) {
		mu.Lock()
		defer mu.Unlock()
		sent, arrived = append(sent, elapsed.Seconds()), append(arrived, 2*never)
		_ = p.client.SendDatagram(netclock.HostID, netclock.PredictChannel, binary.AppendUvarint(nil, uint64(len(sent)-1))) // a failure counts as a lost packet
	})
	time.Sleep(time.Minute)
	mu.Lock()
	defer mu.Unlock()
	// An input that falls due between two frames goes with the second and the next three.
	// Over all leads and phases, it falls anywhere between them.
	var needs []float64
	for frame := 1; frame+redundancy <= len(sent); frame++ {
		first := slices.Min(arrived[frame : frame+redundancy])
		for eighth := 0.5; eighth < 8 && sent[frame] >= warmUp.Seconds(); eighth++ {
			needs = append(needs, first-sent[frame]+eighth/8*frameLength.Seconds())
		}
	}
	return needs, nil
}
