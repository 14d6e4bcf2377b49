package peers

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/core/wire"
)

// The stream is a series of frames: a kind, a length and that many bytes.
type frameKind uint8

const (
	frameHello frameKind = iota + 1
	frameWelcome
	frameMessage
	frameBye
	frameChunk
	frameReceipt
	frameNote

	frameHeader = 5
	// maxGreeting bounds what a stranger can make us read.
	maxGreeting = 2048
)

func appendFrame(b []byte, kind frameKind, payload []byte) []byte {
	return append(appendFrameHeader(b, kind, len(payload)), payload...)
}

func appendFrameHeader(b []byte, kind frameKind, size int) []byte {
	return binary.BigEndian.AppendUint32(append(b, byte(kind)), uint32(size))
}

func readFrame(r io.Reader, limit int) (frameKind, []byte, error) {
	var header [frameHeader]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return 0, nil, err
	}
	size := binary.BigEndian.Uint32(header[1:])
	if size > uint32(limit) {
		return 0, nil, NewReason(CodeLimit, fmt.Sprintf("a message of %d bytes, limit %d", size, limit))
	}
	// The buffer grows with what arrives, not with what was announced.
	var payload []byte
	for len(payload) < int(size) {
		step := min(int(size)-len(payload), max(len(payload), 4096))
		payload = slices.Grow(payload, step)[:len(payload)+step]
		if _, err := io.ReadFull(r, payload[len(payload)-step:]); err != nil {
			return 0, nil, err
		}
	}
	return frameKind(header[0]), payload, nil
}

// A greeting is a client's hello or the host's welcome.
type greeting struct {
	id    netclock.PeerID // in a hello: the one held before a reconnection, or NoPeer
	token []byte          // proves the right to id
	data  []byte          // in a hello: the game's join data
	// maxTransfer is the largest transfer that the sender takes.
	maxTransfer int
	// room is for a listener with a [Router]: in a hello the one that is wanted, and in the welcome the one to come back to.
	room string
}

func (g greeting) encode() []byte {
	b := binary.BigEndian.AppendUint32([]byte{wire.Version}, uint32(g.id))
	b = append(append(b, byte(len(g.token))), g.token...)
	b = append(binary.BigEndian.AppendUint16(b, uint16(len(g.data))), g.data...)
	return append(binary.BigEndian.AppendUint32(b, uint32(g.maxTransfer)), g.room...)
}

// readGreeting reads the frame that must open a stream. A bye in its place is a refusal.
// Every release must find the version in a greeting's first byte, and be able to read the bye that refuses it.
func readGreeting(stream io.Reader, want frameKind) (greeting, error) {
	kind, payload, err := readFrame(stream, maxGreeting)
	if err != nil {
		return greeting{}, err
	}
	if kind == frameBye && want == frameWelcome {
		return greeting{}, decodeBye(payload).reason
	}
	r := wire.NewReader(payload)
	if theirs := r.Uint8(); kind == want && !r.Short() && theirs != wire.Version {
		host, client := uint8(wire.Version), theirs
		if want == frameWelcome {
			host, client = client, host
		}
		return greeting{}, NewReason(CodeVersion, fmt.Sprintf("%d on the host, %d on the client", host, client))
	}
	g := greeting{id: netclock.PeerID(r.Uint32()), token: r.Bytes(int(r.Uint8())), data: r.Bytes(int(r.Uint16()))}
	maxTransfer := r.Uint32()
	badID := want == frameWelcome && (g.id <= netclock.HostID || g.id == netclock.Everyone)
	if kind != want || r.Short() || badID || len(g.data) > netclock.MaxJoinDataSize || maxTransfer > netclock.MaxTransferSize {
		return greeting{}, NewReason(CodeProtocol, "a malformed greeting")
	}
	g.maxTransfer, g.room = int(maxTransfer), string(r.Rest())
	return g, nil
}

// A bye is an end's last frame.
type bye struct {
	reason Reason
	taken  uint64 // the reliable messages that it has delivered; it takes no more
}

func (b bye) encode() []byte {
	return append(binary.BigEndian.AppendUint64([]byte{byte(b.reason.Code)}, b.taken), b.reason.Detail...)
}

func decodeBye(payload []byte) bye {
	r := wire.NewReader(payload)
	code, taken := Code(r.Uint8()), r.Uint64()
	return bye{NewReason(code, string(r.Rest())), taken}
}
