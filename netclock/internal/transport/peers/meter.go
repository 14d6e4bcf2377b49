package peers

import (
	"fmt"
	"time"

	"golang.org/x/time/rate"

	"github.com/ebitempo/ebitempo/netclock"
)

// A client's clock sends at most ten pings a second, a burst at each Start and an acknowledgement of each new
// timeline. The burst allows for all that the queues can let go at once after an outage.
const clockRate, clockBurst = 100, 512

// A meter holds a client to its rates. A nil meter, which a client has for its host, allows everything.
type meter struct{ clock, datagrams, reliable rate.Limiter }

func newMeter(messageRate int) *meter {
	each := rate.Limit(messageRate)
	return &meter{
		*rate.NewLimiter(clockRate, clockBurst), *rate.NewLimiter(each, 2*messageRate), *rate.NewLimiter(each, 2*messageRate),
	}
}

// datagram counts a datagram, and returns a Reason if it is over the rate.
func (m *meter) datagram(data []byte) error {
	if m == nil {
		return nil
	}
	limiter, what := &m.datagrams, "unreliable messages"
	if len(data) > 0 && netclock.Channel(data[0]) == netclock.ClockChannel {
		limiter, what = &m.clock, "pings"
	}
	if limiter.Allow() {
		return nil
	}
	return NewReason(CodeLimit, fmt.Sprintf("more than %.0f %s a second", limiter.Limit(), what))
}

// frame waits until the next frame of the stream may be read, which is a few milliseconds at most.
func (m *meter) frame() {
	if m != nil {
		time.Sleep(m.reliable.Reserve().Delay())
	}
}
