package main

import (
	"errors"
	"io"

	"github.com/pion/webrtc/v4"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/pipelink"
)

// A pipe is a data channel as a pipelink.Pipe. Closing it closes the whole peer connection.
type pipe struct {
	io.Closer
	channel io.ReadWriter
	buffer  []byte
}

// newPipe takes an open channel. The connection's SettingEngine must have DetachDataChannels set.
func newPipe(conn *webrtc.PeerConnection, channel *webrtc.DataChannel) (pipelink.Pipe, error) {
	detached, err := channel.Detach()
	return pipe{conn, detached, make([]byte, pipelink.MaxMessageSize)}, err
}

func (p pipe) Send(message []byte) error {
	_, err := p.channel.Write(message)
	return err
}

func (p pipe) Receive() ([]byte, error) {
	n, err := p.channel.Read(p.buffer)
	if errors.Is(err, io.ErrShortBuffer) {
		return nil, netclock.ErrLimit
	}
	return p.buffer[:n], err
}
