package peers

import (
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

// A slowSession takes a second over each datagram.
type slowSession struct {
	Session
	sent []string
}

func (s *slowSession) SendDatagram(data []byte) error {
	time.Sleep(time.Second)
	s.sent = append(s.sent, string(data[1:]))
	return nil
}

func TestOnlyTheGamesDatagramsGoStale(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var session slowSession
		var running sync.WaitGroup
		var o outbox
		o.init(&session, &running, new(atomic.Uint64))
		send := func(channel netclock.Channel, text string) {
			if err := o.datagram(channel, []byte(text)); err != nil {
				t.Fatal(err)
			}
			synctest.Wait()
		}
		send(netclock.GameChannel, "first")
		send(netclock.GameChannel, "stale")
		send(netclock.ClockChannel, "pong")
		running.Wait()
		if !slices.Equal(session.sent, []string{"first", "pong"}) || o.dropped != 1 {
			t.Errorf("sent %q and dropped %d", session.sent, o.dropped)
		}
	})
}

// A narrowSession packs its datagrams, and has a window that nothing ever frees.
type narrowSession struct {
	Session
	room, sent int
}

func (s *narrowSession) Room() int     { return s.room }
func (s *narrowSession) OnRoom(func()) {}
func (s *narrowSession) Capacity() int { return 0 }
func (s *narrowSession) Holding() bool { return false }

func (s *narrowSession) SendDatagram(data []byte) error {
	s.room -= len(data)
	s.sent++
	return nil
}

func TestTheLastOfTheWindowIsSpentOnOneFullPacket(t *testing.T) {
	for size, want := range map[int]int{8: maxPacked, 100: 11, 500: 2, 1100: 1} {
		synctest.Test(t, func(t *testing.T) {
			var session narrowSession
			var running sync.WaitGroup
			var o outbox
			o.init(&session, &running, new(atomic.Uint64))
			for range 40 {
				if err := o.datagram(netclock.GameChannel, make([]byte, size)); err != nil {
					t.Fatal(err)
				}
			}
			session.room = urgentRoom
			o.roomGrew()
			running.Wait()
			if session.sent != want {
				t.Errorf("%d messages of %d bytes left, want %d", session.sent, size, want)
			}
		})
	}
}
