package main

import (
	"context"
	"encoding/binary"
	"errors"
	"log/slog"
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

// A pace is how often a host ticks and sends.
type pace struct {
	tickRate      int
	snapshotEvery netclock.Tick
}

var usualPace = pace{tickRate, snapshotEvery}

// A spell is a stretch of a match. The zero spell is empty.
type spell struct{ start, end time.Duration }

func (s spell) contains(t time.Duration) bool { return s.start <= t && t < s.end }

// A script says how a match is played.
type script struct {
	pace
	options predict.Options
	length  time.Duration

	rest                     spell // the host sends no snapshots
	frozenHost, frozenClient spell // that end does not call Advance
}

// A timing is the client's lead and delay in one frame.
type timing struct{ at, lead, delay time.Duration }

// A match holds sums over the ticks and frames after the warm-up. Their times are in seconds.
type match struct {
	ticks, late                  float64
	frames, lead, delay, starved float64
	ages                         []float64 // of the newest snapshot, in each frame

	// These cover the warm-up too, and are not pooled.
	timings  []timing
	lastJump time.Duration // of the host's ticks or of the client's timelines
}

func pooled(matches []match) (sum match) {
	for _, m := range matches {
		sum.ticks += m.ticks
		sum.late += m.late
		sum.frames += m.frames
		sum.lead += m.lead
		sum.delay += m.delay
		sum.starved += m.starved
		sum.ages = append(sum.ages, m.ages...)
	}
	return sum
}

func (m match) score() leadScore { return leadScore{100 * m.late / m.ticks, 1e3 * m.lead / m.frames} }

func (m match) starvedPercent() float64 { return 100 * m.starved / m.frames }

// clientFrames calls each at 60 Hz by a crystal that is 50 ppm fast, so the phase against the ticks wanders.
func clientFrames(seed uint64, length time.Duration, each func(elapsed time.Duration)) {
	start := time.Now()
	for due := frameLength*time.Duration(seed*618%1000)/1000 + 1234; due < length; due += frameLength - frameLength/20_000 {
		time.Sleep(time.Until(start.Add(due)))
		each(due)
	}
}

// playMatch has a dedicated host, which runs each tick on time, and so gives no input any grace.
func playMatch(plan script) func(pair) (match, error) {
	return func(p pair) (m match, err error) {
		var crystal netsim.Clock
		crystal.SetDrift(50e-6)
		host, client, err := startClocks(p, netclock.Config{TickRate: plan.tickRate, Logger: slog.New(slog.DiscardHandler)}, crystal.Now)
		if err != nil {
			return m, err
		}
		defer host.Stop()
		defer client.Stop()
		hostLoop, hostErr := predict.New(host, &plan.options)
		loop, err := predict.New(client, &plan.options)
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
		start := time.Now()
		var hostJump, clientJump time.Duration
		host.OnJump(func(netclock.Jump) { hostJump = time.Since(start) })
		loop.OnRestart(func() { clientJump = time.Since(start) })
		host.OnTick(func(s netclock.Step) {
			if missing := inputs.From(p.client.ID(), s.Tick).Missing; host.Time() >= warmUp {
				m.ticks, m.late = m.ticks+1, m.late+one(missing)
			}
			if s.Tick%plan.snapshotEvery == 0 && !plan.rest.contains(time.Since(start)) {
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
		hosting.Go(func() { runHost(ctx, host, plan.frozenHost) })
		clientFrames(p.seed, plan.length, func(elapsed time.Duration) {
			if plan.frozenClient.contains(elapsed) {
				return
			}
			client.Advance()
			now := loop.Timing()
			m.timings = append(m.timings, timing{elapsed, now.Lead, now.Delay})
			if elapsed >= warmUp {
				ahead, behind := loop.Times()
				_, _, _, ok := snapshots.Between(now.Interpolated)
				m.frames, m.starved = m.frames+1, m.starved+one(!ok)
				read := ahead + client.Rate().TickLength() // an input is read as its tick begins
				m.lead += (read - elapsed).Seconds()
				m.delay += (elapsed - behind).Seconds()
				m.ages = append(m.ages, (elapsed - client.Rate().Duration(newest)).Seconds())
			}
		})
		cancel()
		hosting.Wait()
		m.lastJump = max(hostJump, clientJump)
		return m, nil
	}
}

// runHost runs the host's loop until ctx ends, except while it is frozen. Its link goes on answering pings.
func runHost(ctx context.Context, host *netclock.Clock, frozen spell) {
	if frozen != (spell{}) {
		thaw := time.Now().Add(frozen.end)
		untilFrozen, cancel := context.WithTimeout(ctx, frozen.start)
		defer cancel()
		_ = host.Run(untilFrozen) // ends with its context
		time.Sleep(time.Until(thaw))
	}
	_ = host.Run(ctx) // ends with ctx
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
	clientFrames(p.seed, runLength, func(elapsed time.Duration) {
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
