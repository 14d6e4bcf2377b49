package roomlink

import (
	"bytes"
	"cmp"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/succession"
)

const (
	// An heir counts as gone, and gets no vote, after goneAfter of silence.
	goneAfter = 3 * time.Second
	// A new first heir makes every player dial, so a shorter round trip counts only once it has lasted for nearerFor.
	nearerFor = 10 * time.Second
	// The relay's cost is in the round trip. relayHandicap is for the others' ways to such a player, which would probably need it too.
	relayHandicap = 50 * time.Millisecond
)

// A subject is a peer whose game could follow a new host.
type subject struct {
	report
	peer      netclock.PeerID
	session   peers.Watched // nil while it is away
	silence   time.Duration
	roundTrip time.Duration

	toldDeed    []byte
	toldVersion int
}

func (s *subject) isHere() bool { return s.session != nil && s.silence < goneAfter }

// hasReported is false for an heir of the last host's, until its first report to this one.
func (s *subject) hasReported() bool { return s.TicketKey != "" }

// A council is a host's choice of its heirs. Its member's lock is over it.
type council struct {
	charter  charter
	own      report
	host     *peers.Host
	routeOf  func(peers.Watched) (Route, bool)
	subjects map[netclock.PeerID]*subject

	nominees    []succession.Nominee
	hasNominees bool       // or else a successor's game has yet to take over
	order       []*subject // the best first
	favourite   netclock.PeerID
	// nearer has been nearer than the first heir since nearerAt.
	nearer   *subject
	nearerAt time.Time
	beganAt  time.Time

	told     deed // with no tickets
	version  int
	standing succession.Standing
}

func (c *council) take(from netclock.PeerID, r report) {
	isTaken := func(s *subject) bool { return s.Name == r.Name && s.peer != from && s.isHere() }
	if r.Name == c.own.Name || slices.ContainsFunc(c.order, isTaken) {
		return
	}
	if c.subjects[from] == nil {
		c.subjects[from] = &subject{}
		if i := slices.IndexFunc(c.order, func(s *subject) bool { return s.Name == r.Name && s.peer == netclock.NoPeer }); i >= 0 {
			c.subjects[from] = c.order[i]
		}
		c.subjects[from].peer = from
	}
	if s := c.subjects[from]; s.TicketKey != r.TicketKey {
		c.version++
	}
	c.subjects[from].report = r
}

// nominate takes the players who have places, and reports whether one has yet to be put in line.
func (c *council) nominate(nominees []succession.Nominee) (hasNewcomer bool) {
	c.nominees, c.hasNominees = nominees, true
	return slices.ContainsFunc(nominees, func(n succession.Nominee) bool {
		return c.subjects[n.Peer] != nil && !slices.Contains(c.order, c.subjects[n.Peer])
	})
}

// mayGoOn reports whether any player has the world, or may have: one who is away, or has yet to report.
func (c *council) mayGoOn() bool {
	return slices.ContainsFunc(c.order, func(s *subject) bool { return s.HasWorld || !s.isHere() || !s.hasReported() })
}

// silence returns the time within which so many of the players have all been heard, or false if fewer are connected.
func (c *council) silence(count int) (_ time.Duration, areThere bool) {
	var silences []time.Duration
	for _, s := range c.order {
		if s.session != nil {
			silences = append(silences, s.silence)
		}
	}
	if slices.Sort(silences); len(silences) < count {
		return 0, false
	}
	return silences[count-1], true
}

// heard counts the players who surely still follow this host.
func (c *council) heard() (count int) {
	for _, s := range c.subjects {
		if s.session != nil && s.session.Silence() < missAfter {
			count++
		}
	}
	return count
}

// heir returns the one to hand over to now, or nil.
func (c *council) heir(peer netclock.PeerID) *subject {
	for _, s := range c.heirs() {
		if s.isHere() && (peer == netclock.NoPeer || s.peer == peer) {
			return s
		}
	}
	return nil
}

func (c *council) heirs() []*subject { return c.order[:min(len(c.order), signal.MaxHeirs)] }

// inherit keeps the last host's heirs in line, though they have yet to connect.
func (c *council) inherit(last deed) {
	c.told.Council = last.Council // the rendezvous may ask before the first review
	for _, name := range last.Council.Heirs {
		s := &subject{report: report{Name: name}, peer: last.Peers[name]}
		if c.order = append(c.order, s); s.peer != netclock.NoPeer { // or else that comes with its report
			c.subjects[s.peer] = s
		}
	}
}

// isNew holds while the players of the last host may be on their way.
func (c *council) isNew() bool { return len(c.order) > 0 && time.Since(c.beganAt) < goneAfter }

// allStandBy reports whether every player who is here has connected to an heir.
func (c *council) allStandBy(heir *subject) bool {
	for _, s := range c.subjects {
		if s != heir && s.isHere() && s.StandsBy != heir.Name {
			return false
		}
	}
	return true
}

