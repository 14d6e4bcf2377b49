//go:build !js

package main

import (
	"cmp"
	"errors"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/roomlink"
)

// A timedJoin lasts from the call of Join until the player has the world, and their keys move it.
type timedJoin struct {
	seconds float64
	route   roomlink.Route
	err     error
}

func startCounting(conn netclock.Conn, input func() int8) (*netplay.Game[int, int8], error) {
	clock, err := netclock.New(quietConfig(30))
	if err != nil {
		return nil, err
	}
	game, err := netplay.New(clock, netplay.Rules[int, int8]{Name: "reach", Step: func(sum *int, t netplay.Turn[int8]) {
		for _, p := range t.Players {
			*sum += int(p.Input)
		}
	}}, input, nil)
	if err != nil {
		return nil, err
	}
	return game, game.Start(conn)
}

// timeJoin has the trial's link between any two of the host, the player and the rendezvous. So the relay's route is twice as long.
func (p pairing) timeJoin(t trial) (timedJoin, error) {
	hosts := netsim.NewPath(withoutLoss(t.profile), t.seed+1<<32)
	r, err := p.openRoom(hosts, netsim.NewPath(t.profile, t.seed))
	if err != nil {
		return timedJoin{}, err
	}
	defer closeAll(r.close)
	hosts.Set(t.profile)
	host, err := startCounting(r.host, func() int8 { return 0 })
	if err != nil {
		return timedJoin{}, err
	}
	defer host.Clock().Stop()
	frames(500*time.Millisecond, func(time.Duration) { host.Clock().Advance() })

	start := time.Now()
	conn, err := r.join()
	if err != nil {
		return timedJoin{err: err}, nil
	}
	defer closeAll(conn.Close)
	player, err := startCounting(conn, func() int8 { return 1 })
	if err != nil {
		return timedJoin{}, err
	}
	defer player.Clock().Stop()
	for ; time.Since(start) < 3*mostLossyJoin*time.Second; time.Sleep(frameLength) {
		host.Clock().Advance()
		player.Clock().Advance()
		predicted, _ := player.Loop().Times()
		at := player.Clock().Rate().Position(predicted)
		if view := player.PlainView(at, at); view.Ready && view.World > 0 {
			route, _ := conn.Route(netclock.HostID)
			return timedJoin{seconds: time.Since(start).Seconds(), route: route}, nil
		}
	}
	return timedJoin{err: cmp.Or(player.Err(), errors.New("a player never played"))}, nil
}
