package effect

import (
	"slices"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// Seat 3 has no key.
func keyOfSeat(seat wire.Seat) Key {
	if seat == 3 {
		return Key{}
	}
	return NewKey([32]byte{1: byte(seat)})
}

func openedBy(seat wire.Seat, host Key, effects []Emitted) (texts []string) {
	opener := NewOpener(keyOfSeat(seat), []PublicKey{host.Public()})
	for _, e := range effects {
		if opened, isOurs := opener.Open(e.At(wire.Moment{})); isOurs && e.IsFor(seat) {
			texts = append(texts, string(opened.Data))
		}
	}
	return texts
}

func privately(text string, to ...wire.Seat) Emitted {
	return Emitted{Record: wire.Record{Data: []byte(text)}, IsPrivate: true, To: to}
}

func TestEachSeatGetsItsOwnEffectsInOrderSealedOrNot(t *testing.T) {
	host, now := keyOfSeat(9), time.Unix(1, 0)
	sealer := NewSealer(host, func(seat wire.Seat) PublicKey { return keyOfSeat(seat).Public() })
	tick := []Emitted{privately("a", 1, 3), {Record: wire.Record{Data: []byte("b")}}, privately("c", 1, 2), privately("d")}
	large := string(make([]byte, wire.MaxEffectSize))
	for name, effects := range map[string][]Emitted{
		"sealed":          tick,
		"too large":       append(slices.Clone(tick), privately(large, 1)),
		"past the budget": append(slices.Clone(tick), slices.Repeat([]Emitted{privately(large[:60<<10], 1, 2)}, 3)...),
	} {
		sealed := sealer.Seal(effects, now)
		if slices.ContainsFunc(sealed, func(e Emitted) bool { return e.IsSealed }) != (name == "sealed") {
			t.Errorf("%s: the opposite was done", name)
		}
		for seat := wire.Seat(1); seat <= 4; seat++ {
			if got, want := openedBy(seat, host, sealed), openedBy(seat, host, effects); !slices.Equal(got, want) {
				t.Errorf("%s: seat %d gets %.9q, want %.9q", name, seat, got, want)
			}
		}
	}
	sealed := sealer.Seal([]Emitted{privately("same", 1), privately("same", 1)}, now)
	if slices.Equal(sealed[0].Data, sealed[1].Data) || len(openedBy(1, keyOfSeat(8), sealed)) > 0 {
		t.Error("two sealings are alike, or another host's key opens them")
	}
}
