package rendezvous

import (
	"log/slog"
	"maps"
	"sync"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
)

// A refusal has a reason for the operator, and a cause and a text for the player.
type refusal struct {
	reason string
	cause  signal.Cause
	text   string
}

var (
	malformed      = &refusal{"malformed", signal.Malformed, ""}
	wrongCode      = &refusal{"wrong_code", signal.NoRoom, ""}
	otherGame      = &refusal{"other_game", signal.OtherGame, ""}
	hostAway       = &refusal{"host_away", signal.HostAway, ""}
	hostChanges    = &refusal{"host_changes", signal.HostChanges, ""}
	codeTaken      = &refusal{"code_taken", signal.Busy, "another room has this code"}
	guessing       = &refusal{"guessing", signal.Busy, "too many wrong codes have been tried; wait a minute, or use the link"}
	tooManyRooms   = &refusal{"rooms", signal.Busy, "it takes no more rooms, or none from this address"}
	tooManyCalls   = &refusal{"calls", signal.Busy, "too many players are joining this room at once"}
	unsettled      = &refusal{"unsettled", signal.Unsettled, "the rendezvous has lost a part of itself, or of its servers"}
	wrongSecret    = &refusal{"wrong_secret", signal.WrongSecret, ""}
	tooManyServers = &refusal{"servers", signal.Busy, "it takes no more servers"}
	serversFull    = &refusal{"servers_full", signal.Busy, "every server is full, or is shutting down"}
	tooOften       = &refusal{"rate", signal.Busy, "too many requests from this address"}
)

// refusals counts them, and logs each reason at most once a minute.
type refusals struct {
	log *slog.Logger

	mu       sync.Mutex
	counts   map[string]uint64
	loggedAt map[string]time.Time
}

func newRefusals(log *slog.Logger) *refusals {
	return &refusals{log: log, counts: map[string]uint64{}, loggedAt: map[string]time.Time{}}
}

func (r *refusals) count(reason string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.counts[reason]++; time.Since(r.loggedAt[reason]) >= time.Minute {
		r.loggedAt[reason] = time.Now()
		r.log.Info("rendezvous: a request is refused", "reason", reason, "total", r.counts[reason])
	}
}

func (r *refusals) all() map[string]uint64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.counts)
}
