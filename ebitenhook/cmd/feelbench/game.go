package main

import (
	"github.com/ebitempo/ebitempo/ebitenhook"
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

// A game is one version of the client.
type game interface {
	start(netclock.Conn) error
	update() error
	draw() picture
}

// A picture is what one Draw puts on the screen.
type picture struct{ own, other sprite }

// A sprite is where a ship is drawn, and the instant of the match that this stands for, in ticks.
type sprite struct{ x, tick float64 }

// A seat is what a game is given. The game calls the log's noteReading and noteStep.
type seat struct {
	player             int
	peers              [players]netclock.PeerID
	clock              *netclock.Clock // not yet started
	link               netsim.Profile
	left, right, shove ebitenhook.Source
	log                *clientLog
}

// A contender is a version of the game, and the targets that it is held to.
type contender struct {
	name      string
	newGame   func(seat) (game, error)
	duty      duty
	startHost func(*host, *netclock.Clock) error
}

var (
	ours  = contender{"ours", newEasedGame, allTargets, (*host).start}
	whole = contender{"netplay", newNetplayGame, allTargets, (*host).startOnNetplay}
	plain = contender{"plain", newPlainGame, targetsWithNoCall, (*host).start}
	unity = contender{"unity", newUnityGame, noTargets, (*host).start}

	contenders = []contender{ours, whole, plain, unity}
)
