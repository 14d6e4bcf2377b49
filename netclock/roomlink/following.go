package roomlink

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/succession"
)

const (
	// An heir tells the rendezvous after missAfter of silence, so that it can ask the host meanwhile.
	missAfter = 500 * time.Millisecond
	// After sureAfter and its game's slack it votes. That is an outage of a second, and the time to be heard again.
	sureAfter = 1250 * time.Millisecond
	// A player who has not heard the host for doubtAfter, within the last doubtLife, follows a successor without waiting for the host's word.
	doubtAfter, doubtLife = time.Second, 3 * time.Second
	// lostAfter is when the game is told, since a change of host takes less.
	lostAfter = 2 * time.Second
	// An heir who could only end the match waits lastResortAfter for the host to return.
	lastResortAfter = 15 * time.Second
	// A game that has run no frame for inattentiveAfter could not take over.
	inattentiveAfter = time.Second
	// An heir who is not the first hangs up on the rendezvous after calmTime with nothing to say.
	calmTime, missGap = 5 * time.Second, 100 * time.Millisecond
	// skippedIDs allows for players whom a host has let in just before its end, and not told of.
	skippedIDs = 2
)

var errHostSilent = peers.NewReason(peers.CodeTimeout, "the host is silent")

// following is a player's side of the succession.
type following struct {
	visit *visit
	// heardOf is a later reign, whose host is not followed while the last one is heard.
	heardOf               signal.Reign
	crowning              signal.Message // the rendezvous's last word of a reign
	doubtedAt, missedAt   time.Time
	reported              report
	reportedOn            peers.Watched
	wasConnected, wasSure bool
}

func (m *member) ownReport() report {
	isAttentive := time.Since(m.madeAt)-time.Duration(m.vouchedAt.Load()) < inattentiveAfter && m.canFollow()
	r := report{
		Name: m.name, TicketKey: m.ticketKey, Device: deviceOf(m.options.Network), HasAdmit: m.options.Admit != nil,
		IsAttentive: isAttentive, HasWorld: succession.Fitness(m.fitness.Load()) != succession.Unfit,
		TakesCalls: m.office != nil && m.office.room.line.Load() != nil && m.isFirstHeir(),
	}
	if m.standby != nil && m.standby.session() != nil {
		r.StandsBy = m.standby.host
	}
	return r
}

// canFollow is false for a game that knows nothing of reigns, as behind a wrapper. Its one visit reconnects to whoever hosts.
func (m *member) canFollow() bool { return m.vouchedAt.Load() != 0 }

func (m *member) isFirstHeir() bool { return slices.Index(m.deed.Council.Heirs, m.name) == 0 }

func (m *member) lookAtHost() {
	v := m.visit
	if v.IsOver() && m.heardOf.Term <= m.reign.Term { // removed, refused, or out of patience
		m.deed = deed{}
		m.closeOffice()
		m.lost.Store(nil)
		return
	}
	m.sendReport()
	session, silence := v.session(), v.silence()
	isGone := m.reign.Host == "" || (session == nil && m.wasConnected) // as a tab that has been closed is
	if isGone || silence > doubtAfter {
		m.doubtedAt = time.Now()
	}
	if m.followIfDue(); m.visit != v {
		return
	}
	m.noteLoss(silence)
	if isGone || silence > missAfter {
		m.miss(isGone, silence)
	}
	switch {
	case m.isFirstHeir() && m.holdOffice():
		m.office.Tidy()
	case time.Since(m.missedAt) > calmTime:
		m.closeOffice()
	}
}

// sendReport tells a player's host what is new.
func (m *member) sendReport() {
	v := m.visit
	if v == nil {
		return
	}
	session := v.session()
	if session == nil {
		return
	}
	m.guest.id, m.guest.pass, m.wasConnected = v.ID(), v.caller.knownPass(), true
	if own := m.ownReport(); (own != m.reported || session != m.reportedOn) && v.SendNote(netclock.HostID, note{Report: &own}.encode()) == nil {
		m.reported, m.reportedOn = own, session
	}
}

func (m *member) noteLoss(silence time.Duration) {
	var lost error
	switch trouble := m.visit.caller.trouble(); {
	case silence < lostAfter || len(m.deed.Council.Heirs) == 0:
		m.lost.Store(nil)
		return
	case trouble != nil:
		lost = fmt.Errorf("%w, and nobody can take over, because %w", errHostSilent, trouble)
	default:
		lost = errHostSilent
	}
	m.lost.Store(&lost)
}

