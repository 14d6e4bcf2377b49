package pipes

import (
	"bufio"
	"encoding/binary"
	"io"
	"slices"
)

const lengthSize = 2

// framed is a Pipe on a byte stream: each message follows its length.
// One goroutine may send while another receives, and any may close it.
type framed struct {
	io.WriteCloser
	reader   *bufio.Reader
	outgoing []byte
	incoming []byte
}

// Frame is pipelink.Frame.
func Frame(stream io.ReadWriteCloser) Pipe {
	return &framed{WriteCloser: stream, reader: bufio.NewReader(stream)}
}

func (f *framed) Send(message []byte) error {
	if len(message) > MaxMessageSize {
		return tooLarge(len(message))
	}
	f.outgoing = binary.BigEndian.AppendUint16(f.outgoing[:0], uint16(len(message)))
	f.outgoing = append(f.outgoing, message...)
	_, err := f.Write(f.outgoing)
	return err
}

func (f *framed) Receive() ([]byte, error) {
	var length [lengthSize]byte
	if _, err := io.ReadFull(f.reader, length[:]); err != nil {
		return nil, err
	}
	size := int(binary.BigEndian.Uint16(length[:]))
	if size > MaxMessageSize {
		return nil, tooLarge(size)
	}
	f.incoming = slices.Grow(f.incoming[:0], size)[:size]
	if _, err := io.ReadFull(f.reader, f.incoming); err != nil {
		return nil, err
	}
	return f.incoming, nil
}
