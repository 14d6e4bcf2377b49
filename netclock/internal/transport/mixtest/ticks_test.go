package mixtest_test

import (
	"math"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

// ticksFollowOn checks that only a jump skips or repeats a tick, and that no tick runs before its time.
func ticksFollowOn(p *peer) {
	var last, next netclock.Tick
	var rate netclock.Rate // of the last tick
	p.OnMatchStarted(func(start netclock.MatchStart) {
		next = start.Tick
		rate = 0
	})
	p.OnJump(func(j netclock.Jump) {
		p.notef("  %+v", j)
		// Before a match's first tick, From may be 0 or the last tick of the match before.
		if j.From != p.Tick() && (p.Tick() != 0 || j.From != last) {
			p.failf("%+v after tick %d", j, last)
		}
		if p.Config().NeverSkip && p.Rate() == rate {
			p.failf("%+v with NeverSkip", j)
		}
		next = j.To
		rate = 0
	})
	p.OnBeforeTick(func(s netclock.Step) {
		if s.Tick-netclock.Tick(s.Batch)+1 != next || s.Tick != p.Tick() || s.Batch > p.Config().MaxBatch {
			p.failf("%+v with Tick() at %d, want tick %d", s, p.Tick(), next)
		}
		last, next = s.Tick, s.Tick+1
		rate = p.Rate()
	})
	p.on.frame = append(p.on.frame, func() {
		if p.InMatch() && p.Tick() == next-1 && p.Tick() > p.Rate().Ticks(p.Time()) {
			p.failf("tick %d has run, but at %v only %d is due", p.Tick(), p.Time(), p.Rate().Ticks(p.Time()))
		}
	})
}

func localTickRises(p *peer) {
	var local netclock.Tick // 0 before the first tick
	p.on.stop = append(p.on.stop, func() { local = 0 })
	p.OnBeforeTick(func(s netclock.Step) {
		if local != 0 && p.LocalTick() != local+netclock.Tick(s.Batch) {
			p.failf("LocalTick went from %d to %d in %+v", local, p.LocalTick(), s)
		}
		local = p.LocalTick()
	})
}

func firstTimeIsRight(p *peer) {
	var newest time.Duration // not a tick, because a handover can change the rate
	p.OnMatchStarted(func(netclock.MatchStart) { newest = 0 })
	p.OnBeforeTick(func(s netclock.Step) {
		if s.FirstTime != (s.Tick > p.Rate().Ticks(newest)) {
			p.failf("%+v, and the newest tick was %d", s, p.Rate().Ticks(newest))
		}
		newest = max(newest, p.Rate().Duration(s.Tick))
	})
}

// timeGoesForward checks that within a match only a jump takes Time back.
func timeGoesForward(p *peer) {
	var floor time.Duration
	pausedAlone := time.Duration(math.MaxInt64)
	p.OnMatchStarted(func(netclock.MatchStart) { floor = 0 })
	p.OnJump(func(netclock.Jump) { floor = 0 })
	// A host with no clients that pauses while it owes ticks returns to the paused tick.
	p.on.pause = append(p.on.pause, func(last netclock.Tick) {
		if !p.hasSyncedClient() {
			pausedAlone = p.Rate().Duration(last)
			floor = min(floor, pausedAlone)
		}
	})
	p.on.frame = append(p.on.frame, func() {
		if p.InMatch() && p.Time() < floor {
			p.failf("Time went back from %v to %v", floor, p.Time())
		}
		floor = min(p.Time(), pausedAlone)
		pausedAlone = math.MaxInt64
	})
}

func (p *peer) hasSyncedClient() bool {
	for id := range p.players {
		synced, _ := p.Host().ClientSynced(id)
		if synced {
			return true
		}
	}
	return false
}

// pauseHolds checks that a host runs no tick past the one that Pause or TickOnce returned.
func pauseHolds(p *peer) {
	var match netclock.MatchID // 0 unless it is paused
	var limit netclock.Tick
	p.on.pause = append(p.on.pause, func(last netclock.Tick) { match, limit = p.Match(), last })
	p.on.resume = append(p.on.resume, func() { match = 0 })
	p.OnAfterTick(func(s netclock.Step) {
		if match != 0 && match == p.Match() && match == p.lastRead.Match && s.Tick > limit {
			p.failf("tick %d ran in a pause after tick %d", s.Tick, limit)
		}
	})
}
