package match

import (
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/effect"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/seats"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// An Account is all that one end knows to be true of a match, for a new host to go on from.
type Account struct {
	Lineage seats.Lineage
	Match   netclock.MatchID // 0 if it knows nothing
	Secret  [16]byte
	// State is that of Tick, encoded. It is nil in an account that only adds turns to another.
	Tick  netclock.Tick
	State []byte
	Ran   Tally
	// IsDelta says that a testimony's State is told against that of the host that has asked.
	IsDelta bool
	// Turns follow TurnsAfter, which is Tick or earlier: others may yet need those before the state.
	TurnsAfter netclock.Tick
	Turns      [][]byte
	// Effects are the newest up to Tick, and perhaps some after it.
	Effects []effect.Tick
	// Delay is the input delay that the host had set.
	Delay netclock.Tick
	// IsWhole says that it has all that the last host had run or confirmed.
	IsWhole bool
}

// Last returns the moment that it reaches.
func (a *Account) Last() wire.Moment {
	return wire.Moment{Match: a.Match, Tick: max(a.Tick, a.TurnsAfter+netclock.Tick(len(a.Turns)))}
}

// Account returns one of a state, with no turns.
func (s *State[W, I]) Account(rules *Rules[W, I], id netclock.MatchID) (Account, error) {
	encoded, err := s.Encode(rules, 0)
	return Account{Match: id, Tick: s.Tick, State: encoded, Ran: s.Ran, TurnsAfter: s.Tick}, err
}
