//go:build !js

package roomlink_test

import (
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/netsim/roomsim"
	"github.com/ebitempo/ebitempo/netclock/roomlink"
)

func TestOneHostTakesEveryKindOfPlayerAndSaysTheWay(t *testing.T) {
	inWorld(t, false, func(w *world) {
		host := w.host(w.home(roomsim.Easy), nil)
		for _, protocol := range []string{"QUIC", "WebRTC"} {
			for router, way := range map[roomsim.Router]string{roomsim.Open: "direct", roomsim.Easy: "direct", roomsim.Hard: "by relay", roomsim.NoUDP: "by relay over TCP"} {
				home := w.home(router)
				home.IsBrowser = protocol == "WebRTC"
				player := w.join(host, host.Code(), home, nil)
				w.wantWorking(host, player)
				ours, _ := host.Route(player.ID())
				if theirs, ok := player.Route(netclock.HostID); !ok || ours != theirs || ours.String() != protocol+", "+way {
					w.Errorf("%s, %v: the host says %v, and the player %v", protocol, router, ours, theirs)
				}
			}
		}
		if testing.Short() {
			return
		}
		time.Sleep(25 * time.Minute) // past every ticket, allocation and permission
		if event, ok := host.Poll(); ok || len(host.Counters().Peers) != 8 {
			w.Errorf("later: %+v", event)
		}
		if stats := w.server.Stats(); stats.Relays != 8 || stats.Connections != 1 {
			w.Errorf("four relayed players take %+v", stats)
		}
	})
}

func TestEachFailureHasItsOwnErrorWithinTwoSeconds(t *testing.T) {
	inBoth(t, func(w *world) {
		home := w.home(roomsim.Easy)
		o := home.Options(nil)
		host := w.host(w.home(roomsim.Easy), &roomlink.Options{Limits: netclock.Limits{MaxPeers: 1}})
		w.wantRefusal(game, "hello", o, roomlink.ErrCode)
		w.wantRefusal(game, "KD4M-7TWP", o, roomlink.ErrNoRoom)
		w.wantRefusal("test 2", host.Code(), o, roomlink.ErrOtherGame)
		w.wantRefusal("test 2", host.Link(), o, roomlink.ErrOtherGame)
		w.join(host, host.Code(), home, nil)
		w.wantRefusal(game, host.Code(), o, netclock.ErrFull)

		private := w.host(home, &roomlink.Options{LinksOnly: true})
		w.wantRefusal(game, private.Code(), o, roomlink.ErrLinkOnly)
		w.join(private, private.Link(), home, nil)
		linktest.Must(w, private.Close())
		w.wantRefusal(game, private.Link(), o, roomlink.ErrNoRoom)

		home.Cut(5 * time.Second)
		w.wantRefusal(game, host.Code(), o, roomlink.ErrRendezvous)
		home.Cut(0)
		w.Stop()
		w.wantRefusal(game, host.Code(), o, roomlink.ErrRendezvous)
		w.start(nil, func(http.Handler) http.Handler { return http.NotFoundHandler() })
		w.wantRefusal(game, host.Code(), o, roomlink.ErrRendezvous)
		w.start(nil, func(http.Handler) http.Handler {
			return http.HandlerFunc(func(http.ResponseWriter, *http.Request) { time.Sleep(time.Minute) })
		})
		w.wantRefusal(game, host.Code(), o, roomlink.ErrRendezvous)
		if _, err := roomlink.Host(game, o); !errors.Is(err, roomlink.ErrRendezvous) {
			w.Errorf("Host: %v", err)
		}
	})
}

func TestAnotherVersionIsToldSo(t *testing.T) {
	for _, change := range []func(*signal.Message){func(m *signal.Message) { m.Link++ }, func(m *signal.Message) { m.Version++ }} {
		inWorld(t, false, func(w *world) {
			w.meddle(func(m *signal.Message) {
				if m.Kind == signal.Join {
					change(m)
				}
			})
			host := w.host(w.home(roomsim.Easy), nil)
			w.wantRefusal(game, host.Code(), w.home(roomsim.Easy).Options(nil), netclock.ErrVersion)
		})
	}
}

func TestAPartyJoinsFromOneHomeAtOnce(t *testing.T) {
	inBoth(t, func(w *world) {
		const party = 24
		host, home := w.host(w.home(roomsim.Hard), nil), w.home(roomsim.Hard)
		var joining sync.WaitGroup
		for range party {
			joining.Go(func() {
				if player, err := roomlink.Join(game, host.Code(), home.Options(nil)); err != nil {
					w.Error(err)
				} else {
					linktest.CloseLater(w, player)
				}
			})
		}
		joining.Wait()
		time.Sleep(2500 * time.Millisecond)
		if c := host.Counters(); len(c.Peers) != party || c.Joining != 0 {
			w.Errorf("%d of %d are in, and %d joining", len(c.Peers), party, c.Joining)
		}
	})
}

func TestTheHostsReasonReachesARelayedPlayer(t *testing.T) {
	inBoth(t, func(w *world) {
		host := w.host(w.home(roomsim.NoUDP), nil)
		player := w.join(host, host.Code(), w.home(roomsim.Hard), nil)
		start := time.Now()
		linktest.Must(w, host.CloseWithReason("bedtime"))
		took := time.Since(start)
		if err := linktest.Next(w, player, netclock.PeerLeft).Err; !errors.Is(err, netclock.ErrHostLeft) || !strings.Contains(err.Error(), "bedtime") || took > time.Second {
			w.Errorf("got %v, after %v", err, took)
		}
	})
}

