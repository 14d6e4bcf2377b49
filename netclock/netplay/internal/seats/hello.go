package seats

import (
	"encoding/binary"
	"fmt"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/effect"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// A Type is one of the game's.
type Type struct {
	Name        string // for errors; it does not travel
	Fingerprint uint64
}

// An Identity is the rules that two ends must agree on.
type Identity struct {
	Name         string
	World, Input Type
}

// Append adds the encoding.
func (ours Identity) Append(b []byte) []byte {
	b = binary.BigEndian.AppendUint64(wire.AppendBytes(b, ours.Name), ours.World.Fingerprint)
	return binary.BigEndian.AppendUint64(b, ours.Input.Fingerprint)
}

// ReadIdentity reads one.
func ReadIdentity(r *wire.Reader) Identity {
	return Identity{r.Name(), Type{Fingerprint: r.Fixed(8)}, Type{Fingerprint: r.Fixed(8)}}
}

// Match returns an ErrVersion unless two are the same. here and there say where each is from.
func (ours Identity) Match(theirs Identity, here, there string) error {
	if theirs.Name != ours.Name {
		return fmt.Errorf("%w: the game is %q %s, %q %s", netclock.ErrVersion, ours.Name, here, theirs.Name, there)
	}
	for _, pair := range [...][2]Type{{ours.World, theirs.World}, {ours.Input, theirs.Input}} {
		if pair[0].Fingerprint != pair[1].Fingerprint {
			return fmt.Errorf("%w: both games are %q, but %s has other fields %s than %s, or something in Rules.Types or Shared differs",
				netclock.ErrVersion, ours.Name, pair[0].Name, here, there)
		}
	}
	return nil
}

// A Hello is a client's first message on each connection.
type Hello struct {
	Identity
	Mode       uint8
	Session    uint64 // random for each Start, and kept through a reconnection
	Watches    bool
	PlayerName string
	HostRun    uint64      // of its last welcome, or 0. The moments below are that host's.
	Heard      wire.Moment // it has every effect up to here
	LastTurn   wire.Moment // that it has, with inputs alone
	Party      turn.Party
	// LastCommand is the number of the last that follows the hello, or 0.
	LastCommand uint64
	Proof       Proof
	SealingKey  effect.PublicKey
	MayHost     bool
	Lineage     Lineage // of its last welcome
	Passage
}

// A Passage is what a client brings from one host to the next. It is zero in any other hello.
type Passage struct {
	// Known is the newest moment of which it could give an account. With snapshots, KnownSum is that state's checksum.
	Known    wire.Moment
	KnownSum uint32
	// Shift is as the last host has told it.
	Shift    int64
	HasShift bool
	// Timeline is the clock's, and Inputs are its own newest, in InputsMatch. Both are encoded.
	Timeline, Inputs []byte
	InputsMatch      netclock.MatchID
}

// MaxInputsSize is the most bytes in a Passage's Inputs.
const MaxInputsSize = 16 << 10

// Encode returns the message.
func (h *Hello) Encode() []byte {
	b := append(h.Append(wire.Begin(wire.Hello)), h.Mode)
	b = binary.BigEndian.AppendUint64(b, h.Session)
	b = wire.AppendBytes(wire.AppendFlags(b, h.Watches, h.MayHost, h.HasShift), h.PlayerName)
	b = binary.BigEndian.AppendUint64(b, h.HostRun)
	b = binary.AppendUvarint(h.Party.Append(h.LastTurn.Append(h.Heard.Append(b))), h.LastCommand)
	b = binary.BigEndian.AppendUint64(append(b, h.Proof.Key[:]...), h.Proof.HostRun)
	if b = h.Lineage.append(append(append(b, h.Proof.Signature[:]...), h.SealingKey[:]...)); len(h.Lineage) == 0 {
		return b
	}
	b = wire.AppendBytes(binary.AppendVarint(binary.BigEndian.AppendUint32(h.Known.Append(b), h.KnownSum), h.Shift), h.Timeline)
	return wire.AppendBytes(binary.BigEndian.AppendUint64(b, uint64(h.InputsMatch)), h.Inputs)
}

// ReadHello reads one.
func ReadHello(r *wire.Reader) (h Hello) {
	h.Identity, h.Mode, h.Session = ReadIdentity(r), r.Byte(), r.Fixed(8)
	r.Flags(&h.Watches, &h.MayHost, &h.HasShift)
	h.PlayerName, h.HostRun, h.Heard, h.LastTurn = r.Name(), r.Fixed(8), r.Moment(), r.Moment()
	h.Party, h.LastCommand = turn.ReadParty(r), uint64(r.Tick())
	copy(h.Proof.Key[:], r.Take(uint64(len(h.Proof.Key))))
	h.Proof.HostRun = r.Fixed(8)
	copy(h.Proof.Signature[:], r.Take(uint64(len(h.Proof.Signature))))
	copy(h.SealingKey[:], r.Take(uint64(len(h.SealingKey))))
	if h.Lineage = readLineage(r); len(h.Lineage) > 0 {
		h.Known, h.KnownSum, h.Shift, h.Timeline = r.Moment(), uint32(r.Fixed(4)), r.Varint(), r.Bytes(netclock.MaxDatagramSize)
		h.InputsMatch, h.Inputs = netclock.MatchID(r.Fixed(8)), r.Bytes(MaxInputsSize)
	}
	return h
}

// A Welcome answers a hello.
type Welcome struct {
	Seat    wire.Seat
	Session uint64 // of that hello
	HostRun uint64 // random for each Start of the host
	// HasCommands is the number of the last that the host has of this session.
	HasCommands uint64
	Lineage     Lineage
}

// Encode returns the message.
func (w Welcome) Encode() []byte {
	b := binary.AppendUvarint(wire.Begin(wire.Welcome), uint64(w.Seat))
	b = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(b, w.Session), w.HostRun)
	return w.Lineage.append(binary.AppendUvarint(b, w.HasCommands))
}

// ReadWelcome reads one.
func ReadWelcome(r *wire.Reader) Welcome {
	w := Welcome{r.Seat(), r.Fixed(8), r.Fixed(8), r.Uvarint(), readLineage(r)}
	r.Require(w.Seat != wire.Nobody)
	return w
}
