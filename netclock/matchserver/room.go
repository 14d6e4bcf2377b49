//go:build !js

package matchserver

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/tenancy"
)

// A room is one match's link, and what the hall knows of that match. Any goroutine may use its methods.
type room struct {
	*peers.Host
	plan
	code     signal.Code
	number   uint64
	since    time.Time
	log      *slog.Logger
	closesAt *atomic.Pointer[time.Time] // the hall's
	stop     context.CancelFunc
	// settled is closed at its first frame, or at its end.
	settled   chan struct{}
	settle    func()
	finishing sync.Once
	hasRun    atomic.Bool // its last frame, so that what remains is its own stopping

	mu        sync.Mutex
	occupancy tenancy.Occupancy
	entries   int // of which the game has yet to hear of those beyond its arrivals
	frames    uint64

	// The hall's lock is over the rest.
	farewell    string
	emptySince  time.Time
	sweptFrames uint64
	stillSweeps int
}

// Report implements tenancy.Landlord.
func (r *room) Report(o tenancy.Occupancy) (closesAt time.Time) {
	r.mu.Lock()
	r.occupancy = o
	r.frames++
	r.mu.Unlock()
	if r.settle(); r.closesAt.Load() != nil {
		return *r.closesAt.Load()
	}
	return closesAt
}

// look counts those who are on their way in as players.
func (r *room) look() (_ tenancy.Occupancy, frames uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	o, coming := r.occupancy, r.entries-r.occupancy.Arrivals
	o.Players, o.Vacancies, o.IsEmpty = o.Players+coming, max(o.Vacancies-coming, 0), o.IsEmpty && coming == 0
	return o, r.frames
}

func (r *room) vacancies() int {
	o, _ := r.look()
	return o.Vacancies
}

func (r *room) countEntries(more int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.entries += more
}
