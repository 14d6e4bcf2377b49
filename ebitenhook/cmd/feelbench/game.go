package main

import (
	"github.com/ebitempo/ebitempo/ebitenhook"
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

// A game is one version of the client.
type game interface {
	start(netclock.Conn) error
	update() error
	draw() picture
}

// A picture is what one Draw puts on the screen.
type picture struct {
	own, other sprite
	// On netplay: how far the worse rider is from the lift, and the bullet that is hitting the own ship, with its distance.
	offLift, hitFrom float64
	hitBy            netplay.ID
}

// A sprite is where a ship is drawn, and the instant of the match that this stands for, in ticks.
type sprite struct{ x, tick float64 }

// A seat is what a game is given. The game calls the log's noteReading and noteStep.
type seat struct {
	player             int
	rides              bool // the lift
	peers              [players]netclock.PeerID
	clock              *netclock.Clock // not yet started
	link               netsim.Profile
	left, right, shove ebitenhook.Source
	log                *clientLog
}

// A duty is the targets that a contender has.
type duty int

const (
	allTargets        duty = iota
	targetsWithNoCall      // those that a game meets without asking
	noTargets
)

// A contender is a version of the game.
type contender struct {
	name                string
	newGame             func(seat) game
	startHost           func(*host, *netclock.Clock)
	duty                duty
	hasLift, isOneWorld bool
}

var (
	ours  = contender{name: "ours", newGame: newEasedGame, startHost: (*host).start}
	plain = contender{name: "plain", newGame: newPlainGame, duty: targetsWithNoCall, startHost: (*host).start}
	unity = contender{name: "unity", newGame: newUnityGame, duty: noTargets, startHost: (*host).start}

	contenders = []contender{
		ours,
		onNetplay("blend", netplay.Rules[sky, input]{Blend: blendSky}),
		onNetplay("two", netplay.Rules[taggedSky, input]{Worlds: netplay.TwoWorlds}),
		onNetplay("one", netplay.Rules[taggedSky, input]{Worlds: netplay.OneWorld}),
		onNetplay("hidden", netplay.Rules[taggedSky, input]{Worlds: netplay.OneWorld, Hide: func(*taggedSky, netplay.PlayerID) {}}),
		plain, unity,
	}
)
