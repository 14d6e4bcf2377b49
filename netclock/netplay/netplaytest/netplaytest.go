// Package netplaytest plays a netplay game in a test: a host and its clients on bad links, over real QUIC in virtual time.
// A minute of play takes a second or two.
package netplaytest

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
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
	// Options are those of every game, unless Match.JoinWith is given others. A PlayerName and a SeatSecret are the host's alone.
	Options netplay.Options
	// HostInput, if set, makes the host a player.
	HostInput func() I
	// Seed decides Turn.Rand and NewID in each tick, and the links' delays and losses.
	// QUIC draws numbers of its own, so a player may join a tick sooner in one run than in another.
	Seed uint64
	// Network makes the links. Default: plain QUIC. With a *roomsim.Room they are joined by a code, and another player takes over from a host that goes.
	Network Network
}

// A Network makes a match's links, the host's first. Only the test's goroutine uses it.
type Network interface {
	Connect(path *netsim.Path) (netclock.Conn, error)
	Close() error
}

type quicNetwork struct{ host *quicsim.Host }

func (n *quicNetwork) Connect(path *netsim.Path) (_ netclock.Conn, err error) {
	if n.host != nil {
		return n.host.Connect(path, &quiclink.Options{Reconnect: 5 * time.Minute})
	}
	n.host, err = quicsim.NewHost(nil)
	return n.host, err
}

func (n *quicNetwork) Close() error { return n.host.Close() }

// A Match is a host and those who have joined it. All of it belongs to the test's goroutine.
type Match[W, I any] struct {
	// Host is whoever hosts now. One that has been replaced is among the Clients.
	Host    *Peer[W, I]
	Clients []*Peer[W, I]
	// BeforeStart, if set, is given each later client's game, to make a command or add a player.
	BeforeStart func(*netplay.Game[W, I])

	t       *testing.T
	rules   netplay.Rules[W, I]
	setup   Setup[I]
	network Network
	plan    plan.Plan[W]
	killed  []*Peer[W, I]
}

// Run starts a host, calls test, and closes everything. A game's own fault, such as one that Options.Check finds, fails the test.
func Run[W, I any](t *testing.T, rules netplay.Rules[W, I], setup Setup[I], test func(t *testing.T, m *Match[W, I])) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		m := &Match[W, I]{t: t, rules: rules, setup: setup, network: cmp.Or[Network](setup.Network, &quicNetwork{})}
		defer m.close()
		m.Host = m.connect(netsim.Profile{}, setup.HostInput, rules, withSecret(setup.Options))
		if m.Host.isServer = setup.HostInput == nil; setup.Network == nil {
			m.Host.Path = nil
		}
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
	all := append(m.peers(), m.killed...)
	for _, p := range slices.Backward(all) {
		p.leaving.Wait() // A second Close would wait on a lock, and virtual time would stand still.
		p.Game.Clock().Stop()
	}
	if m.setup.Network != nil {
		for _, p := range all {
			_ = p.Conn.Close()
		}
		defer time.Sleep(time.Hour) // lets the last packets land
	}
	_ = m.network.Close() // what a cut link has not delivered is of no interest
}

// Join adds a client on one of netsim's named links, such as "wifi". With a nil input it is a spectator.
// It reconnects by itself for five minutes, or as its Network has it.
func (m *Match[W, I]) Join(link string, input func() I) *Peer[W, I] {
	m.t.Helper()
	profile, err := netsim.Named(link)
	must(m.t, err)
	options := m.setup.Options
	if options.PlayerName != "" {
		options.PlayerName = fmt.Sprint("Client ", len(m.Clients)+len(m.killed)+1)
	}
	options.SeatSecret = "" // the host's
	return m.JoinWith(profile, input, m.rules, options)
}

// JoinWith is Join for any link, and for a client that differs from the host.
func (m *Match[W, I]) JoinWith(link netsim.Profile, input func() I, rules netplay.Rules[W, I], options netplay.Options) *Peer[W, I] {
	m.t.Helper()
	p := m.connect(link, input, rules, withSecret(options))
	m.Clients = append(m.Clients, p)
	return p
}

