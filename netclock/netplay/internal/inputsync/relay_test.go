package inputsync

import (
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/plan"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wiretest"
)

var (
	constants = match.Constants{Match: 7, Rate: 60, Physics: 1}
	start     = constants.At(100)
	noon      = time.Unix(1, 0)
)

// twoPlayers returns a relay that has planned three turns for the players 2 and 3, and waits for both.
func twoPlayers() *Relay[int] {
	r := NewRelay[int](Settings{Forwards: true})
	r.Restart(constants, start.Tick, nil)
	for _, seat := range []wire.Seat{2, 3} {
		r.Welcome(netclock.PeerID(seat), seat, false, start, noon)
		from := r.source(seat)
		from.Last, from.listener, from.isAwaited = start.Tick, r.listeners[netclock.PeerID(seat)], true
	}
	for tick := range netclock.Tick(3) {
		r.AddPlan(turn.Turn[int]{Tick: start.Tick + 1 + tick, Players: []turn.Player[int]{{Person: turn.Person{ID: 2}}, {Person: turn.Person{ID: 3}}}})
	}
	return r
}

func upWith(values ...int) []byte {
	var q turn.Queue[int]
	for i, value := range values {
		in, _ := turn.NewInput(value)
		q.Add(start.Tick+1+netclock.Tick(i), turn.Action[int]{Input: in})
	}
	return q.AppendRun((&up{lead{7, 1, false, true}, start.Tick, status{0, 2, checksum{99, 0xabc}}}).append(nil), 0, start.Tick, 100)
}

// give returns the last datagram that player 3 is sent in answer.
func give(r *Relay[int], from netclock.PeerID, data []byte) (last []byte) {
	after, _ := r.Wanted(from)
	if report, err := ReadReport[int](data, after, nil); err == nil {
		r.Take(from, report, noon)
	}
	return lastTo3(r)
}

func lastTo3(r *Relay[int]) (last []byte) {
	for letter := range r.Out.Drain() {
		if letter.To == 3 && letter.Way == wire.Datagram {
			last = append([]byte(nil), letter.Data[wire.MarkSize:]...)
		}
	}
	return last
}

func TestGoldenBytes(t *testing.T) {
	const match7, firstTurn = " 0000000000000007 ", " 0f 06 02 02000000 03000000 01 00 00 0115 "
	wiretest.Want(t, upWith(5, 5, 0), "07 0a 64  00 02 01 00000abc  06 03 0315 00 01")
	r := twoPlayers()
	give(r, 3, upWith(0))
	wiretest.Want(t, give(r, 2, upWith(5, 5, 0)), "07 13 67 03  00 00 00  03 03"+firstTurn+"02 00 02 0315 01")
	r.tellReliably(r.listeners[3])
	wiretest.WantLetters(t, &r.Out, "0a"+match7+"03 ca01"+firstTurn)

	o := offer{Checkpoint: match.Checkpoint{Constants: constants, Tick: 100}, number: 3, isLast: true}
	wiretest.Want(t, o.head(), "09 03 02"+match7+"64 3c 3ff0000000000000 00000000000000000000000000000000 00")
	numbers, _ := plan.For[int](new(plan.Catalog))
	state, _ := (&match.State[int, int]{Players: r.players, World: new(9)}).Encode(&match.Rules[int, int]{Plan: numbers, MaxStateSize: 100}, 0)
	wiretest.Want(t, state, "02 02 00 00 0115 03 00 00 00  25")
}

func FuzzAClientsDatagramNeverSpoilsAnothers(f *testing.F) {
	f.Add(upWith(5, 5, 0), upWith(5, 5, 0, 1<<40))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		r := twoPlayers()
		give(r, 2, first)
		give(r, 3, upWith(1, 2))
		give(r, 2, second)
		r.expire(start.Tick + 2)
		r.listeners[3].way = way{}
		r.tellAll(false, wire.Nobody, noon)
		e := newExchange[int](start)
		if err := e.takeDatagram(lastTo3(r), noon); err != nil || e.log.Last() < start.Tick+2 {
			t.Errorf("the other has turns up to %d, and %v", e.log.Last(), err)
		}
	})
}

func FuzzAHostsDatagram(f *testing.F) {
	r := twoPlayers()
	give(r, 3, upWith(0))
	f.Add(give(r, 2, upWith(5, 5, 0))[1:])
	f.Fuzz(func(t *testing.T, data []byte) {
		e := newExchange[int](start)
		_ = e.takeDatagram(append([]byte{7}, data...), noon)
		var before []turn.Player[int]
		for tick := start.Tick + 1; tick <= e.log.Last(); tick++ {
			read, err := turn.Read(e.log.At(tick), tick-1, before)
			if err != nil {
				return
			}
			again, err := turn.Read(read.Append(nil, before, read.Tick-tick), tick-1, before)
			if err != nil || again.Tick != read.Tick || !turn.SamePeople(again.Players, read.Players) {
				t.Fatalf("%+v came back as %+v, %v", read, again, err)
			}
			before = read.Players
		}
	})
}
