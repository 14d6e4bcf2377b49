package seats

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// A host tells of who is here once in rosterGap at most, and of round trips once in roundTripGap.
	rosterGap, roundTripGap = 50 * time.Millisecond, 2 * time.Second
	// maxRoster is the most that a client lists, and maxRosterMessage the bytes after which a host begins another message.
	maxRoster, maxRosterMessage = 1 << 20, 64 << 10
	longestRoundTrip            = time.Minute
)

// An Entry is a seat or a bot, as every peer may list it.
type Entry struct {
	turn.Person
	Watches     bool
	Hosts       bool
	RoundTrip   time.Duration
	Connections int
}

// A Roster is the entries in the order of their IDs. It is never changed.
type Roster []Entry

func (r Roster) find(id wire.Seat) (int, bool) {
	return slices.BinarySearchFunc(r, id, func(e Entry, id wire.Seat) int { return cmp.Compare(e.ID, id) })
}

// WithNoHost returns it as it is between two hosts.
func (r Roster) WithNoHost() Roster {
	r = slices.Clone(r)
	for i := range r {
		r[i].Hosts = false
	}
	return r
}

// changesSince returns the messages with what sets it apart from an earlier one, which for a newcomer is empty.
func (r Roster) changesSince(before Roster, isFirst bool) (messages [][]byte) {
	b := wire.AppendFlags(wire.Begin(wire.Roster), isFirst)
	add := func(e *Entry, isGone bool) {
		if len(b) > maxRosterMessage {
			messages, b = append(messages, b), wire.AppendFlags(wire.Begin(wire.Roster), false)
		}
		if b = wire.AppendFlags(binary.AppendUvarint(b, uint64(e.ID)), isGone, e.Away, e.Bot, e.Watches, e.Hosts); !isGone {
			b = binary.AppendUvarint(e.Party.Append(wire.AppendBytes(b, e.Name)), uint64(e.RoundTrip.Milliseconds()))
			b = binary.AppendUvarint(b, uint64(e.Connections))
		}
	}
	for i := range before {
		if _, stays := r.find(before[i].ID); !stays {
			add(&before[i], true)
		}
	}
	for i := range r {
		if at, was := before.find(r[i].ID); !was || before[at] != r[i] {
			add(&r[i], false)
		}
	}
	return append(messages, b)
}

// Changed returns it with the changes in a host's message.
func (r Roster) Changed(message *wire.Reader) Roster {
	var isFirst bool
	if message.Flags(&isFirst); isFirst {
		r = nil
	}
	for r = slices.Clone(r); len(message.Rest) > 0 && message.Err() == nil; {
		var e Entry
		var isGone bool
		e.ID = message.Seat()
		message.Flags(&isGone, &e.Away, &e.Bot, &e.Watches, &e.Hosts)
		at, isKnown := r.find(e.ID)
		if isKnown {
			r = slices.Delete(r, at, at+1)
		}
		if message.Require(len(r) < maxRoster); !isGone {
			e.Name, e.Party, e.RoundTrip = message.Name(), turn.ReadParty(message), readRoundTrip(message)
			e.Connections = message.Count(math.MaxInt32)
			r = slices.Insert(r, at, e)
		}
	}
	return r
}

func readRoundTrip(r *wire.Reader) time.Duration {
	return time.Duration(min(r.Uvarint(), uint64(longestRoundTrip.Milliseconds()))) * time.Millisecond
}

// TakeRoundTrip takes a client's own word of it.
func (s *Seat) TakeRoundTrip(r *wire.Reader) error {
	if s.newRoundTrip = readRoundTrip(r); s.roundTrip == 0 {
		s.roundTrip, s.hasRoundTrip = s.newRoundTrip, true
	}
	return r.Err()
}

// A RoundTripTeller tells the host of a client's, when that has changed by enough to show.
type RoundTripTeller struct {
	told time.Duration
	at   time.Time
}

// Next returns a message, or nil.
func (t *RoundTripTeller) Next(roundTrip time.Duration, now time.Time) []byte {
	const leastChange = 5 * time.Millisecond
	if roundTrip == 0 || (t.told > 0 && ((roundTrip-t.told).Abs() < max(leastChange, t.told/5) || now.Sub(t.at) < roundTripGap)) {
		return nil
	}
	t.told, t.at = roundTrip, now
	return binary.AppendUvarint(wire.Begin(wire.RoundTrip), uint64(roundTrip.Round(time.Millisecond).Milliseconds()))
}

// rosterTeller is what a table has told of itself.
type rosterTeller struct {
	told, next       Roster
	at, roundTripsAt time.Time
}

// Roster returns the one that the clients were last told.
func (t *Table) Roster() Roster { return t.roster.told }

func (t *Table) tellRoster(now time.Time, out *wire.Outbox) {
	r := &t.roster
	if now.Sub(r.at) >= rosterGap {
		takesRoundTrips := now.Sub(r.roundTripsAt) >= roundTripGap
		if r.at = now; takesRoundTrips {
			r.roundTripsAt = now
		}
		r.next = t.appendEntries(r.next[:0], takesRoundTrips)
	}
	var changes, whole [][]byte
	if !slices.Equal(r.next, r.told) {
		changes, r.told = r.next.changesSince(r.told, false), slices.Clone(r.next)
	}
	for _, s := range t.seats {
		if !s.IsConnected() {
			continue
		}
		messages := changes
		if !s.knowsRoster {
			if whole == nil {
				whole = r.told.changesSince(nil, true)
			}
			messages, s.knowsRoster = whole, true
		}
		for _, message := range messages {
			out.Add(s.Peer, wire.Reliable, message)
		}
	}
}

func (t *Table) appendEntries(entries Roster, takesRoundTrips bool) Roster {
	for _, s := range t.seats {
		if takesRoundTrips {
			s.roundTrip = s.newRoundTrip
		}
		if s.hasPlace || !s.IsAway() {
			entries = append(entries, Entry{turn.Person{ID: s.ID, Name: s.name, Party: s.party, Away: s.IsAway()}, s.Watches, s.ID == t.Host, s.roundTrip, s.connections})
		}
	}
	for _, bot := range t.playingBots() {
		entries = append(entries, Entry{Person: bot})
	}
	return entries
}
