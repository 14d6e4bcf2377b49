package netplay

import (
	"encoding/binary"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/relay"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// A keptLink keeps the datagrams that it is given.
type keptLink struct {
	wire.Link
	sent map[netclock.PeerID][]byte
}

func (l *keptLink) SendDatagram(to netclock.PeerID, _ netclock.Channel, data []byte) error {
	l.sent[to] = append([]byte(nil), data...)
	return nil
}

const testMatch, testTick = 7, 100

// twoPlayers returns a sequencer that has planned three turns for the players 2 and 3.
func twoPlayers() (*sequencer[int, int], *keptLink) {
	link := &keptLink{sent: map[netclock.PeerID][]byte{}}
	s := &sequencer[int, int]{rules: &Rules[int, int]{Mode: Rollback}, link: link, now: time.Now}
	s.restart(constants{match: testMatch, rate: 60}, testTick, nil)
	s.listeners = map[PlayerID]*listener{2: {peer: 2, acked: testTick, heardAt: s.now()}, 3: {peer: 3, acked: testTick, heardAt: s.now()}}
	for player := range s.listeners {
		s.source(player).last, s.source(player).isAwaited = testTick, true
	}
	for range 3 {
		s.plans = append(s.plans, plan[int]{seated: []Player[int]{{ID: 2}, {ID: 3}}})
	}
	return s, link
}

func upWith(values ...int) []byte {
	var q inputQueue[int]
	for i, value := range values {
		in, _ := newInput(value)
		q.add(testTick+1+netclock.Tick(i), queuedInput[int]{input: in})
	}
	return q.appendRun(relay.Up{Heard: wire.Moment{Match: testMatch, Tick: testTick}}.Append(nil), 0, 100)
}

func TestTheRelaysDatagramsHaveTheDocumentedBytes(t *testing.T) {
	const match = "\x00\x00\x00\x00\x00\x00\x00\x07"
	up := upWith(5, 5, 0)
	if want := match + "\x64\x00\x00\x00\x00\x00\x00\x00" + "\x67\x03\x03\x05\x00\x01"; string(up) != want {
		t.Errorf("up: %q, want %q", up, want)
	}
	s, link := twoPlayers()
	s.receive(3, upWith(0))
	s.receive(2, up)
	turn := "\x0f\x06" + "\x02\x02\x00\x00\x00\x03\x00\x00\x00" + "\x01\x00\x00\x01\x05"
	if want := match + "\x67\x65\x00\x00" + "\x64\x01" + turn + "\x02\x67\x02\x03\x05\x01"; string(link.sent[3]) != want {
		t.Errorf("down: %q, want %q", link.sent[3], want)
	}
}

func FuzzAClientsDatagramNeverSpoilsAnothers(f *testing.F) {
	f.Add(upWith(5, 5, 0), upWith(5, 5, 0, 1<<40))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		s, link := twoPlayers()
		s.receive(2, first)
		s.receive(3, upWith(1, 2))
		s.receive(2, second)
		s.expire(testTick + 2)
		s.tellAll(false, Nobody)
		e := newExchange[int](wire.Moment{Match: testMatch, Tick: testTick})
		if err := e.takeDatagram(link.sent[3], time.Now()); err != nil || e.log.Last() < testTick+2 {
			t.Errorf("the other has turns up to %d, and %v", e.log.Last(), err)
		}
	})
}

func FuzzAHostsDatagram(f *testing.F) {
	s, link := twoPlayers()
	s.receive(3, upWith(0))
	s.receive(2, upWith(5, 5, 0))
	f.Add(link.sent[3][8:])
	f.Fuzz(func(t *testing.T, data []byte) {
		e := newExchange[int](wire.Moment{Match: testMatch, Tick: testTick})
		_ = e.takeDatagram(append(binary.BigEndian.AppendUint64(nil, testMatch), data...), time.Now())
		at := state[int, int]{tick: testTick}
		for tick := at.tick + 1; tick <= e.log.Last(); tick++ {
			turn, err := readTurn(e.log.At(tick), &at)
			if err != nil {
				return
			}
			again, err := readTurn(appendTurn(nil, at.players, turn.Tick-at.tick-1, turn), &at)
			if err != nil || again.Tick != turn.Tick || !samePlayers(again.Players, turn.Players) {
				t.Fatalf("%+v came back as %+v, %v", turn, again, err)
			}
			at.players = turn.Players
		}
	})
}