func withSecret(options netplay.Options) netplay.Options {
	if options.SeatSecret == "" && !options.RememberSeat {
		options.SeatSecret = rand.Text()
	}
	return options
}

// Kill ends a peer with no goodbye, as a crash does. The host can be killed only with a Network.
func (m *Match[W, I]) Kill(p *Peer[W, I]) {
	p.Path.Cut(24 * time.Hour)
	p.Leave()
}

// Restart kills a peer, and starts it again with its seat's secret and no more: at once, or as soon as its room has a host. The result takes a client's place in Clients.
func (m *Match[W, I]) Restart(client *Peer[W, I]) *Peer[W, I] {
	m.t.Helper()
	m.Kill(client)
	p := client.startAgain()
	if i := slices.Index(m.Clients, client); i >= 0 {
		m.Clients[i], m.killed = p, append(m.killed, client)
	} else {
		m.Clients = append(m.Clients, p)
	}
	return p
}

// Sleep has the machine of a client or of the host stand still from now on for a time, as a laptop does that is shut. Play goes on for the others.
func (m *Match[W, I]) Sleep(p *Peer[W, I], d time.Duration) {
	m.t.Helper()
	p.due = time.Now().Add(d)
	if p.Path != nil {
		p.Path.Cut(d)
	}
	for i := 0; i < len(m.Clients) && p.Path == nil; i++ {
		m.Clients[i].Path.Cut(d)
	}
	if p == m.Host && !p.isServer { // its match has a goroutine of its own
		must(m.t, p.Game.Control(func(netclock.HostControls) { time.Sleep(d) }))
	}
}

func (m *Match[W, I]) connect(link netsim.Profile, input func() I, rules netplay.Rules[W, I], options netplay.Options) *Peer[W, I] {
	m.t.Helper()
	path := netsim.NewPath(link, m.setup.Seed<<16+uint64(len(m.Clients)+len(m.killed)))
	p := m.newPeer(rules, input, &options, m.dial(path))
	p.Path, p.startAgain = path, func() *Peer[W, I] { return m.connect(link, input, rules, options) }
	return p
}

// dial plays on while a room is being joined, and waits up to a minute for one that is between two hosts.
func (m *Match[W, I]) dial(path *netsim.Path) (conn netclock.Conn) {
	m.t.Helper()
	var err error
	if m.setup.Network == nil || m.Host == nil {
		conn, err = m.network.Connect(path)
		must(m.t, err)
		return conn
	}
	done, isTaken := make(chan struct{}), false
	go func() {
		defer close(done)
		for end := time.Now().Add(time.Minute); ; time.Sleep(time.Second) {
			if conn, err = m.network.Connect(path); err == nil || time.Now().After(end) || errors.Is(err, netclock.ErrRefused) {
				return
			}
		}
	}()
	defer func() {
		if <-done; !isTaken && err == nil { // the test has failed meanwhile
			_ = conn.Close()
		}
	}()
	for !isTaken {
		select {
		case <-done:
			isTaken = true
		default:
			m.Play(10 * time.Millisecond)
		}
	}
	must(m.t, err)
	return conn
}

// followHost goes by the newest claim, since a host that is cut off learns late that it is none.
func (m *Match[W, I]) followHost(p *Peer[W, I]) {
	hosted := p.hosts
	p.hosts = p.View.Lost == nil && slices.ContainsFunc(p.View.Here, func(here netplay.Presence) bool { return here.Hosts && here.ID == p.View.Me })
	if i := slices.Index(m.Clients, p); i >= 0 && p.hosts && (!hosted || !m.Host.hosts) {
		m.Host, m.Clients[i] = p, m.Host
	}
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
		m.followHost(next)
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
		_ = m.Host.Game.Control(func(h netclock.HostControls) { _, _ = h.Pause() }) // there may be no match on, or a new host on its way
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
		if p.isLeaving || p.Game.Clock().Link() == nil || p.Game.Err() != nil {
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
