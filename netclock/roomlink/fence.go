package roomlink

import "time"

const (
	// A host that has heard neither half of its heirs nor the rendezvous for fenceAfter stands still, before anyone can have replaced it.
	// With only heirs who are away, that takes longer. After longestFence they have given up, and it plays on.
	fenceAfter, lonelyFenceAfter, longestFence = 1200 * time.Millisecond, 4 * time.Second, 2 * time.Minute
	// A player who has followed another host says goodbye, so a fence ends only when they have been heard for goodbyeTime.
	goodbyeTime = 200 * time.Millisecond
)

// A fence keeps a host from running ticks while another may be.
type fence struct {
	isUp bool
	// after and quorum are as they were at the last contact. With no heirs they are 0.
	after                         time.Duration
	quorum                        int
	contactAt, pingedAt, silentAt time.Time
}

// look is given when the rendezvous was last heard. It reports whether to ping that.
func (f *fence) look(c *council, heardAt time.Time) (pings bool) {
	silence, isHeard := c.silence(max(f.quorum, 1))
	if !isHeard || silence > missAfter {
		f.silentAt = time.Now()
	}
	if isHeard && time.Since(f.contactAt) > silence && (!f.isUp || time.Since(f.silentAt) > goodbyeTime) {
		f.contactAt = time.Now().Add(-silence)
	}
	if heardAt.After(f.contactAt) {
		f.contactAt = heardAt
	}
	switch told := c.told.Council; {
	case f.after != 0 && time.Since(f.contactAt) > f.after: // what it knows of its heirs now may be only its own silence
	case len(told.Heirs) == 0 || f.after == 0:
		f.after, f.quorum, f.contactAt = time.Duration(min(len(told.Heirs), 1))*fenceAfter, 0, time.Now()
	case told.Voters == 0:
		f.after, f.quorum = lonelyFenceAfter, 0
	default:
		f.after, f.quorum = fenceAfter, (told.Voters+1)/2
	}
	since := time.Since(f.contactAt)
	f.isUp = f.after != 0 && f.after < since && since < longestFence
	if pings = f.after != 0 && min(since, time.Since(f.pingedAt)) > f.after/3; pings {
		f.pingedAt = time.Now()
	}
	return pings
}
