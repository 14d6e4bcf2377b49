package peers

import (
	"slices"
	"sync"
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
		o.init(&session, &running)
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
