package netplay

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// version is that of the messages.
	version = 1
	// An end whose clock has synced is taken not to speak netplay if its first message takes longer than helloWait.
	helloWait = 5 * time.Second
)

// A hello is a client's first message on each connection.
type hello struct {
	identity
	mode       Mode
	session    uint64 // random for each Start, and kept through a reconnection
	watches    bool
	playerName string
	heard      wire.Moment // of the last effects that it got, or with inputs alone of the last turn
}

func (h hello) encode() []byte {
	b := h.append(append(wire.Begin(nil, wire.Hello), version))
	b = append(b, byte(h.mode))
	b = binary.BigEndian.AppendUint64(b, h.session)
	b = wire.AppendFlags(b, h.watches)
	b = wire.AppendBytes(b, h.playerName)
	return h.heard.Append(b)
}

func readHello(r *wire.Reader) (h hello, err error) {
	if theirs := r.Byte(); theirs != version && r.Err() == nil {
		return h, fmt.Errorf("%w: netplay %d on the host, %d on the client", netclock.ErrVersion, version, theirs)
	}
	h.identity = readIdentity(r)
	h.mode = Mode(r.Byte())
	h.session = r.Fixed(8)
	r.Flags(&h.watches)
	h.playerName = readName(r)
	h.heard = r.Moment()
	return h, r.Err()
}

func (ours identity) append(b []byte) []byte {
	return binary.BigEndian.AppendUint32(wire.AppendBytes(b, ours.name), ours.shape)
}

func readIdentity(r *wire.Reader) identity { return identity{readName(r), uint32(r.Fixed(4))} }

// A welcome answers a hello.
type welcome struct {
	player  PlayerID
	resumed bool // the host knew the session
}

func (w welcome) encode() []byte {
	return wire.AppendFlags(binary.AppendUvarint(wire.Begin(nil, wire.Welcome), uint64(w.player)), w.resumed)
}

func readWelcome(r *wire.Reader) (w welcome) {
	w.player = PlayerID(r.Uvarint())
	r.Flags(&w.resumed)
	r.Require(w.player != Nobody)
	return w
}
