package netplay

import (
	"cmp"
	"encoding/binary"
	"hash/fnv"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// A PlayerID names a player, through any change of host. A client's is the netclock.PeerID that it first came with, and that of a first host that plays is 1.
type PlayerID uint32

// Nobody is no player: the owner of what the world does by itself.
const Nobody PlayerID = 0

// A Player is one who takes part in a tick.
type Player[I any] struct {
	ID   PlayerID
	Name string
	// Machine is the first player at the same machine, who sends its commands: their own ID, unless they came by [Game.AddPlayer].
	Machine PlayerID
	Input   I
	// Missing says that the host had no input in time. Input is then what repeats of the last, for 500 ms, and then the zero I.
	Missing bool
	// Away says that the player's link has dropped. They return, or leave after Options.KeepPlace.
	Away bool
	Bot  bool

	lateBy  netclock.Tick // as in turn.Action
	viewAge int64
}

// A Turn is one tick, as Step gets it. It is valid during that call, and its slices must not be changed.
type Turn[I any] struct {
	Tick    netclock.Tick
	Delta   time.Duration // the same in every tick
	Physics netclock.PhysicsFactor

	// Players are in the order of their IDs, as are the lists below.
	Players []Player[I]
	// Joined and Returned are in Players, and Left no longer are. Everyone joins again in each match.
	Joined, Returned, Left []PlayerID
	// Rand gives the same numbers on every peer, from the match and the tick; docs/modes.md names the few methods that differ by processor.
	// With Rules.Hide the host's are its secret.
	Rand *rand.Rand

	commands []wire.Record
	context  *turnContext
}

// Player returns one of Players, or false.
func (t Turn[I]) Player(id PlayerID) (Player[I], bool) {
	i, found := slices.BinarySearchFunc(t.Players, id, func(p Player[I], id PlayerID) int { return cmp.Compare(p.ID, id) })
	if !found {
		return Player[I]{}, false
	}
	return t.Players[i], true
}

// Each keeps one thing for each player in a map of the state, and gives every player with theirs, in order.
// It calls create for a player who has none, and drops the things of those who are no longer here.
func Each[M ~map[PlayerID]*T, T, I any](t Turn[I], things *M, create func() *T) iter.Seq2[Player[I], *T] {
	if *things == nil {
		*things = M{}
	}
	maps.DeleteFunc(*things, func(id PlayerID, _ *T) bool {
		_, isHere := t.Player(id)
		return !isHere
	})
	for _, p := range t.Players {
		if (*things)[p.ID] == nil {
			(*things)[p.ID] = create()
		}
	}
	return func(yield func(Player[I], *T) bool) {
		for _, p := range t.Players {
			if !yield(p, (*things)[p.ID]) {
				return
			}
		}
	}
}

// An ID names a thing that Step has made. IDs have no order, none is 0, and no match repeats those of another.
type ID uint64

// NewID returns an ID for a thing that a player, or Nobody, makes in this tick. A client that predicts
// its own shot gets the ID that the host will, even if the input comes late, so the two are drawn as one.
func (t Turn[I]) NewID(owner PlayerID) ID {
	t.context.made[owner]++
	p, _ := t.Player(owner)
	var buffer [32]byte
	key := binary.BigEndian.AppendUint64(buffer[:0], uint64(t.Tick-p.lateBy))
	key = binary.BigEndian.AppendUint32(key, uint32(owner))
	key = binary.BigEndian.AppendUint32(key, t.context.made[owner])
	key = wire.AppendFlags(key, p.Missing) // a guess may have run in the tick that a late input was meant for
	if c := t.context.constants; !c.IsVersion1 {
		key = binary.BigEndian.AppendUint64(key, uint64(c.Match))
	}
	hash := fnv.New128a()
	_, _ = hash.Write(key) // never fails
	sum := hash.Sum(buffer[:0])
	return ID(max(binary.BigEndian.Uint64(sum)^binary.BigEndian.Uint64(sum[8:]), 1))
}

// Seen returns the world as a player saw it when they gave this tick's input, up to a second ago, to judge a shot by.
// It is for TwoWorlds. In one world, and for a bot or a missing input, that is w. The result must not be changed or kept.
func Seen[W, I any](t Turn[I], w *W, player PlayerID) *W {
	past, ok := t.context.past.(func(netclock.Position) *W)
	if !ok {
		panic("netplay: Seen needs the world that Step was given")
	}
	p, _ := t.Player(player)
	if p.viewAge == 0 || past == nil {
		return w
	}
	t.context.result.LookedBack = true
	seen, isMade := t.context.seen[p.viewAge].(*W)
	if !isMade {
		position := netclock.Position{Tick: t.Tick - netclock.Tick(p.viewAge/turn.ViewSteps), Fraction: 1 - float64(p.viewAge%turn.ViewSteps)/turn.ViewSteps}
		seen = past(position)
		t.context.seen[p.viewAge] = seen
	}
	return cmp.Or(seen, w)
}
