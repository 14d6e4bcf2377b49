package seats

import (
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock/netplay/internal/effect"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// A host remembers the command numbers of maxFormer seats, and keeps effects for maxRecent of those.
const maxFormer, maxRecent = 1 << 16, 1024

// formerSeats are those that have lost their places, and whose clients may still come back. Both lists have the oldest first.
type formerSeats struct {
	recent []*Seat // effects are kept for these
	old    []*Seat
}

func (f *formerSeats) add(s *Seat) { f.recent = append(f.recent, s) }

// take removes a seat, or returns nil.
func (f *formerSeats) take(id wire.Seat) *Seat {
	for _, list := range [...]*[]*Seat{&f.recent, &f.old} {
		if i := slices.IndexFunc(*list, func(s *Seat) bool { return s.ID == id }); i >= 0 {
			s := (*list)[i]
			*list = slices.Delete(*list, i, i+1)
			return s
		}
	}
	return nil
}

// expire reports whether any seat has ceased to be recent.
func (f *formerSeats) expire(now time.Time) (changed bool) {
	for ; len(f.recent) > maxRecent || (len(f.recent) > 0 && now.Sub(f.recent[0].leftAt) > effect.Life); changed = true {
		if s := f.recent[0]; s.commands.ran > 0 {
			f.old = append(f.old[max(len(f.old)+1-maxFormer, 0):], s)
		}
		f.recent = f.recent[1:]
	}
	return changed
}
