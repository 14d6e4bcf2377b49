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
	// A successor whose game has not taken over after presideWait makes way for the next.
	presideWait = 3 * time.Second
	// resignWait is for the rendezvous's answer, and standbyWait for the players to connect to a chosen heir.
	resignWait, standbyWait = 600 * time.Millisecond, 5 * time.Second
	// contestWait is for a successor to give the room back.
	contestWait = 2 * time.Second
)

var errCutOff = fmt.Errorf("%w: this host does not hear its players, and %w", netclock.ErrTimeout, ErrRendezvous)

// A tenure is a host's side of the succession.
type tenure struct {
	council  council
	presider succession.Host // nil unless a game presides
	// isSuccessor holds until a game has presided. isDoubtful is for one that has taken over by the votes of a few.
	isSuccessor, isDoubtful bool

	fence fence

	handOverAt      time.Time // when it was asked for, if it has been
	resigned        map[signal.Name]netclock.PeerID
	rival           signal.Reign
	rivalAt         time.Time
	isEnding, stays bool
	ended           chan struct{}
}

func (m *member) beginTenure(c charter) {
	c.IsGuarded = c.IsGuarded || m.options.Admit != nil
	m.tenure = &tenure{ended: make(chan struct{}), resigned: map[signal.Name]netclock.PeerID{}, council: council{
		charter: c, own: m.ownReport(), host: m.office.Host, routeOf: m.paths.routeOf,
		subjects: map[netclock.PeerID]*subject{}, beganAt: time.Now(),
	}}
	m.council.inherit(m.deed)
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
	m.reviewCouncil()
	if m.fence.look(c, *m.office.room.heardAt.Load()) {
		m.office.room.send(signal.Message{Kind: signal.Ping})
	}
	if m.rival.Term != 0 || m.fence.isUp {
		m.lost.Store(&errCutOff)
	} else {
		m.lost.Store(nil)
	}
	switch heir := c.heir(c.favourite); {
	case m.rival.Term != 0 && time.Since(m.rivalAt) > contestWait:
		m.stepDown(m.rival, netclock.NoPeer)
	case m.isSuccessor && len(c.order) > 0 && time.Since(c.beganAt) > presideWait:
		m.makeWay()
	case m.handOverAt.IsZero():
	case heir == nil:
		m.handOverAt, c.favourite = time.Time{}, netclock.NoPeer
	case (c.allStandBy(heir) && m.ownReport().StandsBy == heir.Name) || time.Since(m.handOverAt) > standbyWait:
		m.handOverAt = time.Time{}
		m.resign(heir, true)
	}
}

func (m *member) reviewCouncil() {
	if m.council.review() {
		m.tellCouncil()
	}
	m.takeDeed(m.council.deedFor(m.guest.id))
}

func (m *member) tellCouncil() {
	m.office.room.send(signal.Message{Kind: signal.Heirs, Council: m.council.told.Council})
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
			m.crowning = s
			if hasResigned := s.To != ""; hasResigned && m.visit != nil && m.visit.silence() < doubtAfter {
				m.doubtedAt = time.Time{} // an earlier silence is no reason to leave before the host's last word
			}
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
			m.resigned[s.Reign.Host] = netclock.NoPeer
			line := m.council.told.Council.With(m.name) // in case that host fails before it has named its own
			m.office.room.send(signal.Message{Kind: signal.Resign, Reign: s.Reign, To: s.Reign.Host, Council: line})
		}
	default:
	}
}

// hearOfRival takes word from beside the host's own line. A contest must wait for that.
func (m *member) hearOfRival(r signal.Reign) {
	if r.Term > m.reign.Term && r.Host != m.name && m.council.heard() == 0 {
		m.meetRival(r)
	}
}

// meetRival takes the rendezvous's word that another is the host. A host that still has players asks for the room back.
func (m *member) meetRival(r signal.Reign) {
	heard := m.council.heard()
	switch to, hasResigned := m.resigned[r.Host]; {
	case hasResigned || (heard == 0 && r.Term > m.reign.Term):
		m.stepDown(r, to)
	default:
		if r != m.rival {
			m.rival, m.rivalAt = r, time.Now()
		}
		m.office.room.send(signal.Message{Kind: signal.Contest, Reign: m.reign, Heard: heard})
	}
}

// resign goes on hosting until the rendezvous has answered, so that its round trip costs the players nothing.
func (m *member) resign(heir *subject, stays bool) {
	line := m.council.told.Council
	if m.resigned[heir.Name], m.stays = heir.peer, stays; stays { // in case the heir fails before it has named its own
		line = line.With(m.name)
	}
	m.office.room.send(signal.Message{Kind: signal.Resign, Reign: m.reign, To: heir.Name, Council: line})
}

// makeWay has a successor vacate, and stand last in line.
func (m *member) makeWay() {
	m.council.review()
	m.council.told.Council = m.council.told.Council.With(m.name)
	m.deed.Council = m.council.told.Council
	m.tellCouncil()
	m.vacate()
}

// vacate leaves the choice to an election.
func (m *member) vacate() {
	m.office.room.send(signal.Message{Kind: signal.Resign, Reign: m.reign})
	m.stepDown(signal.Reign{Term: m.reign.Term}, netclock.NoPeer)
}

func (m *member) stepDown(next signal.Reign, to netclock.PeerID) {
	t := m.tenure
	if t.isEnding {
		return
	}
	if t.isEnding = true; to != netclock.NoPeer {
		t.council.review() // so that the heir knows of the newest player
	}
	game := t.presider
	m.running.Go(func() {
		defer close(t.ended)
		if game != nil {
			game.Abdicate(to)
		}
		m.locked(func() {
			last := note{Reign: next, IsBequeathed: game != nil && to != netclock.NoPeer, HostStays: t.stays}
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
	var to netclock.PeerID
	for deadline, mayCome := time.Now().Add(time.Second), true; mayCome; {
		m.locked(func() {
			if t, mayCome = m.tenure, false; t == nil || t.isEnding {
				return
			}
			t.council.review()
			switch heir := t.council.heir(netclock.NoPeer); {
			case heir != nil && heir.HasWorld && t.presider != nil:
				t.presider.Quit()
				m.resign(heir, false)
				to = heir.peer
			case (t.council.isNew() || (heir != nil && heir.IsAttentive)) && t.presider != nil && time.Now().Before(deadline):
				mayCome = true // an heir is still connecting, or still loading the world
			case t.council.isNew() || (isLeaving && t.council.mayGoOn()):
				m.vacate()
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
				m.stepDown(signal.Reign{Term: m.reign.Term}, to)
			}
		})
		if isEnding {
			<-t.ended
		}
	}
}
