package estate

import (
	"cmp"
	"hash/crc32"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/delta"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/effect"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/seats"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// A Witness is the part of a client that has the ticks.
type Witness interface {
	// Known returns the newest moment that it knows to be true.
	Known() wire.Moment
	// Account returns what it takes to get there from another. From the zero moment that is all.
	Account(after wire.Moment) (match.Account, error)
	// StateAt returns an earlier one as an account would have it, or nil.
	StateAt(wire.Moment) []byte
}

// An Heir is a client's side.
type Heir struct {
	match *match.Client
	limit int

	will           *Will
	madeAt, cameAt time.Time
	last           *testament
	backlog        *[]effect.Tick // until it is known where this end's own effects begin
	// backup is the newest, encoded. base is the last dispatch on this connection.
	backup, base, pieces []byte
}

// NewHeir returns one for worlds up to a size.
func NewHeir(m *match.Client, stateSize int) *Heir {
	return &Heir{match: m, limit: limitFor(stateSize)}
}

// Welcome follows each of the host's.
func (h *Heir) Welcome(isRelated bool) {
	if h.base, h.pieces, h.last, h.backlog = nil, nil, nil, nil; !isRelated {
		h.will, h.backup = nil, nil
	}
}

// Receive takes a message of the host's, and reports whether it was one for an heir.
func (h *Heir) Receive(kind wire.Kind, r *wire.Reader, w Witness, now time.Time) (isTaken bool, err error) {
	switch kind {
	case wire.Will:
		h.madeAt, h.cameAt = time.Unix(0, r.Varint()), now
		if h.will, err = decode[Will](r.Rest, h.limit); err == nil {
			h.match.Needless = h.will.Needless
			h.match.Expect(h.will.Seats.IDs())
		}
	case wire.Backlog:
		h.backlog, err = unpack[[]effect.Tick](r.Rest, h.limit)
	case wire.Dispatch:
		err = h.takePiece(r, now)
	case wire.Summons:
		err = h.testify(w, r.Moment(), r.Moment(), uint32(r.Fixed(4)))
	default:
		return false, nil
	}
	return true, cmp.Or(r.Err(), err)
}

// KeepBacklog is called in each frame. It files the effects from before this end came, once it has heard a tick to put them before.
func (h *Heir) KeepBacklog(now time.Time) {
	if heard := h.match.Hello.Heard; h.backlog != nil && heard.Match != 0 {
		h.match.Kept.Prepend(*h.backlog, heard, now)
		h.backlog = nil
	}
}

func (h *Heir) takePiece(r *wire.Reader, now time.Time) error {
	why := purpose(r.Byte())
	h.pieces = append(h.pieces, r.Rest...)
	if r.Require(len(h.pieces) <= h.limit); why == more {
		return nil
	}
	h.match.Out.Add(netclock.HostID, wire.Reliable, wire.Begin(wire.Dispatch))
	difference, err := wire.Decompress(h.pieces, h.limit)
	if h.pieces = nil; err == nil {
		h.base, err = delta.Apply(h.base, difference, h.limit)
	}
	switch {
	case err != nil:
	case why == backingUp:
		h.backup = h.base
	case why == unbacking:
		h.backup = nil
	case why == bequeathing:
		if h.last, err = decode[testament](h.base, h.limit); err == nil {
			h.will, h.madeAt, h.cameAt = &h.last.will, time.Unix(0, h.last.madeAt), now
		}
	}
	return err
}

func (h *Heir) testify(w Witness, after, heard wire.Moment, theirSum uint32) error {
	a, err := w.Account(after)
	if a.Lineage = h.match.Hello.Lineage; a.State != nil {
		a.Effects = h.match.Kept.Save(heard, h.match.RunsAll, effectsRoom)
		if theirs := w.StateAt(after); theirs != nil && crc32.ChecksumIEEE(theirs) == theirSum {
			a.State, a.IsDelta = new(delta.Differ).Append(nil, theirs, a.State), true
		}
	}
	way, testimony := wire.Reliable, wire.Compress(encode(nil, &a))
	if len(testimony) > mostReliable {
		way = wire.Transfer
	}
	h.match.Out.Add(netclock.HostID, way, wire.Begin(wire.Testimony), testimony)
	return err
}

// CanInherit reports whether it has all that it takes. needsBackup is for a game whose players see only parts, once a match has begun.
func (h *Heir) CanInherit(needsBackup bool) bool {
	return h.will != nil && (!needsBackup || h.backup != nil || h.last != nil)
}

// Inherit returns what a new host begins with. CanInherit must hold. isBequeathed says that no other host has come between.
func (h *Heir) Inherit(w Witness, isBequeathed bool, now time.Time) (*Inquest, error) {
	own, err := w.Account(wire.Moment{})
	if err != nil {
		return nil, err
	}
	own.Lineage, own.Effects = h.match.Hello.Lineage, h.match.Kept.Save(wire.Moment{}, true, 16*effectsRoom)
	own.Ran = cmp.Or(own.Ran, h.will.Ran, match.NewTally)
	q := newInquest(h.will, own, h.limit, now)
	q.Handing = seats.Handing{MadeAt: h.madeAt, CameAt: h.cameAt}
	if h.backup != nil {
		backup, err := decode[match.Account](h.backup, h.limit)
		if err != nil {
			return nil, err
		}
		merge(&q.Account, backup)
		q.Account.Lineage, q.Account.Effects = own.Lineage, effect.Splice(own.Effects, backup.Effects)
	}
	isSettled := false
	if h.last != nil && (h.last.account.Match == 0 || merge(&q.Account, &h.last.account)) {
		q.Account.Effects, q.Timelines, q.Handing.HostStays = h.last.account.Effects, [][]byte{h.last.timeline}, h.last.hostStays
		isSettled = isBequeathed
	}
	q.Account.IsWhole = isSettled
	return q, nil
}
