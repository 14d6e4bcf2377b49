package roomlink

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/hedge"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/succession"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/webnet"
)

// serverGap is how long a server is tried alone, before another is too. That allows for its fallback to WebSocket.
const serverGap = 2 * time.Second

// A server has a new key at each start, unless it keeps one.
var errRestarted = fmt.Errorf("%w: its server has gone, and another has that address now", ErrNoRoom)

// NewMatch has a dedicated server make a match for this player, which others join by its code. Package matchserver is such a server.
// It returns once that has let the player in. Beside Join's errors it has ErrNoServer.
func NewMatch(game string, options *Options) (*Conn, error) {
	return seek(game, options, signal.NewRoom)
}

// QuickPlay is NewMatch for the fullest of quick play's matches that has a place. If there is none, it makes one.
func QuickPlay(game string, options *Options) (*Conn, error) {
	return seek(game, options, signal.OpenRoom)
}

func seek(game string, options *Options, room string) (conn *Conn, err error) {
	o, optionsErr := settle(game, options)
	venue, venueErr := o.venue(signal.Invitation{})
	if err := errors.Join(optionsErr, venueErr, peers.ClientOptions{JoinData: o.JoinData, Reconnect: o.Reconnect}.Validate()); err != nil {
		return nil, fmt.Errorf("roomlink: %w", err)
	}
	return joinServer(place{options: o, venue: venue, game: game}, signal.Invitation{Page: o.Page}, room, signal.Message{})
}

// A servedError is a rendezvous's word that a match is on a dedicated server.
type servedError struct{ signal.Message }

func (servedError) Error() string { return "this match is on a dedicated server" }

// A served is a player's end of a match on a dedicated server.
type served struct {
	*peers.Client
	finder *finder
	link   signal.Invitation
}

// joinServer asks the rendezvous for a server, unless it is given that answer.
func joinServer(p place, link signal.Invitation, room string, direct signal.Message) (*Conn, error) {
	f := &finder{place: p, room: room, direct: direct}
	for attempt := 1; ; attempt++ {
		client := peers.Connect(f.dial, peers.ClientOptions{JoinData: p.options.JoinData, Reconnect: p.options.Reconnect, Room: room})
		err := client.Wait(context.Background()) // each of its attempts has a bound
		if err == nil {
			f.isSettled.Store(true)
			link.Code, link.Secret, link.Page = signal.Code(client.Room()), "", cmp.Or(link.Page, pageURL(), siteOf(p.venue))
			return newConn(&served{client, f, link}), nil
		}
		_ = client.Close() // nothing was sent
		wasReached := f.close()
		if errors.Is(err, peers.ErrBusy) {
			return nil, fmt.Errorf("%w: the server takes no more matches just now", ErrBusy)
		} else if !wasReached || !errors.Is(err, netclock.ErrTimeout) || attempt == attempts { // or else it has died before its welcome
			return nil, err
		}
	}
}

func (*served) Succession() succession.Room             { return nil }
func (*served) counters() netclock.Counters             { return netclock.Counters{} }
func (s *served) invitation() (signal.Invitation, bool) { return s.link, true }

func (s *served) route(to netclock.PeerID) (Route, bool) {
	dialer := s.finder.dialer.Load()
	if dialer == nil || s.SessionOf(to) == nil {
		return Route{}, false
	}
	return Route{Server: string(dialer.Transport()), OverTCP: dialer.Transport() == webnet.WebSocket}, true
}

func (s *served) close(string) error {
	defer s.finder.close()
	return s.Close()
}

// A finder dials one server after another, until one has let its player in. From then on it needs no rendezvous.
type finder struct {
	place
	room      string
	direct    signal.Message // for a code
	dialer    atomic.Pointer[webnet.Dialer]
	isSettled atomic.Bool

	mu    sync.Mutex
	tried []signal.Name
}

type foundServer struct {
	session peers.Session
	dialer  *webnet.Dialer
}

func (f *finder) dial(ctx context.Context) (peers.Session, error) {
	if f.isSettled.Load() {
		session, err := f.dialer.Load().Dial(ctx)
		if webnet.IsImpostor(err) {
			err = errRestarted
		}
		return session, err
	}
	f.close()
	plan := hedge.Plan[foundServer]{
		Count: attempts, Gap: serverGap, Try: f.try, IsFinal: func(err error) bool { return !peers.IsTemporary(err) },
		Discard: func(late foundServer) {
			late.session.Close(peers.Reason{})
			late.dialer.Close()
		},
	}
	if f.direct.Kind != "" {
		plan.Count = 1
	}
	found, err := plan.First(ctx)
	f.dialer.Store(found.dialer)
	return found.session, err
}

func (f *finder) try(ctx context.Context, _ int) (found foundServer, err error) {
	direct := f.direct
	if direct.Kind == "" {
		if direct, err = f.ask(ctx); err != nil {
			return found, err
		}
	}
	if found.dialer, err = webnet.NewDialer(direct.Text, webnet.Options{Timeout: f.options.Timeout, Insecure: f.options.Insecure}); err != nil {
		return found, err
	}
	if found.session, err = found.dialer.Dial(ctx); err != nil {
		found.dialer.Close()
		if webnet.IsImpostor(err) && f.direct.Kind != "" {
			err = errRestarted
		} else if webnet.IsImpostor(err) { // so that it tries another
			err = peers.Unreachable(err)
		}
		return foundServer{}, err
	}
	return found, nil
}

func (f *finder) ask(ctx context.Context) (signal.Message, error) {
	const mostAvoided = 16
	seeking := f.options.first(signal.Seek, f.game)
	f.mu.Lock()
	seeking.Room, seeking.Avoid = f.room, slices.Clone(f.tried)
	f.mu.Unlock()
	if len(seeking.Avoid) > 0 { // that instance may have lost touch with the others
		f.venue.Rotate()
	}
	line, direct, err := request(ctx, f.venue, seeking, signal.Direct)
	if err != nil {
		return direct, err
	}
	line.Close()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.tried = append(f.tried[max(len(f.tried)+1-mostAvoided, 0):], direct.To)
	return direct, nil
}

// close reports whether a server had been reached.
func (f *finder) close() bool {
	dialer := f.dialer.Swap(nil)
	if dialer != nil {
		dialer.Close()
	}
	return dialer != nil
}