func TestABadOptionIsNamed(t *testing.T) {
	for want, o := range map[string]roomlink.Options{
		"has no certificate": {Rendezvous: "203.0.113.7"},
		"Insecure":           {Rendezvous: "http://example.com"},
		"want a name":        {Rendezvous: "ftp://example.com"},
		"Timeout":            {Timeout: time.Millisecond},
		"checks it in Admit": {JoinData: []byte("sesame")},
		"OwnAddress":         {Rendezvous: "example.com", OwnAddress: "192.168.1.5"},
	} {
		inWorld(t, false, func(w *world) {
			o.Network = w.home(roomsim.Easy).Options(nil).Network
			if _, err := roomlink.Host(game, &o); !errors.Is(err, netclock.ErrConfig) || !strings.Contains(err.Error(), want) {
				w.Errorf("got %v, want %q", err, want)
			}
		})
	}
}

func TestAMessageCostsFewPackets(t *testing.T) {
	inBoth(t, func(w *world) {
		host, path := w.host(w.home(roomsim.Easy), nil), netsim.NewPath(netsim.Symmetric(netsim.Direction{Delay: 50 * time.Millisecond}), 1)
		player := w.join(host, host.Code(), w.NewHome(roomsim.Easy, path), nil)
		time.Sleep(time.Second)
		_, before := path.Carried()
		for range 300 {
			linktest.Must(w, host.Send(player.ID(), make([]byte, 1000)))
			time.Sleep(time.Second / 60)
		}
		if _, after := path.Carried(); after.Packets-before.Packets > 3*300 {
			w.Errorf("300 messages take %d packets", after.Packets-before.Packets)
		}
	})
}

// The other end has read all, and closes at once as a game does, but its answer is lost.
func TestALostAnswerToAGoodbyeIsNoFailure(t *testing.T) {
	for _, hostLeaves := range []bool{true, false} {
		inBoth(t, func(w *world) {
			leaver := w.host(w.home(roomsim.Easy), nil) // first, since two homes talk over the later one's path
			lossy := netsim.Direction{Delay: 25 * time.Millisecond}
			path := netsim.NewPath(netsim.Symmetric(lossy), 1)
			home := w.NewHome(roomsim.Easy, path)
			home.IsBrowser = w.isWebRTC
			stayer := w.join(leaver, leaver.Code(), home, nil)
			time.Sleep(time.Second)
			lossy.Episodes = []netsim.Episode{{Length: 60 * time.Millisecond, Drop: true}}
			profile := netsim.Profile{Up: lossy, Down: netsim.Direction{Delay: lossy.Delay}}
			if !hostLeaves {
				leaver, stayer, profile.Up, profile.Down = stayer, leaver, profile.Down, profile.Up
			}
			path.Set(profile)
			linktest.Must(w, leaver.SendReliable(stayer.ID(), []byte("last words")))
			closed := make(chan error)
			go func() { closed <- leaver.Close() }()
			linktest.Next(w, stayer, netclock.PeerMessage)
			linktest.Next(w, stayer, netclock.PeerLeft)
			if err := errors.Join(stayer.Close(), <-closed); err != nil {
				w.Errorf("the host leaves: %t: %v", hostLeaves, err)
			}
		})
	}
}

func TestJoinWaitsForARoomThatIsBetweenTwoHosts(t *testing.T) {
	for away, want := range map[time.Duration]error{3 * time.Second: nil, 9 * time.Second: nil, time.Minute: netclock.ErrTimeout} {
		inWorld(t, false, func(w *world) {
			start := time.Now()
			w.meddle(func(m *signal.Message) {
				if m.Kind == signal.Call && m.Call == 0 && time.Since(start) < away { // the one for the caller
					*m = signal.Refuse(signal.HostChanges, "")
				}
			})
			host := w.host(w.home(roomsim.Easy), nil)
			player, err := roomlink.Join(game, host.Code(), w.home(roomsim.Easy).Options(nil))
			if err == nil {
				linktest.Next(w, linktest.CloseLater(w, player), netclock.PeerJoined)
			}
			if took := time.Since(start); !errors.Is(err, want) || took < 3*time.Second || took > min(away, 10*time.Second)+3*time.Second {
				w.Errorf("away for %v: got %v after %v", away, err, took)
			}
		})
	}
}

func TestOneAddressGetsHalfOfAHostsJoins(t *testing.T) {
	inWorld(t, false, func(w *world) {
		host := w.host(w.home(roomsim.Hard), &roomlink.Options{Limits: netclock.Limits{MaxJoining: 4}})
		crowd := w.home(roomsim.Hard) // whose joins wait for the relay
		for _, home := range []*roomsim.Home{crowd, crowd, nil, w.home(roomsim.Hard)} {
			if home == nil {
				w.wantRefusal(game, host.Code(), crowd.Options(nil), roomlink.ErrBusy)
				continue
			}
			player, err := roomlink.Join(game, host.Code(), home.Options(nil))
			linktest.Must(w, err)
			linktest.CloseLater(w, player)
		}
	})
}
