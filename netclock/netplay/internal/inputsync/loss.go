package inputsync

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

const (
	// A way is lossy while it has lost over lossyShare of about the last lossMemory datagrams.
	lossyShare, lossMemory = 0.015, 400
	sequenceBits           = 5
	// On a lossy way, what is not acknowledged is sent again after lossyRepeatGap, and a change of input goes twice,
	// once in doubleGap at most. On any other the next tick's datagram repeats it, unless that takes over longestRepeatGap.
	lossyRepeatGap, doubleGap, longestRepeatGap = 12 * time.Millisecond, 50 * time.Millisecond, 60 * time.Millisecond
)

// A way is one end's side of the datagrams to and from another. It sends one in each tick, and more only where they are being lost.
type way struct {
	sent, heard uint8
	hasHeard    bool
	lost        float64 // the share of what is sent to this end
	isLossy     bool    // as the other end has said

	sentAt, doubledAt time.Time
}

func (w *way) next(match netclock.MatchID, now time.Time) lead {
	w.sent, w.sentAt = (w.sent+1)%(1<<sequenceBits), now
	return lead{match: uint8(match), sequence: w.sent, isLossy: !w.hasHeard || w.lost > lossyShare}
}

func (w *way) take(l lead) {
	lost := int(int8((l.sequence-w.heard)<<(8-sequenceBits))>>(8-sequenceBits)) - 1
	switch {
	case !w.hasHeard: // a way must show that it is good
		lost, w.heard, w.hasHeard, w.lost = 0, l.sequence, true, 1.2*lossyShare
	case lost >= 8 || lost < -4: // an outage
		lost, w.heard = 0, l.sequence
	case lost >= 0:
		w.heard = l.sequence
	default: // it was only overtaken, or has come twice
		lost = max(lost+1, -1)
	}
	w.lost, w.isLossy = w.lost+(float64(lost)-w.lost)/lossMemory, l.isLossy
}

// mayRepeat reports whether it is time to send what has not been acknowledged again.
func (w *way) mayRepeat(rate netclock.Rate, now time.Time) bool {
	if w.isLossy {
		return now.Sub(w.sentAt) >= lossyRepeatGap
	}
	return now.Sub(w.sentAt) >= min(rate.TickLength()*7/4, longestRepeatGap)
}

// doubles is asked about each datagram with a change of input, since only the loss of one deepens a rollback.
func (w *way) doubles(now time.Time) bool {
	if !w.isLossy || now.Sub(w.doubledAt) < doubleGap {
		return false
	}
	w.doubledAt = now
	return true
}
