package rendezvous

import (
	"maps"
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
)

const (
	// A host that is missed is probed once in probeGap. It is replaced when it has not answered for majorityWait
	// and most of its heirs miss it. Fewer may be all that are left, or may be the ones who are cut off, so they take minorityWait.
	probeGap, majorityWait, minorityWait = 200 * time.Millisecond, 600 * time.Millisecond, 5 * time.Second
	// The first heir has firstHeirsWait more to speak up.
	firstHeirsWait = 400 * time.Millisecond
	voteLife       = 500 * time.Millisecond
	// reclaimWait is how long a host has to come back to a rendezvous that has restarted.
	reclaimWait = 4 * time.Second
)

// An election decides who replaces one reign's host. It is under its directory's lock.
type election struct {
	council   signal.Council // as the host has told it, or else the first heir to miss it
	notBefore time.Time
	votes     map[signal.Name]vote
	// unansweredSince and dueSince are zero while the host answers.
	probedAt, unansweredSince, dueSince time.Time
}

type vote struct {
	at     time.Time
	isAble bool
}

func (e *election) hearHost() { e.unansweredSince, e.dueSince = time.Time{}, time.Time{} }

// take counts a Miss, and reports whether to probe the host.
func (e *election) take(from signal.Name, miss signal.Message, now time.Time) (probes bool) {
	if len(e.council.Heirs) == 0 {
		e.council = miss.Council
	}
	if !slices.Contains(e.council.Heirs, from) {
		return false
	}
	if e.votes == nil {
		e.votes = map[signal.Name]vote{}
	}
	if delete(e.votes, from); miss.IsSure {
		e.votes[from] = vote{now, miss.IsAble}
	}
	if probes = e.unansweredSince.IsZero() && now.Sub(e.probedAt) >= probeGap; probes {
		e.probedAt, e.unansweredSince = now, now
	}
	return probes
}

// winner is "" while there is none. A host with no line need not be waited for.
func (e *election) winner(hostHasLine bool, now time.Time) signal.Name {
	maps.DeleteFunc(e.votes, func(_ signal.Name, v vote) bool { return now.Sub(v.at) > voteLife })
	wait := minorityWait
	if isMajority := 2*len(e.votes) > max(e.council.Voters, 1); isMajority && hostHasLine {
		wait = majorityWait
	} else if isMajority {
		wait = 0
	}
	best := slices.IndexFunc(e.council.Heirs, func(heir signal.Name) bool { return e.votes[heir].isAble })
	if best < 0 || e.unansweredSince.IsZero() || now.Sub(e.unansweredSince) < wait || now.Before(e.notBefore) {
		e.dueSince = time.Time{}
		return ""
	}
	if e.dueSince.IsZero() {
		e.dueSince = now
	}
	if best > 0 && now.Sub(e.dueSince) < firstHeirsWait {
		return ""
	}
	return e.council.Heirs[best]
}
