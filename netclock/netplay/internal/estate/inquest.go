package estate

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/delta"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/effect"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/seats"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// An inquest waits helloWait for a player who has yet to connect, and testimonyWait in all for those who know more.
	helloWait, testimonyWait = 3 * time.Second, 10 * time.Second
	// Up to maxHeld of one peer's messages wait for its end, and maxHeldBytes of all peers'.
	maxHeld, maxHeldBytes = 8192, 32 << 20
)

// An Inquest is a new host's search for the newest tick that any player has had confirmed.
type Inquest struct {
	Will    *Will
	Handing seats.Handing
	Account match.Account
	// Timelines are those that the others know, encoded.
	Timelines [][]byte
	// Held are the messages that have come meanwhile.
	Held []Held
	Out  wire.Outbox

	limit     int
	beganAt   time.Time
	awaited   []netclock.PeerID
	members   []netclock.PeerID
	witnesses []witness
	summoned  *witness
	heldBytes int
	heldCount map[netclock.PeerID]int
}

// A Held message is one of netplay's.
type Held struct {
	From netclock.PeerID
	Kind wire.Kind
	Data []byte
}

type witness struct {
	peer    netclock.PeerID
	known   wire.Moment
	lineage seats.Lineage
}

// adds reports whether a witness knows more of this match than an account. One who has yet to hear of its last host may, up to where that went on from.
func (w witness) adds(a *match.Account) bool {
	common, isRelated := w.lineage.Common(a.Lineage)
	return isRelated && w.known.After(a.Last()) && (w.lineage.Has(a.Lineage.Run()) || !w.known.After(common))
}

func newInquest(w *Will, own match.Account, limit int, now time.Time) *Inquest {
	q := &Inquest{Will: w, Account: own, limit: limit, beganAt: now, members: w.Seats.Peers(), heldCount: map[netclock.PeerID]int{}}
	q.awaited = slices.DeleteFunc(slices.Clone(q.members), func(peer netclock.PeerID) bool { return !slices.Contains(w.Awaited, peer) })
	return q
}

// A Judge says whether an account is one that a host can run: its state and its turns decode, and it is not from the future.
type Judge func(*match.Account) bool

// Receive takes every message until the inquest is over. It is false if the peer has sent too much.
func (q *Inquest) Receive(from netclock.PeerID, kind wire.Kind, data []byte, isSound Judge) (hasRoom bool) {
	if kind == wire.Testimony {
		q.takeTestimony(from, data, isSound)
		return true
	}
	if kind == wire.Hello {
		q.takeHello(from, &wire.Reader{Rest: data})
	}
	if q.heldCount[from] == maxHeld || q.heldBytes+len(data) > maxHeldBytes {
		return false
	}
	q.heldCount[from]++
	q.Held, q.heldBytes = append(q.Held, Held{from, kind, data}), q.heldBytes+len(data)
	return true
}

// takeHello believes only those whom the last host had let in.
func (q *Inquest) takeHello(from netclock.PeerID, r *wire.Reader) {
	hello := seats.ReadHello(r)
	q.awaited = slices.DeleteFunc(q.awaited, func(peer netclock.PeerID) bool { return peer == from })
	i := slices.Index(q.members, from)
	if _, isRelated := hello.Lineage.Common(q.Account.Lineage); i < 0 || r.Err() != nil || !isRelated {
		return
	}
	q.members = slices.Delete(q.members, i, i+1)
	q.witnesses, q.Timelines = append(q.witnesses, witness{from, hello.Known, hello.Lineage}), append(q.Timelines, hello.Timeline)
}

func (q *Inquest) takeTestimony(from netclock.PeerID, data []byte, isSound Judge) {
	if q.summoned == nil || q.summoned.peer != from {
		return
	}
	lineage := q.summoned.lineage
	q.summoned = nil
	theirs, err := unpack[match.Account](data, q.limit)
	if err == nil && theirs.IsDelta {
		theirs.IsDelta = false
		theirs.State, err = delta.Apply(q.Account.State, theirs.State, q.limit)
	}
	next := q.Account
	if next.Turns = slices.Clip(next.Turns); err != nil || !merge(&next, theirs) || !isSound(&next) {
		return
	}
	if theirs.State != nil {
		heard := q.heard(lineage)
		next.Effects = slices.Concat(
			slices.DeleteFunc(next.Effects, func(t effect.Tick) bool { return t.After(heard) }),
			slices.DeleteFunc(theirs.Effects, func(t effect.Tick) bool { return !t.After(heard) }))
	}
	if !lineage.Has(q.Account.Lineage.Run()) {
		lineage = q.Account.Lineage
	}
	next.Lineage, next.Secret, next.IsWhole = lineage, [16]byte{}, false
	q.Account = next
}

// heard returns the moment up to which this end's effects are also those of a lineage.
func (q *Inquest) heard(lineage seats.Lineage) wire.Moment {
	common, _ := lineage.Common(q.Account.Lineage)
	return wire.Earliest(common, wire.Moment{Match: q.Account.Match, Tick: q.Account.Tick})
}

// Drop follows the loss of a connection. A witness who has yet to testify is awaited again, since it may only be reconnecting.
func (q *Inquest) Drop(peer netclock.PeerID) {
	q.Held = slices.DeleteFunc(q.Held, func(m Held) bool { return m.From == peer })
	if i := slices.IndexFunc(q.witnesses, func(w witness) bool { return w.peer == peer }); i >= 0 {
		q.witnesses = slices.Delete(q.witnesses, i, i+1)
	} else if q.summoned != nil && q.summoned.peer == peer {
		q.summoned = nil
	} else {
		return
	}
	q.members, q.awaited = append(q.members, peer), append(q.awaited, peer)
}

// IsOver asks the next witness, unless it is.
func (q *Inquest) IsOver(now time.Time) bool {
	waited := now.Sub(q.beganAt)
	if q.Account.IsWhole || waited > testimonyWait {
		return true
	}
	q.witnesses = slices.DeleteFunc(q.witnesses, func(w witness) bool { return !w.adds(&q.Account) })
	if q.summoned == nil && len(q.witnesses) > 0 {
		best := 0
		for i, w := range q.witnesses {
			if w.known.After(q.witnesses[best].known) {
				best = i
			}
		}
		q.summon(q.witnesses[best])
		q.witnesses = slices.Delete(q.witnesses, best, best+1)
	}
	return q.summoned == nil && (len(q.awaited) == 0 || waited > helloWait)
}

func (q *Inquest) summon(w witness) {
	var after wire.Moment
	if q.Account.Lineage.Has(w.lineage.Run()) {
		after = q.Account.Last()
	}
	q.summoned = &w
	summons := q.heard(w.lineage).Append(after.Append(wire.Begin(wire.Summons)))
	q.Out.Add(w.peer, wire.Reliable, binary.BigEndian.AppendUint32(summons, crc32.ChecksumIEEE(q.Account.State)))
}
