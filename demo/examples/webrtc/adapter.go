package main

import (
	"io"

	"github.com/pion/webrtc/v4"

	"github.com/ebitempo/ebitempo/netclock/pipelink"
)

// newPipe takes an open channel. The connection's SettingEngine must have DetachDataChannels set.
// Closing the pipe closes the whole peer connection.
func newPipe(conn *webrtc.PeerConnection, channel *webrtc.DataChannel) (pipelink.Pipe, error) {
	detached, err := channel.Detach()
	if err != nil {
		return nil, err
	}
	return pipelink.Messages(struct {
		io.ReadWriter
		io.Closer
	}{detached, conn}), nil
}
