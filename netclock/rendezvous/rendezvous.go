// Package rendezvous introduces the players of package roomlink to one another by a code, and relays for those who
// have no direct path. It holds no game state, and cannot read what it relays.
//
// netclock/cmd/rendezvous is the whole program. A game's site can instead mount a [Server] at /rendezvous.
package rendezvous

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/ebitempo/ebitempo/netclock/internal/quota"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/web"
	"github.com/ebitempo/ebitempo/netclock/rendezvous/internal/relay"
)

// firstWait is how long a connection may take to say what it wants.
const firstWait = 5 * time.Second

// A Server is the signalling, as an http.Handler on any path, and STUN and the relay on a port of its own. Any goroutine may use it.
type Server struct {
	origins     web.Origins
	isProxy     func(netip.Addr) bool
	connections *quota.Places
	requests    *quota.Rate
	relay       *relay.Relay
	rooms       *directory
	fleet       *fleet
	placer      *placer
	guide       guide
	refusals    *refusals
	aliases     aliases

	lines lines

	open    context.Context
	stop    context.CancelFunc
	keeping sync.WaitGroup
	closing sync.Once
}

// New starts the relay. address is the name or IPv4 address at which players reach this machine. It may end in
// the relay's port, which is otherwise 3478, for both UDP and TCP; with 0 it is any that is free.
func New(address string, options *Options) (*Server, error) {
	o := *cmp.Or(options, &Options{})
	origins, originsErr := web.ParseOrigins(o.Origins)
	isProxy, proxiesErr := o.proxies()
	token, sharingErr := o.checkSharing()
	if err := errors.Join(originsErr, proxiesErr, sharingErr, o.Limits.fill()); err != nil {
		return nil, fmt.Errorf("rendezvous: %w", err)
	}
	r, err := openRelay(address, o)
	if err != nil {
		return nil, fmt.Errorf("rendezvous: %w", err)
	}
	s := &Server{
		origins: origins, isProxy: isProxy, relay: r, rooms: newDirectory(o.Limits), refusals: newRefusals(o.logger()), aliases: newAliases(),
		connections: quota.NewPlaces(3*o.Limits.Rooms, o.Limits.perAddress()), requests: quota.NewRate(int64(o.Limits.perAddress()), 0, time.Minute),
	}
	s.lines.open = map[*line]bool{}
	s.open, s.stop = context.WithCancel(context.Background())
	atlas := newAtlas(o.Store, o.URL, o.logger())
	s.fleet, s.guide = newFleet(token, atlas), guide{atlas, s.rooms, o.Store != nil}
	s.placer = newPlacer(s.fleet, atlas)
	if o.Store != nil || token != "" {
		s.keeping.Go(func() { s.fleet.keep(s.open.Done(), s.guide.entries) })
	}
	return s, nil
}

// ServeHTTP takes a player's WebSocket. Any other request gets a line of text, with status 200 for as long as the server is open.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	origin := r.Header.Get("Origin") // a browser always sends it
	switch {
	case s.open.Err() != nil:
		http.Error(w, "this rendezvous has stopped", http.StatusServiceUnavailable)
	case !strings.EqualFold(r.Header.Get("Upgrade"), "websocket"):
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_, _ = io.WriteString(w, "This is where the players of a game meet. To join, paste your link or code into the game.\n") // the reader has left
	case origin != "" && len(s.origins) > 0 && !s.origins.Allow(origin):
		s.refusals.count("origin")
		http.Error(w, "this origin is not allowed", http.StatusForbidden)
	default:
		s.accept(w, r)
	}
}

func (s *Server) accept(w http.ResponseWriter, r *http.Request) {
	from := peers.IPOf(web.ClientAddr(r, s.isProxy))
	release, ok := s.connections.Take(from)
	if !ok {
		s.refusals.count("connections")
		http.Error(w, "too many connections", http.StatusTooManyRequests)
		return
	}
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true}) // of the origin, which is checked
	if err != nil {                                                                           // Accept has answered
		release()
		return
	}
	l := newLine(socket, from)
	end := func() { l.close(); release() }
	isServed := s.lines.serve(l, func() {
		defer end()
		if refusal := s.serve(l); refusal != nil {
			s.refusals.count(refusal.reason)
			l.refuse(refusal.cause, refusal.text)
		}
	})
	if !isServed {
		end()
	}
}

func (s *Server) serve(l *line) *refusal {
	first, err := l.receive(firstWait)
	switch {
	case err != nil && !errors.Is(err, signal.ErrMalformed):
		return nil
	case first.Version != signal.Version && first.Version != 0:
		return &refusal{"version", signal.OtherVersion, fmt.Sprintf("%d on the rendezvous, %d in the game", signal.Version, first.Version)}
	case err != nil || first.Version == 0:
		return malformed
	case first.Kind == signal.Serve && s.fleet.admits(first.Token):
		return s.fleet.serve(l, first)
	case !s.requests.Spend(l.from, 1):
		return tooOften
	case first.Kind == signal.Serve:
		return wrongSecret
	case first.Kind == signal.Open:
		return s.serveHost(l, first)
	case first.Kind == signal.Join:
		return s.serveCaller(l, first)
	case first.Kind == signal.Seek:
		return s.serveSeeker(l, first)
	}
	return malformed
}

// Stats describe a Server.
type Stats struct {
	// Now: Rooms are players' own, and Relays are relayed addresses. Servers are the dedicated ones at any instance.
	Rooms, Connections, Relays, Servers int
	// Since the start: Calls are introductions of a player to a host.
	Calls, RelayedPackets, RelayedBytes, DroppedPackets uint64
	// Refusals are counted by their reason, such as "wrong_code".
	Refusals map[string]uint64
}

// Stats returns a snapshot.
func (s *Server) Stats() Stats {
	r, refusals := s.relay.Stats(), s.refusals.all()
	if r.Refused > 0 {
		refusals["relays"] = r.Refused
	}
	return Stats{
		Rooms: s.rooms.places.Held(), Connections: s.connections.Held(), Relays: r.Allocations, Refusals: refusals, Servers: s.fleet.count(),
		Calls: s.rooms.calls.Load(), RelayedPackets: r.Packets, RelayedBytes: r.Bytes, DroppedPackets: r.Dropped,
	}
}

// Close ends every connection. Direct matches go on, and their hosts claim their codes from the next server at this address.
func (s *Server) Close() (err error) {
	s.closing.Do(func() {
		s.stop()
		s.lines.closeAll()
		s.keeping.Wait()
		s.rooms.endAll()
		err = s.relay.Close()
	})
	return err
}
