package estate

import (
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/seats"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

func TestAnInquestBelievesWhoeverKnowsMoreOfItsOwnMatch(t *testing.T) {
	t.Parallel()
	at := func(tick netclock.Tick) wire.Moment { return wire.Moment{Match: 1, Tick: tick} }
	accountOf := func(l seats.Lineage, tick netclock.Tick) match.Account {
		return match.Account{Lineage: l, Match: 1, Tick: tick, TurnsAfter: tick, State: []byte{byte(tick)}}
	}
	first := seats.Lineage{{Run: 1}}
	second := first.With(seats.Era{Run: 3, From: at(100)})
	for name, c := range map[string]struct {
		ours, theirs seats.Lineage
		known, want  netclock.Tick
		wantRun      uint64
		wasAway      bool
	}{
		"of the same host":                       {second, second, 105, 105, 3, false},
		"who was away when the will was made":    {second, second, 105, 105, 3, true},
		"of a later host":                        {first, second, 105, 105, 3, false},
		"who has yet to hear of the last host":   {second, first, 100, 100, 3, false},
		"whose ticks the last host has not kept": {second, first, 101, 98, 3, false},
		"of another match":                       {second, seats.Lineage{{Run: 5}}, 100, 98, 3, false},
	} {
		const peer = 7
		now, table := time.Now(), seats.NewTable(seats.Settings{MaxPlayers: 4})
		hello := seats.Hello{Session: 1, Lineage: c.theirs, Passage: seats.Passage{Known: at(c.known)}}
		s, err := table.Greet(seats.Claim{Hello: &hello, Peer: peer, ID: peer}, now, nil)
		if err != nil {
			t.Fatal(err)
		}
		if c.wasAway {
			table.Leave(s, netclock.ErrTimeout, now)
		}
		q := newInquest(&Will{Seats: table.Will(false)}, accountOf(c.ours, 98), 1<<20, now)
		isSound := func(*match.Account) bool { return true }
		if q.Receive(peer, wire.Hello, hello.Encode()[1:], isSound); !q.IsOver(now) {
			q.Receive(peer, wire.Testimony, wire.Compress(encode(nil, new(accountOf(c.theirs, c.known)))), isSound)
		}
		if !q.IsOver(now) || q.Account.Tick != c.want || q.Account.Lineage.Run() != c.wantRun {
			t.Errorf("with a witness %s, it goes on from tick %d of run %d, want %d of %d", name, q.Account.Tick, q.Account.Lineage.Run(), c.want, c.wantRun)
		}
	}
}
