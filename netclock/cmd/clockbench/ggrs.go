package main

import (
	"math"
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock/cmd/bench"
)

// A model of GGRS's rule for keeping peers in balance. docs/modes.md describes it; it is not GGRS's code.

const (
	reportGap        = 200 * time.Millisecond
	advantageFrames  = 30
	leastSkip        = 3
	framesBetweenTwo = 60 // skips
)

// A modelPeer runs one tick in each of its own frames.
type modelPeer struct {
	frameTime, due time.Duration
	frames         int
	tick           int // the last that it has run
	toSkip, skipAt int
	read           func() pad
	inputs         []pad // by tick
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

func playModel(r *bench.Run, m rollbackMatch) rollbackScore {
	peers := make([]*modelPeer, m.players)
	for i := range peers {
		p := &modelPeer{frameTime: frameLength, due: time.Duration(i) * frameLength / time.Duration(m.players), read: m.input(i)}
		if i == 1 {
			p.frameTime = slowScreen - slowScreen*50/1e6
		}
		p.inputs, peers[i] = make([]pad, m.delay+1), p
		for j, other := range peers[:i] {
			taken := transits(r, trial{m.link, m.seed<<16 + uint64(i*m.players+j)}, rollbackWarmUp+m.length)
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
			return poolCounts(counts)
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
	if packet.arrives < lost {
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
