package pipes

import (
	"errors"
	"fmt"
	"io"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
)

var errCutShort = peers.NewReason(peers.CodeLimit, fmt.Sprintf("a message of over %d bytes on a pipe", MaxMessageSize))

// whole is a Pipe on a connection whose every Read and Write is one message.
type whole struct {
	io.ReadWriteCloser
	buffer []byte // a byte longer than any message, since some connections cut a longer one short with no error
}

// Messages is pipelink.Messages.
func Messages(conn io.ReadWriteCloser) Pipe { return whole{conn, make([]byte, MaxMessageSize+1)} }

func (w whole) Send(message []byte) error {
	_, err := w.Write(message)
	return err
}

func (w whole) Receive() ([]byte, error) {
	n, err := w.Read(w.buffer)
	if n > MaxMessageSize || errors.Is(err, io.ErrShortBuffer) {
		return nil, errCutShort
	}
	return w.buffer[:n], err
}