func (m *member) miss(isGone bool, silence time.Duration) {
	isSure := isGone || silence > sureAfter+time.Duration(m.slack.Load())
	if (time.Since(m.missedAt) < missGap && isSure == m.wasSure) || !m.holdOffice() {
		return
	}
	m.missedAt, m.wasSure = time.Now(), isSure
	own := m.ownReport()
	m.office.room.send(signal.Message{
		Kind: signal.Miss, Reign: m.reign, Council: m.deed.Council, IsSure: isSure,
		IsAble: own.isFit() && (succession.Fitness(m.fitness.Load()) == succession.Able || silence > lastResortAfter),
	})
}

// holdOffice is false for a player who is no heir.
func (m *member) holdOffice() bool {
	if m.office == nil && m.deed.Charter != nil {
		if m.office, _ = newOffice(m.place, m.deed.Charter, true, m); m.office != nil { // an honest host's limits are legal
			m.office.open(nil)
		}
	}
	return m.office != nil
}

func (m *member) takeHostsNote(from *visit, n note) {
	m.locked(func() {
		switch {
		case !m.canFollow():
		case from == m.visit && n.Deed != nil:
			m.takeDeed(*n.Deed)
		case from == m.visit && n.Reign.Host != from.host && n.Reign.Term >= m.reign.Term && n.Reign.Term > 0:
			if n.HostStays {
				m.deed.Council = m.deed.Council.With(from.host)
			}
			m.follow(n.Reign, n.IsBequeathed)
		case from == m.standby && n.Reign.Host == from.host:
			m.hearOf(n.Reign)
		}
	})
}

func (m *member) takeRendezvousWord(r signal.Reign) {
	m.locked(func() {
		switch {
		case r.Host != "" && (m.reign.Term == 0 || (m.tenure == nil && !m.canFollow())):
			m.reign, m.visit.host = r, r.Host
		case m.tenure != nil:
			m.hearOfRival(r)
		case r.Host == m.name && m.office != nil: // an heir waits for its own line's word, which also names the next heirs
		case m.canFollow():
			m.hearOf(r)
		}
	})
}

// hearOf takes word of a reign from anyone but the host.
func (m *member) hearOf(r signal.Reign) {
	if m.tenure == nil && r.Term > max(m.reign.Term, m.heardOf.Term) {
		m.heardOf = r
		m.followIfDue()
	}
}

// followIfDue leaves a host only when that is not heard. So no heir can lure its players away, and one that hands over can finish.
func (m *member) followIfDue() {
	if m.heardOf.Term > m.reign.Term && (time.Since(m.doubtedAt) < doubtLife || m.visit.session() == nil || m.heardOf.Host == m.visit.host) {
		m.follow(m.heardOf, false)
	}
}

// follow makes this end a player of a reign's host, or that host.
func (m *member) follow(next signal.Reign, isBequeathed bool) {
	if next.Host == m.name && !m.holdOffice() {
		next.Host = ""
	}
	last, crowning := m.visit, m.crowning
	if m.reign = next; last != nil && (next.Host == "" || next.Host == last.host) {
		return
	}
	m.endVisit(last)
	m.lost.Store(nil)
	m.following, m.deed.Council, m.deed.Standby = following{}, m.deed.Council.Without(next.Host), ""
	reign := &succession.Reign{Own: m.guest.id, Run: runOf(next), IsBequeathed: isBequeathed}
	switch v := m.standby; {
	case next.Host == m.name:
		if crowning.Reign == next && !isBequeathed && len(crowning.Council.Heirs) > 0 { // its own deed may be from before an outage
			m.deed.Council = crowning.Council
		}
		reign.Conn = m.succeed(isBequeathed, crowning.IsSure)
	case v != nil && v.host == next.Host && (v.session() != nil || (time.Since(v.beganAt) < callGap && !v.IsOver())):
		m.visit, m.standby, reign.Conn = v, nil, v
		v.Tidy()
	default:
		m.visit = m.visitTo(next.Host)
		reign.Conn = m.visit
	}
	m.current.Store(reign)
}

func runOf(r signal.Reign) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write(binary.BigEndian.AppendUint64([]byte(r.Host), uint64(r.Term))) // never fails
	return hash.Sum64() | 1
}
