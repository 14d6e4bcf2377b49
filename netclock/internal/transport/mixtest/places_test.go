package mixtest_test

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

// A place is a point in a peer's frame at which it can take an action.
type place string

const betweenFrames place = "between frames"

// handlers are the other places. addPlaces connects each to its event.
var handlers = append([]place{
	"OnMessage", "OnBeforeLoop", "OnTick", "OnAdvance", "OnStep", "Clock.Schedule", "Loop.Schedule",
}, rareHandlers...)

// rareHandlers seldom run while an action waits for them, so they also take those that wait elsewhere.
var rareHandlers = []place{
	"OnPeerJoined", "OnPeerLeft", "OnSynced", "OnClientSynced", "OnDisconnected",
	"OnMatchStarted", "OnMatchEnded", "OnJump", "OnRestart",
}

func (p *peer) addPlaces() {
	p.OnPeerJoined(func(netclock.PeerID) { p.reach("OnPeerJoined") })
	p.OnPeerLeft(func(netclock.Departure) { p.reach("OnPeerLeft") })
	p.OnMessage(func(netclock.Message) { p.reach("OnMessage") })
	p.OnSynced(func() { p.reach("OnSynced") })
	p.OnClientSynced(func(netclock.PeerID) { p.reach("OnClientSynced") })
	p.OnDisconnected(func(error) { p.reach("OnDisconnected") })
	p.OnMatchStarted(func(netclock.MatchStart) { p.reach("OnMatchStarted") })
	p.OnMatchEnded(func() { p.reach("OnMatchEnded") })
	p.OnJump(func(netclock.Jump) { p.reach("OnJump") })
	p.OnBeforeLoop(func() { p.reach("OnBeforeLoop") })
	p.OnAdvance(func() { p.reach("OnAdvance") })
	p.loop.OnStep(func(predict.Timing) { p.reach("OnStep") })
	p.loop.OnRestart(func() { p.reach("OnRestart") })
	p.OnTick(func(s netclock.Step) {
		if s.Tick%8 == 0 {
			timeline := predict.Predicted
			if s.Tick%16 == 0 {
				timeline = predict.Interpolated
			}
			p.Schedule(s.Tick+3, func(netclock.Tick) { p.reach("Clock.Schedule") })
			p.loop.Schedule(timeline, s.Tick+10, func(netclock.Tick) { p.reach("Loop.Schedule") })
		}
		p.reach("OnTick")
	})
}

func (p *peer) reach(at place) {
	if at == p.repeatAt && time.Now().Before(p.repeatUntil) && p.IsHost() {
		p.repeated()
	}
	p.world.reach(p, at)
}
