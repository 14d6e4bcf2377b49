// Package succession is what netplay and roomlink know of each other. The link decides who hosts, and the game carries the match over.
package succession

import (
	"math"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

// Founder is the ID that a room's first host has as a player.
const Founder netclock.PeerID = math.MaxUint32 - 1

// A Conn has all that every link of this module offers.
type Conn interface {
	netclock.Conn
	netclock.FlowReporter
	netclock.Transferrer
}

// A Holder is a link whose host can change.
type Holder interface{ Succession() Room }

// A Room is one end of such a link. Any goroutine may use it.
type Room interface {
	// Reign returns the current one. A new host makes a new value.
	Reign() *Reign
	// Lost returns why this end knows of no working host, or nil. On a host that may have been replaced, no tick may run meanwhile.
	// It is netclock.ErrClosed once this end has closed.
	Lost() error

	// Vouch is called in each of a game's frames. Until the first, nobody hears of this end.
	// slack is how much longer than an outage the host may seem silent.
	Vouch(f Fitness, slack time.Duration)
	// Preside says that the game hosts a reign.
	Preside(*Reign, Host)
	// Nominate tells a host's link who has a place, and returns how they stand.
	Nominate([]Nominee) Standing

	// HandOver has the host become a player within some seconds. With NoPeer, the link chooses to whom. It fails with ErrNotHost or ErrNoPeer.
	HandOver(to netclock.PeerID) error
	// Withdraw follows a game's last frame. If it hosts and has an heir, it has handed over when this returns.
	Withdraw()
	// Decline is for a successor that cannot take over. Unless another may, it closes the room for everyone, and returns true.
	Decline(reason string) (hasEnded bool)
}

// A Host is a game that hosts. It is called on any goroutine, and perhaps not at all if a new reign comes first.
type Host interface {
	// Quit says that its own player is leaving, so that nobody waits for them. It must not block.
	Quit()
	// Abdicate returns once it has stopped, and has sent its heir all. That is NoPeer for a host that has been replaced.
	Abdicate(heir netclock.PeerID)
}

// A Reign is one host's time in a room.
type Reign struct {
	// Conn is the host's own, or the way to it.
	Conn Conn
	// Own is a host's ID as a player.
	Own netclock.PeerID
	// Run names a successor's hosting before anything has been heard of it. It is 0 for the reign that an end began in.
	Run uint64
	// IsBequeathed says that the last host has sent all that it had, and is not merely gone.
	IsBequeathed bool
}

// A Fitness is how well a game could take over.
type Fitness uint8

// The kinds of Fitness, from the worst.
const (
	// Unfit is a game that never will, or has no world yet.
	Unfit Fitness = iota
	// Willing lacks the seats or the host's secrets, so it can only end the match.
	Willing
	Able
)

// A Nominee is a player with a place.
type Nominee struct {
	Peer      netclock.PeerID
	RoundTrip time.Duration
}

// A Standing is what a host's link knows of its peers. It is never changed.
type Standing struct {
	Heirs []netclock.PeerID // the best first
	// Attentive are the peers whose games run frames, in order.
	Attentive []netclock.PeerID
}
