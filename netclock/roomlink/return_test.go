//go:build !js

package roomlink_test

import (
	"errors"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/netsim/roomsim"
	"github.com/ebitempo/ebitempo/netclock/roomlink"
)

func TestEitherEndMayChangeItsNetwork(t *testing.T) {
	inBoth(t, func(w *world) {
		hosts, players := w.home(roomsim.Easy), w.home(roomsim.Easy)
		host := w.host(hosts, &roomlink.Options{Limits: netclock.Limits{MaxPeers: 1}}) // so its own old connection fills the room
		player := w.join(host, host.Code(), players, nil)
		for _, router := range []roomsim.Router{roomsim.Hard, roomsim.NoUDP, roomsim.Easy} {
			for home, most := range map[*roomsim.Home]time.Duration{players: 4 * time.Second, hosts: 6500 * time.Millisecond} {
				home.Move(router)
				if took := w.awaitReturn(host, player); took > most {
					w.Errorf("to %v: back after %v, want %v", router, took, most)
				}
			}
		}
		if route, _ := player.Route(netclock.HostID); route.Relayed {
			w.Error("it stays on the relay")
		}
	})
}

func TestAShortOutageCostsNoConnectionAndALongOneIsOutlasted(t *testing.T) {
	inBoth(t, func(w *world) {
		hosts, players := w.home(roomsim.Easy), w.home(roomsim.Easy)
		host := w.host(hosts, nil)
		player := w.join(host, host.Code(), players, nil)
		for _, home := range []*roomsim.Home{players, hosts} {
			home.Cut(2 * time.Second)
			time.Sleep(20 * time.Second)
			w.wantWorking(host, player)
			home.Cut(90 * time.Second)
			time.Sleep(90 * time.Second)
			if took := w.awaitReturn(host, player); took > 10*time.Second {
				w.Errorf("back %v after the outage", took)
			}
		}
	})
}

func TestARestartOfTheRendezvousCostsDirectPlayersNothing(t *testing.T) {
	inBoth(t, func(w *world) {
		host, far := w.host(w.home(roomsim.Easy), nil), w.host(w.home(roomsim.Hard), nil)
		direct, relayed := w.join(host, host.Code(), w.home(roomsim.Easy), nil), w.join(far, far.Code(), w.home(roomsim.Hard), nil)
		for _, down := range []time.Duration{0, 40 * time.Second} {
			w.Stop()
			time.Sleep(down)
			w.wantWorking(host, direct)
			w.start(nil, nil)
			time.Sleep(2500 * time.Millisecond)
			w.join(host, host.Link(), w.home(roomsim.Easy), nil)
			w.wantWorking(host, direct)
			if took := w.awaitReturn(far, relayed); took > 5*time.Second {
				w.Errorf("after %v down, a relayed player takes %v more", down, took)
			}
		}
	})
}

func TestAPlayerLearnsThatTheRoomHasClosedWhileTheyWereAway(t *testing.T) {
	inWorld(t, false, func(w *world) {
		host, home := w.host(w.home(roomsim.Easy), nil), w.home(roomsim.Easy)
		player := w.join(host, host.Code(), home, nil)
		home.Cut(5 * time.Second)
		_ = host.Close() // its goodbye is lost
		linktest.Next(w, player, netclock.PeerLeft)
		if err := linktest.Next(w, player, netclock.PeerLeft).Err; !errors.Is(err, roomlink.ErrNoRoom) || !errors.Is(err, netclock.ErrGaveUp) {
			w.Error(err)
		}
	})
}

func TestACodeEndsAWhileAfterItsHostHasVanished(t *testing.T) {
	inWorld(t, false, func(w *world) {
		hosts, o := w.home(roomsim.Easy), w.home(roomsim.Easy).Options(nil)
		host := w.host(hosts, nil)
		hosts.Cut(time.Hour)
		time.Sleep(time.Minute)
		w.wantRefusal(game, host.Code(), o, netclock.ErrTimeout)
		time.Sleep(2 * time.Minute)
		w.wantRefusal(game, host.Code(), o, roomlink.ErrNoRoom)
		hosts.Cut(0)
		time.Sleep(5 * time.Second)
		w.join(host, host.Code(), w.home(roomsim.Easy), nil)
	})
}

func TestAPlayerSoonLearnsOfAHostThatClosesWhileTheyJoin(t *testing.T) {
	for wait := time.Duration(0); wait < time.Second; wait += 100 * time.Millisecond {
		inBoth(t, func(w *world) {
			host := w.host(w.home(roomsim.Hard), nil)
			player, err := roomlink.Join(game, host.Code(), w.home(roomsim.Easy).Options(nil))
			linktest.Must(w, err)
			linktest.CloseLater(w, player)
			time.Sleep(wait)
			_ = host.Close() // its goodbye may find nobody
			start := time.Now()
			linktest.Until(w, "the last event", func() bool {
				event, _ := player.Poll()
				return event.Final
			})
			if took := time.Since(start); took > 3*time.Second {
				w.Errorf("closed after %v: it takes %v", wait, took)
			}
		})
	}
}
