package inputsync

import (
	"hash/crc32"
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/plan"
)

const (
	// Checks are kept for checkLife, and at least leastChecks of them.
	checkLife, leastChecks = 3 * time.Second, 3
	// A client may be healed healBurst times in a row, and then once in healGap.
	healBurst, healGap = 3, 5 * time.Second
)

// checkGap returns the time between two checksums. It grows with the state, since each costs an encoding.
func checkGap(stateSize int) time.Duration {
	return min(250*time.Millisecond*time.Duration(1+stateSize>>16), 5*time.Second)
}

// A check is a tick at which the peers compare their worlds.
type check struct {
	checksum
	data []byte // a host's state, or a client's world
	ran  match.Tally
}

func newCheck[W any](p plan.Plan[W], tick netclock.Tick, world *W) (check, error) {
	data, err := p.AppendComparable(nil, world)
	return check{checksum: checksum{tick, crc32.ChecksumIEEE(data)}, data: data}, err
}

type checks []check

func (all *checks) add(c check, rate netclock.Rate) {
	*all = append(*all, c)
	for len(*all) > leastChecks && c.tick-(*all)[0].tick > rate.Ticks(checkLife) {
		*all = slices.Delete(*all, 0, 1)
	}
}

func (all checks) at(tick netclock.Tick) (c check, found bool) {
	i := slices.IndexFunc(all, func(c check) bool { return c.tick == tick })
	if i < 0 {
		return c, false
	}
	return all[i], true
}

// A Need is a client that is to be sent a checkpoint.
type Need struct {
	peer   netclock.PeerID
	number uint64
	healed check // of the tick at which its world differs; zero if it has no state to go on from
}

// Needs returns each client that has no state to go on from, or whose world differs from the host's.
func (h *Host[W, I]) Needs(r *Relay[I], now time.Time) (needs []Need) {
	for _, l := range r.listeners {
		ours, found := h.checks.at(l.report.checksum.tick)
		differs := found && ours.checksum != l.report.checksum && l.hasState && l.report.offer == l.lastOffer
		isLeftBehind := l.hasState && !r.log.Continues(l.acked) && now.Sub(l.heardAt) < mostSilence
		switch {
		case l.isPresumed:
		case l.needsState || isLeftBehind:
			l.lastOffer++
			l.needsState, l.hasState, l.oldestValidOffer = false, false, l.lastOffer
			l.acked, l.sentReliably, l.toldKnown, l.toldTurn, l.heardAt, l.toldEarlyAt = h.match.Sim.Tick, 0, 0, 0, now, now
			needs = append(needs, Need{peer: l.peer, number: l.lastOffer})
		case differs && l.heals.AllowN(now, 1):
			l.lastOffer++
			needs = append(needs, Need{l.peer, l.lastOffer, ours})
		}
	}
	return needs
}
