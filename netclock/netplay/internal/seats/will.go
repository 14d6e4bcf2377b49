package seats

import (
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// A will has the newest willedRemovals, and willedFormer of the seats that have lost their places.
	willedRemovals, willedFormer = 4096, 1024
	// A successor waits expectedWait for a player of the last host's, before they are Away.
	expectedWait = 3 * time.Second
)

// A Will is a table as another host can go on with it. It changes only as people come and go.
type Will struct {
	IsLocked   bool
	Host       wire.Seat
	newest     wire.Seat
	goesByName bool
	removed    []removal
	seats      []willedSeat
}

type willedSeat struct {
	profile
	isConnected, isFormer bool
	leftAt                int64 // in Unix nanoseconds, by the clock of the will's host
	shift                 int64
	waiting               []command // in a last will alone, since commands are between their sender and the host
}

// Will returns the table's.
func (t *Table) Will(isLast bool) Will {
	w := Will{IsLocked: t.IsLocked, Host: t.Host, newest: t.newest, goesByName: t.goesByName, removed: t.removed[max(len(t.removed)-willedRemovals, 0):]}
	former := slices.Concat(t.former.old[max(len(t.former.old)-willedFormer, 0):], t.former.recent)
	for i, s := range slices.Concat(t.seats, former[max(len(former)-willedFormer, 0):]) {
		willed := willedSeat{profile: s.profile, isConnected: s.IsConnected() || s.isExpected(), isFormer: i >= len(t.seats), shift: t.shift(s)}
		if !willed.isConnected {
			willed.leftAt = s.leftAt.UnixNano()
		}
		if isLast {
			willed.waiting = s.commands.waiting
		}
		w.seats = append(w.seats, willed)
	}
	return w
}

// Peers returns those who had seats, but for the host's own. One who was away may have come back since.
func (w *Will) Peers() (peers []netclock.PeerID) {
	for _, s := range w.seats {
		if s.lastPeer != netclock.NoPeer && !s.hasQuit && s.ID != w.Host {
			peers = append(peers, s.lastPeer)
		}
	}
	return peers
}

// IDs returns those of all its seats.
func (w *Will) IDs() (ids []wire.Seat) {
	for _, s := range w.seats {
		ids = append(ids, s.ID)
	}
	return ids
}

// Precedes reports whether a player has come after the will was made. Any other whom it lacks has left.
func (w *Will) Precedes(id wire.Seat) bool { return id > w.newest }

// A Handing is how a will comes to be used.
type Handing struct {
	// MadeAt is when it was written, by its host's clock, and CameAt when it arrived, by ours.
	MadeAt, CameAt time.Time
	// Ran returns how many of a seat's commands the match has run.
	Ran func(wire.Seat) uint64
	// HostStays says that the last host is on its way here as a player.
	HostStays bool
	// IsStale says that a match has begun since it was written.
	IsStale bool
}

// Inherit fills a new table.
func (t *Table) Inherit(w *Will, h Handing, now time.Time) {
	t.IsLocked, t.newest, t.goesByName, t.removed = w.IsLocked, w.newest, w.goesByName, slices.Clone(w.removed)
	for _, willed := range w.seats {
		s := t.newSeat(willed.ID)
		s.profile, s.leftAt = willed.profile, h.CameAt.Add(time.Unix(0, willed.leftAt).Sub(h.MadeAt))
		if willed.isConnected {
			if s.leftAt = now; s.ID != w.Host || h.HostStays {
				s.expectedUntil = now.Add(expectedWait)
			}
		}
		t.taken[s.ID] = h.Ran(s.ID)
		s.commands.resume(int64(t.taken[s.ID]) - willed.shift)
		for _, c := range willed.waiting {
			s.commands.add(c)
		}
		if i, isKnown := t.search(s.ID); willed.isFormer {
			t.former.add(s)
		} else if !isKnown {
			t.seats = slices.Insert(t.seats, i, s)
		}
	}
	t.audience, t.ranAtFirst = nil, h.Ran
}

// CountCommands prepares a new table for having a will.
func (t *Table) CountCommands() { t.taken = map[wire.Seat]uint64{} }

// shift is a seat's commands that the match has run, less the number in its session of the last of them. Unlike either, it seldom changes.
func (t *Table) shift(s *Seat) int64 {
	return int64(t.takenOf(s.ID)) - (int64(s.commands.ran) - int64(s.commands.base))
}

func (t *Table) takenOf(id wire.Seat) uint64 {
	if count, isKnown := t.taken[id]; isKnown || t.ranAtFirst == nil {
		return count
	}
	return t.ranAtFirst(id)
}

// GiveBack has commands wait again, whose turns will never be confirmed.
func (t *Table) GiveBack(commands []wire.Record) {
	for _, c := range slices.Backward(commands) {
		q := &t.findOrAdd(c.Owner).commands.queue
		q.waiting, q.bytes, q.ran = slices.Insert(q.waiting, 0, command{Record: c}), q.bytes+len(c.Data), max(q.ran, 1)-1
		t.taken[c.Owner]--
	}
}

// A Candidate is a player who could take over.
type Candidate struct {
	Seat      wire.Seat
	Peer      netclock.PeerID
	RoundTrip time.Duration
}

// Candidates gives each, also one who is away.
func (t *Table) Candidates(yield func(Candidate) bool) {
	for _, s := range t.seats {
		c := Candidate{s.ID, s.lastPeer, longestRoundTrip}
		if s.hasRoundTrip {
			c.RoundTrip = s.roundTrip
		}
		if s.hasPlace && s.ID != t.Host && s.mayHost && !yield(c) {
			return
		}
	}
}
