package roomlink

import (
	"context"
	"errors"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/succession"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/traverse"
)

// A place is what stays the same for one end of a room, whoever hosts.
type place struct {
	options   Options
	venue     *traverse.Venue
	game      string
	paths     *paths
	own       *ownRendezvous
	key       signal.Key
	ticketKey peers.TicketKey
}

// A listener is told what comes to an office or a visit, on their goroutines.
type listener interface {
	takeSignal(*office, signal.Message)
	takePlayersNote(*office, netclock.PeerID, note)
	takeHostsNote(*visit, note)
	takeRendezvousWord(signal.Reign)
	knownReign() signal.Reign
	hasHeirs() bool
}

// A member is one end of a room, as its host or as a player. It is the listener of its parts, and a succession.Room.
type member struct {
	place
	name      signal.Name
	running   sync.WaitGroup
	closed    chan struct{}
	watching  sync.Once
	current   atomic.Pointer[succession.Reign]
	lost      atomic.Pointer[error]
	fitness   atomic.Uint32
	slack     atomic.Int64
	vouchedAt atomic.Int64 // since madeAt
	madeAt    time.Time

	mu        sync.Mutex
	isOver    bool // it begins nothing more
	guest     guest
	reign     signal.Reign
	deed      deed
	tickets   map[signal.Name][]byte
	office    *office // a host's, or an heir's
	standby   *visit  // to the first heir
	*tenure           // nil on a player
	following         // zero on a host
}

func newMember(p place, invitation signal.Invitation) *member {
	p.paths, p.key, p.ticketKey = newPaths(), signal.NewKey(), peers.NewTicketKey()
	m := &member{place: p, name: p.key.Name(), closed: make(chan struct{}), madeAt: time.Now(), tickets: map[signal.Name][]byte{}}
	m.guest.invitation, m.guest.pass = invitation, invitation.Secret.Pass()
	m.guest.answered, m.guest.noteAnswer = context.WithCancel(context.Background())
	return m
}

// watchGap is the time between two looks at the host, or at the players.
const watchGap = 50 * time.Millisecond

// watch begins only with a game that can change its host, so that any other room costs nothing.
func (m *member) watch() {
	m.watching.Do(func() {
		m.running.Go(func() {
			for ticker := time.NewTicker(watchGap); ; {
				select {
				case <-m.closed:
					ticker.Stop()
					return
				case <-ticker.C:
					m.locked(m.look)
				}
			}
		})
	})
}

// locked does nothing once the member is over.
func (m *member) locked(do func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.isOver {
		do()
	}
}

func (m *member) look() {
	if m.tenure != nil {
		m.lookAtPlayers()
	} else {
		m.lookAtHost()
	}
	m.keepStandby()
}

func (m *member) takeDeed(d deed) {
	const mostTickets = 256
	if len(m.tickets) > mostTickets {
		clear(m.tickets)
	}
	maps.Copy(m.tickets, d.Tickets) // the old ones stay, for a host that this end has not heard of
	m.deed = d
}

// keepStandby holds a connection to the first heir.
func (m *member) keepStandby() {
	const retryAfter = 5 * time.Second
	want := m.deed.Standby
	if want == m.name || m.isOver {
		want = ""
	}
	if v := m.standby; v != nil && (v.host != want || v.id != m.guest.id || (v.IsOver() && time.Since(v.beganAt) > retryAfter)) {
		m.endVisit(v)
		m.standby = nil
	}
	if m.standby != nil {
		m.standby.Tidy()
	} else if want != "" {
		m.standby = m.visitTo(want)
	}
}

func (m *member) visitTo(host signal.Name) *visit {
	g := m.guest
	g.ticket = m.tickets[host]
	return newVisit(m.place, g, host, m)
}

// errMovedOn is a reason that gives up no seat.
var errMovedOn = peers.NewReason(peers.CodeTimeout, "the room is changing its host")

// endVisit takes nil too.
func (m *member) endVisit(v *visit) {
	if v != nil {
		v.isPast.Store(true)
		m.running.Go(func() { _ = v.close(errMovedOn) }) // the game sends the new host what matters
	}
}

func (m *member) closeOffice() {
	if o := m.office; o != nil {
		m.office = nil
		m.running.Go(func() { _ = o.close(errMovedOn) }) // the same
	}
}

func (m *member) knownReign() (r signal.Reign) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.reign
}

func (m *member) hasHeirs() (has bool) {
	m.locked(func() { has = len(m.deed.Council.Heirs) > 0 })
	return has
}

func (m *member) invitation() signal.Invitation {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.guest.invitation
}

// close hands a host's room over, unless there is a reason to end it for all.
func (m *member) close(reason string) error {
	if reason == "" {
		m.resignNow(true)
	}
	err := m.shutDown(reason)
	m.running.Wait()
	m.paths.closing.Wait()
	m.own.close()
	return err
}

func (m *member) shutDown(reason string) error {
	var office *office
	var visits [2]*visit
	farewell := errMovedOn
	m.mu.Lock()
	if m.watching.Do(func() {}); !m.isOver {
		close(m.closed)
	}
	if m.tenure != nil {
		farewell = peers.NewReason(peers.CodeHostLeft, reason)
	}
	m.isOver, office, visits = true, m.office, [2]*visit{m.visit, m.standby}
	m.office, m.visit, m.standby = nil, nil, nil
	m.lost.Store(&netclock.ErrClosed)
	m.mu.Unlock()

	var closing sync.WaitGroup
	var errs [3]error
	for i, v := range visits {
		if v != nil {
			closing.Go(func() { errs[i] = v.close(peers.Reason{Code: peers.CodeClosed}) })
		}
	}
	if office != nil {
		errs[2] = office.close(farewell)
	}
	closing.Wait()
	return errors.Join(errs[:]...)
}
