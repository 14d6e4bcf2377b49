//go:build !js

package roomlink_test

import (
	"errors"
	"net/http"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/netsim/roomsim"
	"github.com/ebitempo/ebitempo/netclock/rendezvous"
	"github.com/ebitempo/ebitempo/netclock/roomlink"
)

const game = "test 1"

func TestMain(m *testing.M) {
	_ = os.Setenv("QUIC_GO_DISABLE_RECEIVE_BUFFER_WARNING", "true")
	goleak.VerifyTestMain(m)
}

// A world is an internet in virtual time, with round trips of 50 ms.
type world struct {
	*testing.T
	*roomsim.Internet
	server   *rendezvous.Server
	isWebRTC bool
	seed     uint64
}

func inWorld(t *testing.T, isWebRTC bool, test func(*world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{T: t, Internet: roomsim.New(), isWebRTC: isWebRTC}
		t.Cleanup(func() {
			w.Close()
			time.Sleep(time.Hour) // lets the last packets land
		})
		w.start(nil, nil)
		test(w)
	})
}

// inBoth runs a test over QUIC and over WebRTC.
func inBoth(t *testing.T, test func(*world)) {
	t.Run("QUIC", func(t *testing.T) { inWorld(t, false, test) })
	t.Run("WebRTC", func(t *testing.T) { inWorld(t, true, test) })
}

func (w *world) start(options *rendezvous.Options, around func(http.Handler) http.Handler) {
	server, err := w.Start(options, around)
	linktest.Must(w, err)
	w.server = server
}

func (w *world) home(router roomsim.Router) *roomsim.Home {
	w.seed++
	home := w.NewHome(router, netsim.NewPath(netsim.Symmetric(netsim.Direction{Delay: 25 * time.Millisecond}), w.seed))
	home.IsBrowser = w.isWebRTC
	return home
}

func (w *world) host(home *roomsim.Home, options *roomlink.Options) *roomlink.Conn {
	w.Helper()
	host, err := roomlink.Host(game, home.Options(options))
	linktest.Must(w, err)
	return linktest.CloseLater(w, host)
}

// join returns a player whom both ends have announced.
func (w *world) join(host *roomlink.Conn, code string, home *roomsim.Home, options *roomlink.Options) *roomlink.Conn {
	w.Helper()
	player, err := roomlink.Join(game, code, home.Options(options))
	linktest.Must(w, err)
	linktest.Next(w, linktest.CloseLater(w, player), netclock.PeerJoined)
	linktest.Next(w, host, netclock.PeerJoined)
	return player
}

// wantRefusal checks that Join fails within two seconds.
func (w *world) wantRefusal(name, code string, options *roomlink.Options, want error) {
	w.Helper()
	start := time.Now()
	player, err := roomlink.Join(name, code, options)
	if err == nil {
		linktest.CloseLater(w, player)
	}
	if !errors.Is(err, want) || time.Since(start) > 2*time.Second {
		w.Errorf("got %v after %v, want %v", err, time.Since(start), want)
	}
}

// wantWorking checks that a message goes both ways, and is the next event at each end.
func (w *world) wantWorking(host, player *roomlink.Conn) {
	w.Helper()
	linktest.Must(w, errors.Join(host.SendReliable(player.ID(), []byte("down")), player.SendReliable(netclock.HostID, []byte("up"))))
	linktest.Next(w, host, netclock.PeerMessage)
	linktest.Next(w, player, netclock.PeerMessage)
}

// awaitReturn returns how long it takes until both ends have announced a loss and a return under the same ID.
func (w *world) awaitReturn(host, player *roomlink.Conn) time.Duration {
	w.Helper()
	start, id := time.Now(), player.ID()
	for _, end := range []*roomlink.Conn{player, host} {
		linktest.Next(w, end, netclock.PeerLeft)
		linktest.Next(w, end, netclock.PeerJoined)
	}
	took := time.Since(start)
	if w.wantWorking(host, player); player.ID() != id {
		w.Errorf("player %d is back as %d", id, player.ID())
	}
	return took
}
