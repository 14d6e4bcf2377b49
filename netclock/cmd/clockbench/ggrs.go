package main

import (
	"encoding/binary"
	"math"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

// A model of GGRS's rule for keeping peers in balance. docs/modes.md describes it; it is not GGRS's code.

const (
	reportGap        = 200 * time.Millisecond
	advantageFrames  = 30
	leastSkip        = 3
	framesBetweenTwo = 60 // skips
	// lostTransit stands for a packet that never arrives.
	lostTransit = 24 * time.Hour
)

// transits returns what a link does to one packet each frame, up and down.
func transits(t *testing.T, link netsim.Profile, seed uint64, count int) (taken [2][]time.Duration, err error) {
	synctest.Test(t, func(*testing.T) {
		taken, err = onPair(trial{link, seed}, inMemory, func(p pair) (taken [2][]time.Duration, err error) {
			ends, start := [2]netclock.Conn{p.client, p.host}, time.Now()
			for way := range ends {
				taken[way] = slices.Repeat([]time.Duration{lostTransit}, count)
				_, err = ends[1-way].Attach(func(_ netclock.PeerID, _ netclock.Channel, data []byte) {
					i := binary.BigEndian.Uint32(data)
					taken[way][i] = time.Since(start) - time.Duration(i)*frameLength
				})
				if err != nil {
					return taken, err
				}
			}
			for i := range uint32(count) {
				for way, from := range ends {
					_ = from.SendDatagram(ends[1-way].ID(), netclock.PredictChannel, binary.BigEndian.AppendUint32(nil, i)) // a refusal is a loss
				}
				time.Sleep(frameLength)
			}
			time.Sleep(time.Minute)
			return taken, nil
		})
	})
	return taken, err
}

// A modelPeer runs one tick in each of its own frames.
type modelPeer struct {
	frameTime, due time.Duration
	frames         int
	tick           int // the last that it has run
	toSkip, skipAt int
	read           func() stick
	inputs         []stick // by tick
	remotes        []*remote
}

// A remote is another peer, as one knows it.
type remote struct {
	peer     *modelPeer
	back     *remote // the other's view of this one
	transits []time.Duration
	inFlight []modelPacket // towards the one who knows it

	newest       int // of its inputs
	reported     int // its advantage
	reportedAt   time.Duration
	ours, theirs [advantageFrames]int
}

type modelPacket struct {
	arrives   time.Duration
	newest    int
	advantage int
	isReport  bool
}

func playModel(t *testing.T, m rollbackMatch) (score rollbackScore, err error) {
	peers := make([]*modelPeer, m.players)
	for i := range peers {
		p := &modelPeer{frameTime: frameLength, due: time.Duration(i) * frameLength / time.Duration(m.players), read: m.input(i)}
		if i == 1 {
			p.frameTime = slowScreen - slowScreen*50/1e6
		}
		p.inputs, peers[i] = make([]stick, m.delay+1), p
		for j, other := range peers[:i] {
			taken, err := transits(t, m.link, m.seed<<16+uint64(i*m.players+j), int((rollbackWarmUp+m.length)/frameLength)+1)
			if err != nil {
				return score, err
			}
			here, there := &remote{peer: other, transits: taken[0]}, &remote{peer: p, transits: taken[1]}
			here.back, there.back = there, here
			p.remotes, other.remotes = append(p.remotes, here), append(other.remotes, there)
		}
	}
	counts := make([]rollbackCounts, m.players)
	for {
		i := slices.Index(peers, slices.MinFunc(peers, func(a, b *modelPeer) int { return int(a.due - b.due) }))
		switch p := peers[i]; {
		case p.due >= rollbackWarmUp+m.length:
			return poolCounts(counts), nil
		case p.due < rollbackWarmUp:
			p.frame(m, new(rollbackCounts))
		default:
			p.frame(m, &counts[i])
		}
	}
}

func (p *modelPeer) frame(m rollbackMatch, counts *rollbackCounts) {
	halfTrip := int(math.Round(float64(m.link.Up.Delay+m.link.Up.Jitter) / float64(frameLength)))
	firstWrong, oldest, lead := p.tick+1, math.MaxInt, 0
	for _, r := range p.remotes {
		firstWrong = min(firstWrong, r.receive(p.due))
		oldest = min(oldest, r.newest)
		r.ours[p.frames%advantageFrames] = p.tick - (r.newest + halfTrip)
		r.theirs[p.frames%advantageFrames] = r.reported
		lead = max(lead, (sum(r.ours[:])-sum(r.theirs[:]))/(2*advantageFrames))
	}
	counts.frames++
	counts.replayed += p.tick + 1 - firstWrong
	if lead >= leastSkip && p.frames >= p.skipAt {
		p.toSkip, p.skipAt = lead, p.frames+framesBetweenTwo
	}
	switch {
	case p.toSkip > 0:
		p.toSkip--
		counts.skipped++
	case p.tick-oldest >= predictionLimit:
		counts.held++
	default:
		p.tick++
		p.inputs = append(p.inputs, p.read())
		if last := len(p.inputs) - 1; p.inputs[last] != p.inputs[last-1] {
			counts.changes++
		}
	}
	for _, r := range p.remotes {
		r.send(p)
	}
	p.frames++
	p.due += p.frameTime
}

// send has the packet repeat every input that may not have arrived.
func (r *remote) send(from *modelPeer) {
	packet := modelPacket{
		arrives: from.due + r.transits[from.frames], newest: len(from.inputs) - 1,
		advantage: r.ours[from.frames%advantageFrames], isReport: from.due-r.reportedAt >= reportGap,
	}
	if packet.isReport {
		r.reportedAt = from.due
	}
	if packet.arrives < lostTransit {
		r.back.inFlight = append(r.back.inFlight, packet)
	}
}

// receive returns the first tick whose input was guessed wrong.
func (r *remote) receive(now time.Duration) (firstWrong int) {
	known := r.newest
	r.inFlight = slices.DeleteFunc(r.inFlight, func(packet modelPacket) bool {
		if packet.arrives > now {
			return false
		}
		r.newest = max(r.newest, packet.newest)
		if packet.isReport {
			r.reported = packet.advantage
		}
		return true
	})
	for tick := known + 1; tick <= r.newest; tick++ {
		if r.peer.inputs[tick] != r.peer.inputs[known] {
			return tick
		}
	}
	return math.MaxInt
}

func sum(values []int) (total int) {
	for _, v := range values {
		total += v
	}
	return total
}
