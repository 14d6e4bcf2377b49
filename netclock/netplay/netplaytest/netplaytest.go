// Package netplaytest plays a netplay game in a test: a host and its clients on bad links, over real QUIC in virtual time.
// A minute of play takes a second or two.
package netplaytest

import (
	"crypto/rand"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/plan"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/netsim/quicsim"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

// A Setup is the host's side of a test. The zero value is a dedicated server with the defaults.
type Setup[I any] struct {
	// Config is that of every clock. Unless it has a Now, the clients' crystals run 50 ppm fast.
	Config netclock.Config
	// Options are those of every game, unless Match.JoinWith is given others.
	Options netplay.Options
	// HostInput, if set, makes the host a player.
	HostInput func() I
	// Seed decides Turn.Rand and NewID in each tick, and the links' delays and losses.
	// QUIC draws numbers of its own, so a player may join a tick sooner in one run than in another.
	Seed uint64
}

// A Match is a host and those who have joined it. All of it belongs to the test's goroutine.
type Match[W, I any] struct {
	Host    *Peer[W, I]
	Clients []*Peer[W, I]
	// BeforeStart, if set, is given each later client's game, to make a command or add a player.
	BeforeStart func(*netplay.Game[W, I])

	t       *testing.T
	rules   netplay.Rules[W, I]
	setup   Setup[I]
	network *quicsim.Host
	plan    plan.Plan[W]
	killed  []*Peer[W, I]
}

// Run starts a host, calls test, and closes everything. A game's own fault, such as one that Options.Check finds, fails the test.
func Run[W, I any](t *testing.T, rules netplay.Rules[W, I], setup Setup[I], test func(t *testing.T, m *Match[W, I])) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		network, err := quicsim.NewHost(nil)
		must(t, err)
		m := &Match[W, I]{t: t, rules: rules, setup: setup, network: network}
		defer m.close()
		m.Host = m.newPeer(rules, setup.HostInput, &setup.Options, network)
		m.Host.isServer = setup.HostInput == nil
		catalog, _ := plan.NewCatalog(rules.Types, rules.Shared) // the host has done the same
		m.plan, _ = plan.For[W](catalog)
		test(t, m)
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (m *Match[W, I]) peers() []*Peer[W, I] {
	if m.Host == nil {
		return nil
	}
	return append([]*Peer[W, I]{m.Host}, m.Clients...)
}

func (m *Match[W, I]) close() {
	for _, p := range m.peers() {
		p.Game.Clock().Stop()
	}
	for _, p := range append(m.peers(), m.killed...) {
		p.leaving.Wait() // A second Close would wait on a lock, and virtual time would stand still.
	}
	_ = m.network.Close() // what a cut link has not delivered is of no interest
}

// Join adds a client on one of netsim's named links, such as "wifi". With a nil input it is a spectator.
// It reconnects by itself for five minutes.
func (m *Match[W, I]) Join(link string, input func() I) *Peer[W, I] {
	m.t.Helper()
	profile, err := netsim.Named(link)
	must(m.t, err)
	return m.JoinWith(profile, input, m.rules, m.setup.Options)
}

// JoinWith is Join for any link, and for a client that differs from the host.
func (m *Match[W, I]) JoinWith(link netsim.Profile, input func() I, rules netplay.Rules[W, I], options netplay.Options) *Peer[W, I] {
	m.t.Helper()
	if options.SeatSecret == "" && !options.RememberSeat {
		options.SeatSecret = rand.Text()
	}
	p := m.connect(link, input, rules, options)
	m.Clients = append(m.Clients, p)
	return p
}

// Restart kills a client with no goodbye, and starts it again at once with its seat's secret and no more. The result takes its place in Clients.
func (m *Match[W, I]) Restart(client *Peer[W, I]) *Peer[W, I] {
	m.t.Helper()
	client.Path.Cut(24 * time.Hour)
	client.Leave()
	p := client.startAgain()
	m.Clients[slices.Index(m.Clients, client)], m.killed = p, append(m.killed, client)
	return p
}

// Sleep has the machine of a client or of the host stand still from now on for a time, as a laptop does that is shut. Play goes on for the others.
func (m *Match[W, I]) Sleep(p *Peer[W, I], d time.Duration) {
	m.t.Helper()
	p.due = time.Now().Add(d)
	for _, client := range m.Clients {
		if p == client || p == m.Host {
			client.Path.Cut(d)
		}
	}
	if p == m.Host && !p.isServer { // its match has a goroutine of its own
		must(m.t, p.Game.Control(func(netclock.HostControls) { time.Sleep(d) }))
	}
}

func (m *Match[W, I]) connect(link netsim.Profile, input func() I, rules netplay.Rules[W, I], options netplay.Options) *Peer[W, I] {
	m.t.Helper()
	path := netsim.NewPath(link, m.setup.Seed<<16+uint64(len(m.Clients)+len(m.killed)))
	conn, err := m.network.Connect(path, &quiclink.Options{Reconnect: 5 * time.Minute})
	must(m.t, err)
	p := m.newPeer(rules, input, &options, conn)
	p.Path, p.startAgain = path, func() *Peer[W, I] { return m.connect(link, input, rules, options) }
	return p
}

// Play runs every peer's frames for a time.
func (m *Match[W, I]) Play(d time.Duration) {
	m.t.Helper()
	for end, peers := time.Now().Add(d), m.peers(); ; {
		next := peers[0]
		for _, p := range peers {
			if p.due.Before(next.due) {
				next = p
			}
		}
		if next.due.After(end) {
			time.Sleep(time.Until(end))
			return
		}
		time.Sleep(time.Until(next.due))
		next.frame()
		if err := next.Game.Err(); err != nil && !next.MayFail {
			m.t.Fatal(err)
		}
	}
}

// Settle pauses the match, fails the test unless every client comes to have exactly what the host lets it see,
// and returns the host's world. By then every effect has been given. The match stays paused.
func (m *Match[W, I]) Settle() W {
	m.t.Helper()
	const quietTime, patience = 2 * time.Second, 60
	var difference string
	for range patience {
		must(m.t, m.Host.Game.Control(func(h netclock.HostControls) { _, _ = h.Pause() })) // with no match on, there is nothing to stop
		m.Play(quietTime)
		if difference = m.difference(); difference == "" && m.Host.Game.Clock().Scale() == 0 {
			m.Play(quietTime)
			world, _ := m.Host.Game.Confirmed()
			return world
		}
	}
	m.t.Fatal("netplaytest: a client is not in the host's state: " + difference)
	panic("unreachable")
}

// difference is "" if there is none.
func (m *Match[W, I]) difference() string {
	for _, p := range m.Clients {
		if p.Game.Clock().Link() == nil || p.Game.Err() != nil {
			continue
		}
		truth, trueTick := m.Host.Game.Confirmed()
		world, tick := p.Game.Confirmed()
		if tick != trueTick {
			return "it is at another tick"
		}
		visible := &truth
		for _, trim := range []func(*W, netplay.PlayerID){m.rules.Cull, m.rules.Hide} {
			if whole := visible; trim != nil {
				visible = new(W)
				must(m.t, m.plan.CopyAll(nil, visible, whole))
				trim(visible, p.View.Me)
			}
		}
		if field, differs := m.plan.Difference(&world, visible); differs {
			return field
		}
	}
	return ""
}
