package netplay

import (
	"reflect"
	"sync/atomic"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

func isOffline(conn netclock.Conn) bool {
	return reflect.TypeOf(conn) == reflect.TypeOf(netclock.Offline())
}

// A patience pauses a match that is played alone while its game gets no Update, as in a hidden tab.
type patience struct {
	updatedAt atomic.Pointer[time.Time]
	isWaiting bool
}

// follow runs on the host's goroutine. It leaves alone a pause that the game has ordered.
func (p *patience) follow(clock *netclock.Clock) {
	config, controls := clock.Config(), clock.Host()
	switch isGone := config.Now().Sub(*p.updatedAt.Load()) > config.StallThreshold; {
	case isGone && !p.isWaiting && clock.InMatch() && !controls.PauseOrdered():
		_, err := controls.Pause()
		p.isWaiting = err == nil
	case !isGone && p.isWaiting:
		p.isWaiting = clock.InMatch() && controls.Resume() != nil // it may have too many changes under way
	}
}