// review ranks the players, and tells each what is new. It reports whether the heirs have changed.
func (c *council) review() (hasChanged bool) {
	c.look()
	c.rank()
	next := deed{Peers: map[signal.Name]netclock.PeerID{}}
	c.standing = succession.Standing{}
	for i, s := range c.heirs() {
		if next.Council.Heirs, next.Peers[s.Name] = append(next.Council.Heirs, s.Name), s.peer; s.isHere() || c.isNew() {
			next.Council.Voters++
		}
		if s.isHere() {
			c.standing.Heirs = append(c.standing.Heirs, s.peer)
		}
		if i == 0 && s.TakesCalls {
			next.Standby = s.Name
		}
	}
	c.charter.LastID = c.host.SkipIDs(0)
	next.Charter = new(c.charter)
	hasChanged = !reflect.DeepEqual(next.Council, c.told.Council)
	if !reflect.DeepEqual(next, c.told) {
		c.told, c.version = next, c.version+1
	}
	for _, s := range c.subjects {
		if s.IsAttentive && s.isHere() {
			c.standing.Attentive = append(c.standing.Attentive, s.peer)
		}
		c.tell(s)
	}
	slices.Sort(c.standing.Attentive)
	return hasChanged
}

// look follows the connections, and makes the order that of the nominees who have reported.
func (c *council) look() {
	isNominee := map[*subject]bool{}
	for _, s := range c.order {
		isNominee[s] = !c.hasNominees || (s.peer == netclock.NoPeer && c.isNew())
	}
	for _, n := range c.nominees {
		if s := c.subjects[n.Peer]; s != nil {
			if s.roundTrip, isNominee[s] = n.RoundTrip, true; !slices.Contains(c.order, s) {
				c.order = append(c.order, s)
			}
		}
	}
	c.order = slices.DeleteFunc(c.order, func(s *subject) bool { return !isNominee[s] })
	maps.DeleteFunc(c.subjects, func(_ netclock.PeerID, s *subject) bool {
		session, _ := c.host.SessionOf(s.peer).(peers.Watched)
		if session != s.session {
			s.session, s.toldDeed, s.toldVersion = session, nil, 0
		}
		if session != nil {
			s.silence = session.Silence()
			if route, _ := c.routeOf(session); route.Relayed {
				s.roundTrip += relayHandicap
			}
		}
		return session == nil && !isNominee[s]
	})
}

// rank moves a player up only past those who are clearly worse, so that the order does not follow every change of a round trip.
func (c *council) rank() {
	if len(c.order) < 2 || !c.isBetter(c.order[1], c.order[0], true) {
		c.nearer = nil
	} else if c.nearer != c.order[1] {
		c.nearer, c.nearerAt = c.order[1], time.Now()
	}
	isFree := func(s *subject) bool {
		return c.told.Standby == "" || (s == c.nearer && time.Since(c.nearerAt) > nearerFor)
	}
	for i := range c.order {
		for ; i > 0 && c.isBetter(c.order[i], c.order[i-1], i > 1 || isFree(c.order[i])); i-- {
			c.order[i], c.order[i-1] = c.order[i-1], c.order[i]
		}
	}
}

func (c *council) isBetter(a, b *subject, tripCounts bool) bool {
	grade := func(s *subject) []byte {
		return []byte{demerit(!s.isHere()), demerit(s.peer != c.favourite), demerit(!s.isFit()), demerit(!s.HasWorld),
			demerit(c.charter.IsGuarded && !s.HasAdmit), byte(s.Device)}
	}
	isNearer := tripCounts && a.roundTrip+a.roundTrip/4+5*time.Millisecond < b.roundTrip
	return cmp.Or(bytes.Compare(grade(a), grade(b)), -int(demerit(isNearer))) < 0
}

func demerit(applies bool) byte {
	if applies {
		return 1
	}
	return 0
}

func (c *council) tell(s *subject) {
	if s.session == nil || s.toldVersion == c.version {
		return
	}
	d := c.deedFor(s.peer)
	if !slices.Contains(c.heirs(), s) {
		d.Charter = nil
	}
	if data := (note{Deed: &d}).encode(); bytes.Equal(data, s.toldDeed) || c.host.SendNote(s.peer, data) == nil {
		s.toldDeed, s.toldVersion = data, c.version
	}
}

func (c *council) deedFor(peer netclock.PeerID) deed {
	d := c.told
	d.Tickets = map[signal.Name][]byte{c.own.Name: c.own.TicketKey.Ticket(peer)}
	for _, heir := range c.heirs() {
		if heir.hasReported() {
			d.Tickets[heir.Name] = heir.TicketKey.Ticket(peer)
		}
	}
	return d
}
