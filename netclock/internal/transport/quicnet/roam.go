package quicnet

import (
	"context"
	"time"

	"github.com/quic-go/quic-go"
)

// A client whose packets go unacknowledged for stallSlack and two round trips looks for a new path, at most once in each probeGap.
const stallSlack, probeGap = 500 * time.Millisecond, 100 * time.Millisecond

// roam brings a client's connection back as soon as its packets get through from a new address. It returns when that has ended.
//
// Left to itself, a client with a full window says nothing until a timeout that has doubled all through the outage,
// and the host cannot reach it. A probe of a path is bound by no window, and a change of path empties the window.
func roam(conn *quic.Conn, transport *quic.Transport) {
	window := WindowOf(conn)
	var inUse *quic.Path
	for {
		select {
		case <-conn.Context().Done():
			return
		case <-time.After(window.untilStall()):
		}
		if window.untilStall() > 0 {
			continue
		}
		path, err := conn.AddPath(transport)
		if err != nil {
			return
		}
		for conn.Context().Err() == nil && window.untilStall() <= 0 {
			ctx, cancel := context.WithTimeout(conn.Context(), max(probeGap, window.usualTrip()*5/4))
			if path.Probe(ctx) == nil && window.untilStall() <= 0 && path.Switch() == nil {
				inUse, path = path, inUse
				window.restartStall()
			}
			cancel()
		}
		if path != nil {
			_ = path.Close() // fails only for the one in use
		}
	}
}
