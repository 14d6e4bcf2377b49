package mixtest_test

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

func hostsRunNoSteps(p *peer) {
	p.loop.OnStep(func(s predict.Timing) {
		if p.IsHost() {
			p.failf("a predicted step on a host: %v", s)
		}
	})
}

// inputsRunInOrder checks that a host runs an input at most once, in order, for its player and in its match.
func inputsRunInOrder(p *peer) {
	newest := map[netclock.PeerID]input{}
	p.on.input = append(p.on.input, func(from netclock.PeerID, arrived predict.Input[input]) {
		if arrived.Missing {
			return
		}
		in, before, sender := arrived.Value, newest[from], p.client(from)
		switch {
		case sender != nil && int(in.Player) != sender.number:
			p.failf("%+v ran for peer %d", in, sender.number)
		case in.Match != p.lastRead.Match:
			p.failf("%+v ran in match %d", in, p.lastRead.Match)
		case in.Peeked:
			p.failf("%+v ran, but was never consumed", in)
		case arrived.Age > 0 && in.Tap != 0:
			return // a late tap may follow a newer input
		case in.Serial <= before.Serial:
			p.failf("%+v ran after %+v", in, before)
		}
		newest[from] = in
	})
}

// tapsFireOnce checks that a host gets a tap at most once, never in a guess, and no later than the limit.
func tapsFireOnce(p *peer) {
	type tap struct{ player, number int32 }
	fired := map[tap]bool{}
	fastest := 1.0 // the limit is real time, and an Age simulation time
	p.OnBeforeLoop(func() { fastest = max(fastest, p.Scale()) })
	p.on.input = append(p.on.input, func(_ netclock.PeerID, in predict.Input[input]) {
		if in.Value.Tap == 0 {
			return
		}
		this := tap{in.Value.Player, in.Value.Tap}
		limit := time.Duration(fastest * float64(p.loop.Options().MaxLateness))
		switch {
		case in.Missing:
			p.failf("a tap in the guess %+v", in)
		case fired[this]:
			p.failf("the tap of %+v fired twice", in)
		case in.Age > limit+p.Rate().TickLength():
			p.failf("the tap of %+v fired too late", in)
		}
		fired[this] = true
	})
}

// inputsArrive checks that in the end a host has every player's inputs, for a second on end.
func inputsArrive(p *peer) {
	streak := map[netclock.PeerID]netclock.Rate{}
	p.on.input = append(p.on.input, func(from netclock.PeerID, in predict.Input[input]) {
		streak[from]++
		if in.Missing {
			streak[from] = 0
		}
	})
	p.on.settled = append(p.on.settled, func() error {
		for _, player := range p.world.peers {
			// A client at another rate numbers its ticks differently.
			if isHost(p) && player.Rate() == p.Rate() && streak[player.conn.ID()] < p.Rate() {
				return fmt.Errorf("inputs of peer %d are missing; it is at %v", player.number, player.loop.Timing())
			}
		}
		return nil
	})
}

// everyTickIsPredictedOnce checks the steps with FirstTime: none repeats a tick, and in the end none is left out.
func everyTickIsPredictedOnce(p *peer) {
	var newest netclock.Tick
	var lastGap time.Time
	p.OnMatchStarted(func(netclock.MatchStart) { newest = 0 })
	p.OnJump(func(netclock.Jump) { newest = 0 })
	p.loop.OnStep(func(s predict.Timing) {
		if !s.FirstTime {
			return
		}
		if s.Tick <= newest {
			p.failf("FirstTime in %v, after tick %d", s, newest)
		}
		if s.Tick != newest+1 {
			lastGap = time.Now()
		}
		newest = s.Tick
	})
	p.on.settled = append(p.on.settled, func() error {
		predicts := isClient(p) && p.Rate() == p.world.host.Rate()
		leftOut := time.Since(lastGap) < time.Second || newest < p.loop.Timing().Tick-1
		if predicts && leftOut {
			return errors.New("some ticks get no step with FirstTime")
		}
		return nil
	})
}

func stopForgetsSnapshots(p *peer) {
	p.on.stop = append(p.on.stop, func() {
		_, newest, _, _ := p.snapshots.Between(netclock.Position{Tick: math.MaxInt32, Fraction: 1})
		if newest != (snapshot{}) {
			p.failf("Snapshots gives %+v after Stop", newest)
		}
	})
}
