package mixtest_test

import (
	"errors"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

const maxPeers = 4

// An action is something that a peer does, or that happens to it.
type action struct {
	name string
	can  func(*peer) bool
	do   func(*peer)
}

var actions = []action{
	{"join", hasRoom, join},
	{"leave", isClient, (*peer).leave},
	{"Stop and Start", isRunningClient, stopAndStart},
	{"short cut", isClient, func(p *peer) { p.cut(p.span(0, time.Second)) }},
	{"long cut", isClient, func(p *peer) { p.cut(p.span(2*time.Second, 13*time.Second)) }},
	{"change of profile", isClient, changeProfile},
	{"stall of a client", isClient, stall},
	{"stall of the host", isHost, stall},
	{"sleep", isAnyone, sleep},
	{"step of the clock", isAnyone, func(p *peer) { p.crystal.Shift(p.span(0, 3*time.Second)) }},

	{"Pause", hostsMatch, pause},
	{"TickOnce", hostsPause, tickOnce},
	{"Resume", hostsPause, resume},
	{"SetScale", hostsMatch, setScale},
	{"fade", hostsMatch, fade},
	{"a control in every frame", isHost, repeatControl},
	{"StartMatch", isHost, startMatch},
	{"StartMatch from an earlier tick", hostsMatch, startEarlier},
	{"EndMatch", hostsMatch, endMatch},

	{"SetInputDelay on a client", isClient, setInputDelay},
	{"SetInputDelay on the host", isHost, setInputDelay},
	{"change of tapping", isAnyone, changeTapping},
}

// handovers are the actions that only even seeds take, because they cut every long outage short.
var handovers = []action{
	{"handover", canSucceed, takeOver},
	{"handover in a pause", func(p *peer) bool { return canSucceed(p) && p.Paused() }, takeOver},
	{"handover to another rate", func(p *peer) bool { return canSucceed(p) && p.Rate() != p.world.host.Rate() }, takeOver},
	{"handover from a step", func(p *peer) bool { return canSucceed(p) && p.loop.Timing().InStep }, takeOver},
}

func isAnyone(*peer) bool          { return true }
func hasRoom(p *peer) bool         { return len(p.world.peers) < maxPeers }
func isHost(p *peer) bool          { return p == p.world.host }
func isClient(p *peer) bool        { return !isHost(p) }
func isRunningClient(p *peer) bool { return isClient(p) && p.Link() != nil }
func hostsMatch(p *peer) bool      { return isHost(p) && p.InMatch() }
func hostsLobby(p *peer) bool      { return isHost(p) && !p.InMatch() }
func hostsPause(p *peer) bool      { return isHost(p) && p.Paused() }
func canSucceed(p *peer) bool      { return isClient(p) && p.hasSynced }

// span returns a random duration, and logs it.
func (p *peer) span(least, most time.Duration) time.Duration {
	d := least + p.world.upTo(most-least)
	p.notef("  for %v", d.Round(time.Millisecond))
	return d
}

// later has this peer do something within a second, between frames or in a handler.
func (p *peer) later(name string, do func(*peer)) {
	isThis := func(other *peer) bool { return other == p }
	p.world.order(action{name, isThis, do}, p.world.upTo(time.Second))
}

func join(p *peer) {
	client := p.world.newPeer()
	client.connect()
	client.start()
}

func stopAndStart(p *peer) {
	p.stop()
	if p.world.oneIn(2) {
		p.start()
	} else {
		p.later("Start", startIfStopped)
	}
}

func startIfStopped(p *peer) {
	if p.Link() == nil {
		p.start()
	}
}

func changeProfile(p *peer) {
	profile := pick(p.world, netsim.Profiles()...)
	p.notef("  to %s", profile.Name)
	p.path.Set(profile)
}

func stall(p *peer) { p.freeze(p.span(0, pick(p.world, time.Second, 3*time.Second))) }

// sleep stops a machine's clock, its frames and its network.
func sleep(p *peer) {
	d := p.span(0, 4*time.Second)
	p.crystal.Suspend(d)
	p.freeze(d)
	p.wakes = time.Now().Add(d)
	for _, other := range p.world.peers {
		if isClient(other) && (other == p || isHost(p)) {
			other.cut(d)
		}
	}
}

// accepted reports whether a control took effect. It fails on any error but the two that the docs allow.
func (p *peer) accepted(err error) bool {
	if errors.Is(err, netclock.ErrNoMatch) || errors.Is(err, netclock.ErrTooManyChanges) {
		return false
	}
	p.must(err)
	return true
}

func pause(p *peer)    { p.pauseBy(p.Host().Pause) }
func tickOnce(p *peer) { p.pauseBy(p.Host().TickOnce) }
func endMatch(p *peer) { p.must(p.Host().EndMatch()) }

func (p *peer) pauseBy(control func() (netclock.Tick, error)) {
	last, err := control()
	if p.accepted(err) {
		for _, hook := range p.on.pause {
			hook(last)
		}
	}
}

func resume(p *peer) {
	if p.accepted(p.Host().Resume()) {
		callAll(p.on.resume)
	}
}

func setScale(p *peer) {
	scale := pick(p.world, 0.01, 0.25, 0.5, 1, 1, 2, 4, 10)
	p.notef("  to %v", scale)
	p.accepted(p.Host().SetScale(scale))
}

func startMatch(p *peer) { p.must(p.Host().StartMatch(pick[netclock.Tick](p.world, 0, 0, 900))) }

func startEarlier(p *peer) {
	back := p.Rate().Ticks(p.span(0, 1500*time.Millisecond))
	p.must(p.Host().StartMatch(max(p.Tick()-back, 0)))
}

func setInputDelay(p *peer) {
	ticks := pick(p.world, 0, 1, 2, 4, 10, 30)
	p.notef("  to %d", ticks)
	p.must(p.loop.SetInputDelay(ticks))
}

func changeTapping(p *peer) {
	p.tapEvery = pick[int32](p.world, 1, 2, 20)
	p.notef("  to one input in %d", p.tapEvery)
}

// repeat uses a control in every frame or every tick for d, in place of any that is being repeated.
func (p *peer) repeat(d time.Duration, control func()) {
	p.repeated = control
	p.repeatAt = pick(p.world, betweenFrames, "OnAdvance", "OnTick")
	p.repeatUntil = time.Now().Add(d)
}

func fade(p *peer) {
	began, d := time.Now(), p.span(time.Second/2, 3*time.Second)
	from, to := pick(p.world, 0.1, 1, 3), pick(p.world, 0.05, 0.5, 2)
	p.repeat(d, func() {
		err := p.Host().SetScale(from + (to-from)*float64(time.Since(began))/float64(d))
		if err != nil && !errors.Is(err, netclock.ErrNoMatch) {
			p.failf("SetScale in a fade: %v", err)
		}
	})
}

func repeatControl(p *peer) {
	pauseOrResume := func(p *peer) { pick(p.world, pause, resume)(p) }
	control := pick(p.world,
		action{name: "Pause", do: pause}, action{name: "Resume", do: resume}, action{name: "TickOnce", do: tickOnce},
		action{name: "Pause or Resume", do: pauseOrResume},
		action{name: "EndMatch", do: endMatch}, action{name: "StartMatch", do: startMatch})
	p.notef("  %s", control.name)
	p.repeat(p.span(0, pick(p.world, 2*time.Second, 2*time.Second, 15*time.Second)), func() { control.do(p) })
}

// takeOver makes a client the host. The old host leaves, and each other client follows in its own time.
func takeOver(p *peer) {
	w := p.world
	w.host.leave()
	w.host = p
	w.order(action{"join", hasRoom, join}, time.Second) // keeps the numbers up
	p.listen()
	p.handOver()
	for _, other := range w.peers {
		if other != p {
			other.later("follow the successor", follow)
		}
	}
}

// follow moves a client to the present host, unless that has admitted it already.
func follow(p *peer) {
	if p.address == p.world.host.address && p.conn.ID() != netclock.NoPeer {
		return
	}
	p.connect()
	if p.hasSynced {
		p.handOver()
	} else {
		p.stop()
		p.start()
	}
}

func (p *peer) handOver() {
	p.must(p.Handover(p.conn))
	p.countStart()
	callAll(p.on.handover)
}
