package roomlink

import (
	"cmp"
	"fmt"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/succession"
)

const (
	// A host that has heard neither a player nor the rendezvous for fenceAfter stands still, before anyone can have replaced it.
	// With only heirs who are away, that takes longer. After longestFence they have given up, and it plays on.
	fenceAfter, lonelyFenceAfter, longestFence = 1300 * time.Millisecond, 4 * time.Second, 2 * time.Minute
	// A successor whose game has not taken over after presideWait makes way for the next.
	presideWait = 3 * time.Second
	// resignWait is for the rendezvous's answer, and standbyWait for the players to connect to a chosen heir.
	resignWait, standbyWait = 600 * time.Millisecond, 5 * time.Second
	// contestWait is for a successor to give the room back.
	contestWait = 2 * time.Second
)

var errCutOff = fmt.Errorf("%w: this host hears no player, and %w", netclock.ErrTimeout, ErrRendezvous)

// A tenure is a host's side of the succession.
type tenure struct {
	council  council
	abdicate func(succession.Parting) // nil unless a game presides
	// isSuccessor holds until a game has presided. isDoubtful is for one that has taken over by the votes of a few.
	isSuccessor, isDoubtful bool

	contactAt, pingedAt time.Time
	fenceAfter          time.Duration // 0 with no heirs

	handOverAt time.Time // when it was asked for, if it has been
	resigned   map[signal.Name]succession.Parting
	rival      signal.Reign
	rivalAt    time.Time
	isEnding   bool
	ended      chan struct{}
}

func (m *member) beginTenure(c charter) {
	c.IsGuarded = c.IsGuarded || m.options.Admit != nil
	m.tenure = &tenure{ended: make(chan struct{}), resigned: map[signal.Name]succession.Parting{}, council: council{
		charter: c, own: m.ownReport(), host: m.office.Host, routeOf: m.paths.routeOf,
		subjects: map[netclock.PeerID]*subject{}, inherited: m.deed.Council, beganAt: time.Now(),
	}}
	m.guest.invitation.Secret, m.guest.invitation.Page, m.guest.pass = c.Secret, cmp.Or(m.guest.invitation.Page, c.Page), c.Secret.Pass()
	m.guest.noteAnswer()
}

// succeed makes an heir's office the host's.
func (m *member) succeed(isBequeathed, wonByMost bool) succession.Conn {
	o, lastID := m.office, m.deed.Charter.LastID
	if !isBequeathed {
		lastID += skippedIDs
	}
	o.SkipIDs(min(lastID, succession.Founder-1))
	o.isRuling.Store(true)
	m.beginTenure(*m.deed.Charter)
	m.isSuccessor, m.isDoubtful = true, !isBequeathed && !wonByMost
	for peer, r := range o.earlyReports {
		m.council.take(peer, r)
	}
	_ = o.SendNote(netclock.Everyone, note{Reign: m.reign}.encode()) // whoever misses it asks the rendezvous
	return o.Host
}

func (m *member) takePlayersNote(o *office, from netclock.PeerID, n note) {
	m.locked(func() {
		switch {
		case o != m.office || n.Report == nil:
		case m.tenure != nil:
			m.council.take(from, *n.Report)
		default: // it has heard of the change before this end has
			o.earlyReports[from] = *n.Report
		}
	})
}

func (m *member) lookAtPlayers() {
	c := &m.council
	if m.isEnding {
		return
	}
	if c.review() {
		m.tellCouncil()
	}
	m.takeDeed(c.deedFor(m.guest.id))
	m.guardAgainstSplit()
	switch heir := c.heir(c.favourite); {
	case m.rival.Term != 0 && time.Since(m.rivalAt) > contestWait:
		m.stepDown(m.rival, succession.Parting{})
	case m.isSuccessor && len(c.inherited.Heirs) > 0 && time.Since(c.beganAt) > presideWait:
		c.told.Council = signal.Council{Heirs: append(c.inherited.Without("").Heirs[:min(len(c.inherited.Heirs), signal.MaxHeirs-1)], m.name)}
		c.told.Council.Voters = min(c.inherited.Voters+1, len(c.told.Council.Heirs))
		m.deed.Council = c.told.Council
		m.tellCouncil()
		m.vacate(succession.Parting{})
	case m.handOverAt.IsZero():
	case heir == nil:
		m.handOverAt, c.favourite = time.Time{}, netclock.NoPeer
	case (c.allStandBy(heir) && m.ownReport().StandsBy == heir.Name) || time.Since(m.handOverAt) > standbyWait:
		m.handOverAt = time.Time{}
		m.resign(heir, false)
	}
}

func (m *member) tellCouncil() {
	m.office.room.send(signal.Message{Kind: signal.Heirs, Council: m.council.told.Council})
}

// guardAgainstSplit has the game stand still while another host may be running it.
func (m *member) guardAgainstSplit() {
	if silence, isAny := m.council.silence(); isAny && time.Since(m.contactAt) > silence {
		m.contactAt = time.Now().Add(-silence)
	}
	if heardAt := *m.office.room.heardAt.Load(); heardAt.After(m.contactAt) {
		m.contactAt = heardAt
	}
	since, told := time.Since(m.contactAt), m.council.told.Council
	switch {
	case m.fenceAfter != 0 && since > m.fenceAfter: // what it knows of its heirs now is only its own silence
	case len(told.Heirs) == 0:
		m.fenceAfter, m.contactAt = 0, time.Now()
	case told.Voters == 0:
		m.fenceAfter = lonelyFenceAfter
	default:
		m.fenceAfter = fenceAfter
	}
	if m.fenceAfter != 0 && since > m.fenceAfter/3 && time.Since(m.pingedAt) > m.fenceAfter/3 {
		m.pingedAt = time.Now()
		m.office.room.send(signal.Message{Kind: signal.Ping})
	}
	if m.rival.Term != 0 || (m.fenceAfter != 0 && m.fenceAfter < since && since < longestFence) {
		m.lost.Store(&errCutOff)
	} else {
		m.lost.Store(nil)
	}
}

