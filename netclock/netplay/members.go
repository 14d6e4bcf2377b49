package netplay

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/local"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// A client may say hello helloBurst times in a row, and then once a second. Each costs a whole state.
const helloBurst = 10

// A member is a client, or one whose place is being kept.
type member struct {
	peer      netclock.PeerID
	player    PlayerID
	hello     hello
	connected bool
	welcomed  bool      // on this connection
	hasPlace  bool      // among the players
	dropped   bool      // since the last tick
	syncedAt  time.Time // zero until then
	keptSince time.Time // when its link dropped; zero if it has left for good

	hellos, heals *rate.Limiter
	transfer      netclock.Transfer // of its last large state, with inputs alone
	commands      commandReceiver
	firstHeard    wire.Moment // its effects begin after this
	toldRan       uint64      // the last command that it knows to have run
}

func playerOf(peer netclock.PeerID) PlayerID {
	if peer == local.Peer {
		return PlayerID(netclock.HostID)
	}
	return PlayerID(peer)
}

// members are the clients of a host, in the order of their players' IDs.
type members []*member

func (all members) search(player PlayerID) (int, bool) {
	return slices.BinarySearchFunc(all, player, func(m *member, id PlayerID) int { return cmp.Compare(m.player, id) })
}

// find returns nil for a stranger.
func (all members) find(player PlayerID) *member {
	if i, found := all.search(player); found {
		return all[i]
	}
	return nil
}

func (all *members) connect(peer netclock.PeerID) {
	i, found := all.search(playerOf(peer))
	if !found {
		*all = slices.Insert(*all, i, &member{
			peer: peer, player: playerOf(peer), hellos: rate.NewLimiter(1, helloBurst), heals: newHealLimit(), commands: newCommandReceiver(),
		})
	}
	(*all)[i].connected = true
}

// leave keeps the place of a player who may reconnect.
func (m *member) leave(reason error, now time.Time) {
	m.connected, m.welcomed, m.syncedAt = false, false, time.Time{}
	m.keptSince, m.dropped = now, true
	if !errors.Is(reason, netclock.ErrTimeout) {
		m.hasPlace, m.keptSince = false, time.Time{}
	}
}

// expire gives up the places that have been kept for long enough.
// One whose last commands are about to run stays until they have.
func (all *members) expire(keep time.Duration, ticking bool, now time.Time) {
	*all = slices.DeleteFunc(*all, func(m *member) bool {
		if m.connected || now.Sub(m.keptSince) <= keep {
			return false
		}
		m.hasPlace = false
		return !ticking || len(m.commands.waiting) == 0
	})
}

func (all members) places() (count int) {
	for _, m := range all {
		if m.hasPlace {
			count++
		}
	}
	return count
}

// greet takes a client's hello, or returns why it is refused.
func (all members) greet(m *member, theirs hello, maxPlayers int, now time.Time) (w welcome, err error) {
	if !m.hellos.AllowN(now, 1) {
		return w, fmt.Errorf("%w: it keeps starting again", netclock.ErrLimit)
	}
	if !theirs.watches && !m.hasPlace && all.places() >= maxPlayers {
		return w, fmt.Errorf("%w: all %d places are taken", netclock.ErrRefused, maxPlayers)
	}
	w = welcome{player: m.player, resumed: theirs.session == m.hello.session}
	if !w.resumed {
		m.commands.commandQueue = commandQueue{}
	}
	m.hello, m.welcomed, m.hasPlace, m.toldRan = theirs, true, !theirs.watches, 0
	return w, nil
}
