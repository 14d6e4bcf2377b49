package statesync

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/table"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wiretest"
)

const testLimit = 1 << 16

// The worlds of these tests are a table of bytes.
var empty = &match.Image{World: table.Empty([]table.Shape{{Columns: []table.Column{{Kind: table.Byte}}, Stride: 1}})}

func imageOf(tick netclock.Tick, data []byte) *match.Image {
	var b table.Builder
	b.Start(empty.World)
	b.Add(0, data)
	return &match.Image{Tick: tick, Players: []byte{0}, World: b.Finish(nil)}
}

// A line is both ends of one client's snapshots.
type line struct {
	t        testing.TB
	teller   teller
	sender   sender
	receiver receiver
	out      wire.Outbox
}

func newLine(t testing.TB) *line {
	return &line{t: t, sender: sender{peer: 2, empty: empty, base: base{Image: empty}}, receiver: receiver{limit: testLimit, empty: empty}}
}

// send returns the messages of a state's snapshot.
func (l *line) send(state *match.Image) (messages [][]byte) {
	l.sender.send(&l.teller, stamp{Moment: wire.Moment{Match: 7, Tick: state.Tick}}, state, extras{}, time.Time{}, &l.out)
	for letter := range l.out.Drain() {
		messages = append(messages, bytes.Clone(letter.Data[wire.MarkSize:]))
	}
	return messages
}

// take reports whether a message completes a snapshot, which must then be of the state.
func (l *line) take(message []byte, state *match.Image) bool {
	l.t.Helper()
	s, err := l.receiver.take(&wire.Reader{Rest: message[1:]}, &l.out)
	if err != nil || len(slices.Collect(l.out.Drain())) > 0 || (s != nil && s.world.Sum != state.World.Sum) {
		l.t.Fatalf("tick %d has not arrived as it was, or lacks its base: %v", state.Tick, err)
	}
	if s != nil {
		l.receiver.keep(base{s.number, s.Match, state})
	}
	return s != nil
}

func (l *line) acknowledge(number uint64) { l.sender.acknowledge(number, time.Time{}, &l.out) }

func TestPiecesMakeOneStateInAnyOrder(t *testing.T) {
	l, first, state := newLine(t), imageOf(1, noise(1)), imageOf(2, noise(3*pieceSize))
	l.take(l.send(first)[0], first)
	l.acknowledge(1)
	pieces, states := l.send(state), 0
	for _, piece := range []int{3, 1, 1, 0, 2, 2, 0} {
		if l.take(pieces[piece], state) {
			states++
		}
	}
	if states != 1 {
		t.Errorf("%d states", states)
	}
}

func TestWhateverIsLostOrOvertakenNoBaseIsEverMissing(t *testing.T) {
	for seed := range uint64(40) {
		r, l := rand.New(rand.NewPCG(seed, 1)), newLine(t)
		due, arrived := map[netclock.Tick][]func(){}, 0
		for tick := netclock.Tick(1); tick < 600; tick++ {
			later := func(event func(), isCut bool) {
				if at := tick + 1 + netclock.Tick(r.IntN(4)); r.IntN(5) > 0 && !isCut {
					due[at] = append(due[at], event)
				}
			}
			state := imageOf(tick, []byte{byte(tick), byte(3 * tick), byte(r.Int())})
			message := l.send(state)[0]
			later(func() {
				if !l.take(message, state) {
					return
				}
				arrived++
				due[tick+6] = append(due[tick+6], func() {
					if isCut := state.Tick/100 == 2; !isCut && r.IntN(5) > 0 {
						l.acknowledge(uint64(state.Tick))
					}
				})
			}, tick/100 == 4)
			for _, event := range due[tick] {
				event()
			}
		}
		if arrived < 360 || len(l.receiver.bases) > 3*spareBases {
			t.Fatalf("seed %d: %d arrived, and %d are kept", seed, arrived, len(l.receiver.bases))
		}
	}
}

func TestGoldenBytes(t *testing.T) {
	l := newLine(t)
	send := func(s stamp, more extras, data ...byte) {
		l.sender.send(&l.teller, s, imageOf(s.Tick, data), more, time.Time{}, &l.out)
		l.acknowledge(l.sender.last)
	}
	at := func(tick netclock.Tick) wire.Moment { return wire.Moment{Match: 7, Tick: tick} }
	send(stamp{Moment: at(100), settled: 98, effectMessages: 3, owesEffects: true}, extras{}, 1, 5)
	send(stamp{Moment: at(101), settled: 101}, extras{[]byte{8}, []byte{9}}, 2, 5)
	l.teller.addTurn(at(102), []byte{0})
	send(stamp{Moment: at(102), settled: 102, isLast: true}, extras{}, 3, 6)
	l.teller.addTurn(at(103), []byte{0})
	send(stamp{Moment: at(103), settled: 103}, extras{}, 4, 6)
	ack{4, 2, true}.send(&l.out)
	wiretest.WantLetters(t, &l.out,
		"07 01 01 01  45 0000000000000007 64 02 03 00  19d3ab85 03 010100  04 998b11c3",
		"07 02 01 01  c8 01 00 00 00  01 08  01 09  7610d418 00  03 bb9801",
		"07 03 01 01  62 01 00 00 01  ab87d812 01 00  03 bb9901",
		"07 04 01 01  20 01 00 00  685ce52a 01 00",
		"08 04 02 01",
	)
}

func TestTrustDoesNotFlap(t *testing.T) {
	// An hour of a client whose results differ in one snapshot of a hundred.
	var subject trust
	r, faults, changes := rand.New(rand.NewPCG(1, 1)), uint8(0), 0
	for range 30 * 3600 {
		held := subject.holds()
		if r.IntN(100) == 0 {
			faults++
		}
		if subject.take(faults, true); held && !subject.holds() {
			changes++
		}
	}
	if changes == 0 || changes > 4 {
		t.Errorf("it was trusted in vain %d times", changes)
	}
	for range mostPatience {
		subject.take(faults, true)
	}
	if !subject.holds() {
		t.Error("it is never trusted again")
	}
}

func FuzzReceiver(f *testing.F) {
	l, seed := newLine(f), []byte(nil)
	for tick := range netclock.Tick(4) {
		for _, message := range l.send(imageOf(tick, noise(40+int(tick/3)*pieceSize))) {
			seed = wire.AppendBytes(seed, message[1:])
		}
		l.acknowledge(l.sender.last)
	}
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		in := newLine(t).receiver
		for messages := (wire.Reader{Rest: data}); len(messages.Rest) > 0; {
			s, _ := in.take(&wire.Reader{Rest: messages.Bytes(netclock.MaxDatagramSize)}, new(wire.Outbox))
			if s == nil || s.world == nil {
				continue
			}
			if in.keep(base{s.number, s.Match, &match.Image{Tick: s.Tick, World: s.world}}); s.world.Size > testLimit || len(in.bases) > maxBases+3 {
				t.Fatal("past a limit")
			}
		}
	})
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(data) // never fails
	return slices.Clip(data)
}
