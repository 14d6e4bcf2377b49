package seats

import (
	"errors"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

var noon = time.Unix(1, 0)

func seat(t *testing.T, table *Table, id wire.Seat, now time.Time) *Seat {
	t.Helper()
	s, err := table.Greet(Claim{Hello: &Hello{Session: 1, Proof: Proof{Key: Key{byte(id)}}}, Peer: netclock.PeerID(id), ID: id}, now, nil)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// give has a seat's client send the command of a number, whatever its own limits.
func give(s *Seat, number uint64, size int, now time.Time) error {
	sender := Outgoing{queue: queue{ran: number - 1, waiting: []command{{Record: wire.Record{Data: make([]byte, size)}}}}}
	return s.TakeCommand(&wire.Reader{Rest: sender.encode(0)[1:]}, 0, now)
}

func runTick(table *Table) []wire.Record {
	defer Players[int](table, nil)
	return table.TakeCommands(wire.Moment{Match: 1, Tick: 1}, func(wire.Seat) netclock.Tick { return 0 }, noon)
}

func TestAClientKeepsCommandsUpToItsLimits(t *testing.T) {
	for size, want := range map[int]int{1: 4096, 4096: 512} {
		o, kept := NewOutgoing(), 0
		for n := range 5000 {
			if _, err := o.Add(wire.Record{Data: make([]byte, size)}, Inputs{}, noon.Add(time.Duration(n)*time.Second)); err == nil {
				kept++
			}
		}
		if kept != want {
			t.Errorf("%d of %d bytes wait, want %d", kept, size, want)
		}
	}
}

func TestAHostRefusesTwiceTheRateOfCommandsOrTooManyWaiting(t *testing.T) {
	for _, c := range []struct {
		perSecond        time.Duration
		ticks, isRefused bool
	}{{55, true, false}, {120, true, true}, {30, false, true}} {
		table := NewTable(Settings{MaxPlayers: 1})
		s := seat(t, table, 2, noon)
		var err error
		for n := uint64(1); n < 20_000 && err == nil; n++ {
			if err = give(s, n, 1, noon.Add(time.Duration(n)*time.Second/c.perSecond)); c.ticks {
				runTick(table)
			}
		}
		if errors.Is(err, netclock.ErrLimit) != c.isRefused {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestATickTakesAFairShareOfCommands(t *testing.T) {
	for _, c := range []struct{ seats, size, want int }{{1, 1, 64}, {20, 1, 1024}, {3, 4096, 15}} {
		table := NewTable(Settings{MaxPlayers: c.seats})
		for id := range wire.Seat(c.seats) {
			s := seat(t, table, id+2, noon)
			for n := range uint64(100) {
				_ = give(s, n+1, c.size, noon)
			}
		}
		if got := runTick(table); len(got) != c.want || got[c.seats-1].Owner != wire.Seat(c.seats+1) {
			t.Errorf("%+v: %d ran", c, len(got))
		}
	}
}

func TestACommandDoesNotRunAgainAfterADay(t *testing.T) {
	table := NewTable(Settings{MaxPlayers: 1, KeepPlace: time.Minute})
	s := seat(t, table, 2, noon)
	_ = give(s, 1, 1, noon)
	first := runTick(table)
	table.Leave(s, netclock.ErrTimeout, noon)
	later := noon.Add(24 * time.Hour)
	table.Expire(true, later)
	_ = give(seat(t, table, 2, later), 1, 1, later)
	if again := append(runTick(table), runTick(table)...); len(first) != 1 || len(again) != 0 {
		t.Errorf("it ran %d times, and then %d", len(first), len(again))
	}
}
