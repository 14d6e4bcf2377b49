package match

import (
	"strings"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/effect"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/seats"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wiretest"
)

func TestGoldenBytesOfAHelloToASuccessor(t *testing.T) {
	at := wire.Moment{Match: 7, Tick: 100}
	client := NewClient(seats.Hello{MayHost: true, Lineage: seats.Lineage{{Run: 9, From: at, Key: effect.PublicKey{0x4b}}}}, effect.Key{}, seats.NewOutgoing(), time.Time{})
	client.Greet(seats.Proof{}, seats.Passage{Known: at, KnownSum: 0xc5, Timeline: []byte{0x71}, InputsMatch: 7, Inputs: []byte{0x1a}})
	const moment = " 0000000000000007 64 "
	wiretest.WantLetters(t, &client.Out,
		"01"+strings.Repeat("00", 26)+"02"+strings.Repeat("00", 165)+"01 0000000000000009"+moment+"4b"+strings.Repeat("00", 31)+moment+"000000c5 00 0171 0000000000000007 011a")
}

// The test follows one command from a client to its host, and its effects back.
func TestGoldenBytes(t *testing.T) {
	const match7 = " 0000000000000007 "
	now, at := Now{Time: time.Unix(1, 0), Tick: 100, Scale: 1}, wire.Moment{Match: 7, Tick: 100}
	body := func(message []byte) *wire.Reader { return &wire.Reader{Rest: message[1:]} }
	client := NewClient(seats.Hello{
		Identity: seats.Identity{Name: "g", World: seats.Type{Fingerprint: 0xa1}, Input: seats.Type{Fingerprint: 0xa2}}, Mode: 1, Session: 5, PlayerName: "é", HostRun: 9, Heard: at, LastTurn: wire.Moment{Match: 7, Tick: 99},
		Party: turn.Party("").With(turn.Guest{Slot: 2, Token: 7, Name: "b"}),
	}, effect.Key{}, seats.NewOutgoing(), now.Time)
	client.Hello.SealingKey = effect.PublicKey{0x5e}
	client.NoteInput(at, true)
	if err := client.Command(wire.Record{Type: 0xc0, Data: []byte{0xab}}, now.Time); err != nil {
		t.Fatal(err)
	}
	client.Greet(seats.Proof{Key: seats.Key{0xee}, HostRun: 9, Signature: [64]byte{0xff}}, seats.Passage{})
	up := wiretest.WantLetters(t, &client.Out,
		"01 0167 00000000000000a1 00000000000000a2 01 0000000000000005 00 02c3a9 0000000000000009"+match7+"64"+match7+"63 01 02 07 00 0162 01 ee"+strings.Repeat("00", 31)+" 0000000000000009 ff"+strings.Repeat("00", 63)+" 5e"+strings.Repeat("00", 31)+" 00",
		"03 01"+match7+"64 64 000000c0 00 01ab",
	)

	answer := func(_ *int, t *turn.Turn[int], _ *Setting[int]) (r Result, _ error) {
		r.Add(effect.Emitted{Record: t.Commands[0]})
		r.Add(effect.Emitted{Record: wire.Record{Type: 0xe0, Owner: 2}, Predictable: true, Likeness: 0x11})
		return r, nil
	}
	host := NewHost(NewSimulation(&Rules[int, int]{Step: answer, Terms: func() []Term { return []Term{{true, "c", 0xf1}} }}, false), seats.NewTable(seats.Settings{MaxPlayers: 1}))
	host.Sim.Restart(Constants{Match: 7, Rate: 60}, State[int, int]{Tick: 100})
	seat, _ := host.Seats.Greet(seats.Claim{Hello: new(seats.ReadHello(body(up[0]))), Peer: 2, ID: 2, JoinsAt: at}, now.Time, nil)
	_, _ = host.Receive(seat, wire.Command, body(up[1]), now)
	_, _ = host.Run(new(host.Plan(101, nil, now, func(wire.Seat) netclock.Tick { return 100 })), now)
	host.Out.Add(2, wire.Reliable, seats.Welcome{Seat: 2, Session: 5, HostRun: 9}.Encode())
	host.SendEffects(seat, host.Sim.Moment())
	host.Tidy(now)
	down := wiretest.WantLetters(t, &host.Out,
		"02 02 0000000000000005 0000000000000009 00 00",
		"05"+match7+"65"+match7+"65 02  000000c0 02 01ab 00  000000e0 02 00 01 0000000000000011",
		"04 01 01",
		"0e 00 000100",
		"0f 01 02 00 02c3a9 00 00 01",
		"0b 01 0163 00000000000000f1",
	)

	client.Welcome(seats.ReadWelcome(body(down[0])), now.Time)
	client.Receive(wire.Effects, body(down[1]))
	client.Acknowledge(now.Time)
	client.Tell("", 30*time.Millisecond, now.Time)
	_ = client.Say(wire.Record{Type: 0xc0, Data: []byte{0xab}}, now.Time)
	wiretest.WantLetters(t, &client.Out, "06"+match7+"65", "0e 01 00", "10 1e", "11 000000c0 00 01ab")
}