func (m *member) takeSignal(o *office, s signal.Message) {
	m.locked(func() {
		switch {
		case o != m.office:
		case m.tenure != nil:
			m.takeSignalAsHost(s)
		case s.Kind == signal.Opened && s.Reign.Host == m.name && s.Reign.Term <= m.reign.Term: // it has not heard that this end has stepped down
			o.room.send(signal.Message{Kind: signal.Resign, Reign: m.reign, To: m.reign.Host})
		case s.Kind == signal.Opened || s.Kind == signal.Crowned:
			m.wonByMost = s.IsSure
			m.hearOf(s.Reign)
		}
	})
}

func (m *member) takeSignalAsHost(s signal.Message) {
	switch heard := m.council.heard(); s.Kind {
	case signal.Probe:
		m.tellCouncil()
	case signal.Opened, signal.Crowned:
		if s.Reign.Host == m.name {
			m.reign.Term, m.rival = max(m.reign.Term, s.Reign.Term), signal.Reign{}
			m.tellCouncil()
		} else if s.Kind == signal.Opened || s.Reign.Term > m.reign.Term {
			m.meetRival(s.Reign)
		}
	case signal.Contest:
		isOutdone := s.Heard > heard || (s.Heard == heard && s.Reign.Term > m.reign.Term)
		if isOutdone && (m.isDoubtful || heard == 0) {
			m.resigned[s.Reign.Host] = succession.Parting{}
			m.office.room.send(signal.Message{Kind: signal.Resign, Reign: s.Reign, To: s.Reign.Host})
		}
	default:
	}
}

func (m *member) hearOfRival(r signal.Reign) {
	if r.Term > m.reign.Term && r.Host != m.name {
		m.meetRival(r)
	}
}

// meetRival takes the rendezvous's word that another is the host. A host that still has players asks for the room back.
func (m *member) meetRival(r signal.Reign) {
	heard := m.council.heard()
	switch parting, hasResigned := m.resigned[r.Host]; {
	case hasResigned || (heard == 0 && r.Term > m.reign.Term):
		m.stepDown(r, parting)
	case r != m.rival:
		m.rival, m.rivalAt = r, time.Now()
		m.office.room.send(signal.Message{Kind: signal.Contest, Reign: m.reign, Heard: heard})
	}
}

// resign goes on hosting until the rendezvous has answered, so that its round trip costs the players nothing.
func (m *member) resign(heir *subject, quits bool) {
	m.resigned[heir.Name] = succession.Parting{Heir: heir.peer, Quits: quits}
	m.office.room.send(signal.Message{Kind: signal.Resign, Reign: m.reign, To: heir.Name})
}

// vacate leaves the choice to an election.
func (m *member) vacate(parting succession.Parting) {
	m.office.room.send(signal.Message{Kind: signal.Resign, Reign: m.reign})
	m.stepDown(signal.Reign{Term: m.reign.Term}, parting)
}

func (m *member) stepDown(next signal.Reign, parting succession.Parting) {
	t := m.tenure
	if t.isEnding {
		return
	}
	if t.isEnding = true; parting.Heir != netclock.NoPeer {
		t.council.review() // so that the heir knows of the newest player
	}
	abdicate := t.abdicate
	m.running.Go(func() {
		defer close(t.ended)
		if abdicate != nil {
			abdicate(parting)
		}
		m.locked(func() {
			last := note{Reign: next, IsBequeathed: abdicate != nil && parting.Heir != netclock.NoPeer}
			_ = m.office.SendNote(netclock.Everyone, last.encode()) // whoever misses it asks the rendezvous
			m.closeOffice()
			m.tenure = nil
			m.follow(next, false)
			m.watch()
		})
	})
}

// resignNow returns once this end is no host, unless it has nobody to leave the room to. isLeaving counts those who are away too.
func (m *member) resignNow(isLeaving bool) {
	var t *tenure
	var parting succession.Parting
	for deadline, mayCome := time.Now().Add(time.Second), true; mayCome; {
		m.locked(func() {
			if t, mayCome = m.tenure, false; t == nil || t.isEnding {
				return
			}
			t.council.review()
			switch heir := t.council.heir(netclock.NoPeer); {
			case heir != nil && heir.HasWorld && t.abdicate != nil:
				m.resign(heir, true)
				parting = t.resigned[heir.Name]
			case t.council.isNew() && t.abdicate != nil && time.Now().Before(deadline):
				mayCome = true
			case t.council.isNew() || (isLeaving && len(t.council.order) > 0):
				m.vacate(succession.Parting{})
			default:
				t = nil
			}
		})
		if mayCome = mayCome && t != nil && time.Now().Before(deadline.Add(watchGap)); mayCome {
			time.Sleep(watchGap)
		}
	}
	if t == nil {
		return
	}
	select {
	case <-t.ended:
	case <-time.After(resignWait):
		isEnding := false
		m.locked(func() {
			if isEnding = true; m.tenure == t {
				m.stepDown(signal.Reign{Term: m.reign.Term}, parting)
			}
		})
		if isEnding {
			<-t.ended
		}
	}
}
