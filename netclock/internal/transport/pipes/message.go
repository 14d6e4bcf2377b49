package pipes

import (
	"encoding/binary"
	"fmt"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
)

type kind uint8

const (
	kindStream kind = iota + 1
	kindDatagram
	kindProbe // carries only its mark
	kindAck
	kindCredit
	kindClose

	headerSize = 5
)

// A message is what a pipe carries.
type message struct {
	kind    kind
	mark    uint32 // if not 0, the receiver acknowledges it at once
	payload []byte
}

var errMalformed = peers.NewReason(peers.CodeProtocol, "a malformed message")

func tooLarge(size int) peers.Reason {
	return peers.NewReason(peers.CodeLimit, fmt.Sprintf("a message of %d bytes on a pipe, limit %d", size, MaxMessageSize))
}

// encode returns a message with no mark yet.
func encode(k kind, payload []byte) []byte {
	data := make([]byte, headerSize, headerSize+len(payload))
	data[0] = byte(k)
	return append(data, payload...)
}

func encodeNumber(k kind, number uint32) []byte {
	return encode(k, binary.BigEndian.AppendUint32(nil, number))
}

func encodeClose(reason peers.Reason) []byte {
	return encode(kindClose, append([]byte{byte(reason.Code)}, reason.Detail...))
}

func setMark(data []byte, mark uint32) { binary.BigEndian.PutUint32(data[1:], mark) }

// decode returns a message that shares data's bytes, and whose payload is long enough for its kind.
func decode(data []byte) (message, error) {
	if len(data) > MaxMessageSize {
		return message{}, tooLarge(len(data))
	}
	if len(data) < headerSize {
		return message{}, errMalformed
	}
	m := message{kind(data[0]), binary.BigEndian.Uint32(data[1:]), data[headerSize:]}
	if len(m.payload) < m.kind.leastPayload() {
		return message{}, errMalformed
	}
	return m, nil
}

func (k kind) leastPayload() int {
	switch k {
	case kindAck, kindCredit:
		return 4
	case kindStream, kindClose:
		return 1
	default:
		return 0
	}
}

// number is the payload of an acknowledgement or a credit.
func (m message) number() uint32 { return binary.BigEndian.Uint32(m.payload) }

// reason is the payload of a close.
func (m message) reason() peers.Reason {
	return peers.NewReason(peers.Code(m.payload[0]), string(m.payload[1:]))
}
