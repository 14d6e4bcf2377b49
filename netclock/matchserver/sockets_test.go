//go:build !js

package matchserver_test

import (
	"errors"
	"flag"
	"io"
	"log/slog"
	"net/http/httptest"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/matchserver"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/rendezvous"
	"github.com/ebitempo/ebitempo/netclock/roomlink"
)

const secret = "a secret of these tests"

func listen(t *testing.T, options matchserver.Options) *server {
	options.Logger = quiet
	s, err := matchserver.Listen(rules(nil), forFour, &options)
	linktest.Must(t, err)
	return linktest.CloseLater(t, s)
}

// alone returns the options by which players reach a server with no rendezvous.
func alone(s *server) *roomlink.Options {
	_, socket, _ := strings.Cut(s.JoinString(), "ws://")
	return &roomlink.Options{Rendezvous: "ws://" + socket}
}

func mustOpen(t *testing.T) func(*roomlink.Conn, error) *roomlink.Conn {
	return func(conn *roomlink.Conn, err error) *roomlink.Conn {
		t.Helper()
		linktest.Must(t, err)
		return linktest.CloseLater(t, conn)
	}
}

func TestPlayersComeByRoomlinkOverUDPOrWebSocket(t *testing.T) {
	for udp, want := range map[string]string{"127.0.0.1:0": "QUIC, to a server", "": "WebSocket, to a server"} {
		must, options := mustOpen(t), alone(listen(t, matchserver.Options{Listen: udp, WebSocket: "127.0.0.1:0"}))
		maker, stranger := must(roomlink.NewMatch(gameName, options)), must(roomlink.QuickPlay(gameName, options))
		seat := &netplay.Options{SeatSecret: secret}
		first := play(t, maker, seat).awaitSeat(t)
		friend := play(t, must(roomlink.Join(gameName, strings.ToLower(maker.Code()), options)), nil).awaitSeat(t)
		friend.order("hello")
		linktest.Until(t, "the friend's order", func() bool { return len(first.look().Orders) == 1 })
		again := play(t, must(roomlink.Join(gameName, maker.Link(), options)), seat).awaitSeat(t)
		if route, _ := stranger.Route(netclock.HostID); route.String() != want || stranger.Code() == maker.Code() || again.look().me != 2 {
			t.Errorf("a stranger is in %s by %v, and the maker of %s comes back as %d", stranger.Code(), route, maker.Code(), again.look().me)
		}
		if _, err := roomlink.Join(gameName, "KD4M-7TWP", options); !errors.Is(err, roomlink.ErrNoRoom) {
			t.Errorf("a wrong code: %v", err)
		}
		if _, err := roomlink.QuickPlay("chess", options); !errors.Is(err, roomlink.ErrNoServer) || !strings.Contains(err.Error(), gameName) {
			t.Errorf("another game: %v", err)
		}
	}
}

func TestMatchesWithPlayersLeaveNoGoroutine(t *testing.T) {
	s := listen(t, matchserver.Options{Listen: "127.0.0.1:0", WebSocket: "127.0.0.1:0"})
	before := runtime.NumGoroutine()
	for range 50 {
		conn := mustOpen(t)(roomlink.NewMatch(gameName, alone(s)))
		s.End(conn.Code(), "")
		_ = conn.Close()
	}
	linktest.Until(t, "as few goroutines as before", func() bool { return runtime.NumGoroutine() <= before })
}

func TestServersRegisterByTheSecretAndShareTheLoad(t *testing.T) {
	meeting, err := rendezvous.New("127.0.0.1:0", &rendezvous.Options{Secret: secret + "\n", Logger: quiet})
	linktest.Must(t, err)
	site := httptest.NewServer(linktest.CloseLater(t, meeting))
	defer site.Close()
	registering := matchserver.Options{Listen: "127.0.0.1:0", Rendezvous: site.URL, Secret: "not " + secret, Logger: quiet}
	if _, err := matchserver.Listen(rules(nil), nil, &registering); !errors.Is(err, netclock.ErrRefused) {
		t.Errorf("with another secret: %v", err)
	}
	registering.Secret = secret
	servers, must, options := []*server{listen(t, registering), listen(t, registering)}, mustOpen(t), &roomlink.Options{Rendezvous: site.URL}
	for range 10 {
		must(roomlink.Join(gameName, must(roomlink.NewMatch(gameName, options)).Code(), options))
	}
	if first := len(servers[0].List()); first < 4 || first > 6 {
		t.Errorf("one of two has %d matches of 10", first)
	}
	if one, other := must(roomlink.QuickPlay(gameName, options)), must(roomlink.QuickPlay(gameName, options)); one.Code() != other.Code() {
		t.Errorf("two players are in %s and %s", one.Code(), other.Code())
	}
	go servers[0].Drain()
	before := len(servers[1].List())
	for range 4 {
		must(roomlink.NewMatch(gameName, options))
	}
	if after := len(servers[1].List()); after < before+3 { // one may come before the drain
		t.Errorf("the server that stays had %d matches, and has %d", before, after)
	}
	code := must(roomlink.NewMatch(gameName, options)).Code()
	linktest.Must(t, servers[1].Close())
	if _, err := roomlink.Join(gameName, code, options); !errors.Is(err, roomlink.ErrNoRoom) {
		t.Errorf("a code of a server that has stopped: %v", err)
	}
	if _, err := roomlink.NewMatch("chess", options); !errors.Is(err, roomlink.ErrNoServer) {
		t.Errorf("another game: %v", err)
	}
}

func TestAMistakeNamesItsCause(t *testing.T) {
	for args, want := range map[string]string{
		"-matches -1":                 "MaxMatches",
		"-drain 100h":                 "Drain",
		"-rendezvous localhost":       "RENDEZVOUS_SECRET",
		"-origins ftp:/oops":          "ftp:/oops",
		"-status 9000":                "status",
		"-websocket-url ws://a.test/": "Insecure",
	} {
		options, flags := matchserver.Options{Listen: "127.0.0.1:0", WebSocket: "127.0.0.1:0"}, flag.NewFlagSet("", flag.ContinueOnError)
		flags.SetOutput(io.Discard)
		options.Flags(flags)
		linktest.Must(t, flags.Parse(strings.Fields(args)))
		if _, err := matchserver.Listen(rules(nil), nil, &options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}

func TestAContextThatSIGTERMHasEndedStillLetsTheServerDrain(t *testing.T) {
	ctx, stop := signal.NotifyContext(t.Context(), syscall.SIGTERM)
	defer stop()
	self, err := os.FindProcess(os.Getpid())
	linktest.Must(t, err)
	if err := self.Signal(syscall.SIGTERM); err != nil {
		t.Skip("needs signals:", err)
	}
	select {
	case <-ctx.Done():
	case <-time.After(linktest.Patience):
		t.Fatal("the signal has not come")
	}
	var log logBook
	linktest.Must(t, matchserver.Serve(ctx, rules(nil), forFour, &matchserver.Options{Listen: "127.0.0.1:0", WebSocket: "127.0.0.1:0", Logger: slog.New(slog.NewTextHandler(&log, nil))}))
	if !strings.Contains(log.String(), "cause=drained") {
		t.Error(log.String())
	}
}
