// Package pipelink makes a host and its clients out of any connection that carries messages, such as
// TCP or WebRTC's data channels. They have the admission, IDs, limits, reconnection and counters of quiclink's.
//
// It adds no encryption, and does not check who the host is: both are up to the pipes.
// Package linktest tests a transport in one call.
package pipelink

import (
	"io"
	"net"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/pipes"
)

// MaxMessageSize is the most bytes in a message that is sent on a pipe, or taken from one.
// A pipe should refuse a larger one before it has read it, with an error that wraps netclock.ErrLimit.
const MaxMessageSize = pipes.MaxMessageSize

// A Pipe carries whole messages both ways. Send and Receive may block, until Close. Each is called from one
// goroutine at a time, and Close once, from another. An error from either ends the connection.
type Pipe interface {
	// Send sends a message, and may keep the slice.
	Send(message []byte) error
	// Receive returns the next message as soon as it arrives: any wait counts as network delay.
	// The slice need be valid only until the next call.
	Receive() ([]byte, error)
	// Close makes Send and Receive return.
	Close() error
}

// Pipes is one connection between a client and its host. The link closes the pipes that it is given.
type Pipes struct {
	// Reliable delivers every message once, in order.
	Reliable Pipe
	// Unreliable may lose, repeat or reorder messages, which are of up to 1200 bytes. It is nil on both ends
	// or on neither. Without it, a lost packet holds up all that is behind it, pings included.
	Unreliable Pipe
	// Addr is the client's address, for a host's Admit and Counters. It may be nil.
	Addr net.Addr
}

func (p Pipes) internal() pipes.Pipes {
	if p.Reliable == nil {
		panic("pipelink: Pipes.Reliable is nil")
	}
	return pipes.Pipes{Reliable: p.Reliable, Unreliable: p.Unreliable, Addr: p.Addr}
}

// Frame returns a reliable Pipe on a byte stream, such as a TCP or TLS connection. Both ends must use it.
// The stream's Close must make its Read and Write return.
func Frame(stream io.ReadWriteCloser) Pipe { return pipes.Frame(stream) }

// Messages returns a Pipe on a connection whose every Read and Write is one whole message, such as a detached
// data channel. It is as reliable as the connection, whose Close must make its Read and Write return.
func Messages(conn io.ReadWriteCloser) Pipe { return pipes.Messages(conn) }

// conn gives a Host and a Client the methods of a [netclock.Conn], and exports no field.
type conn struct{ inner }

type inner = peers.Conn

// Send sends a copy of up to 1100 bytes, which may be lost, repeated or overtaken. It never blocks.
func (c conn) Send(to netclock.PeerID, data []byte) error { return c.inner.Send(to, data) }

// SendReliable sends a copy of up to 1 MiB, which arrives in order unless a failure is reported. It never blocks.
func (c conn) SendReliable(to netclock.PeerID, data []byte) error {
	return c.inner.SendReliable(to, data)
}

// Close says goodbye, after up to 800 ms for the reliable messages that are queued.
func (c conn) Close() error { return c.inner.Close() }

// Options are the settings of a host or a client; each ignores the other's,
// but NewHost refuses JoinData without Admit. nil means the defaults.
type Options struct {
	// JoinData is what a client presents to the host's Admit: at most netclock.MaxJoinDataSize bytes.
	JoinData []byte
	// Admit, if set, decides who joins a host. The text of its error goes to the client, in a
	// netclock.ErrRefused. It runs off the game's goroutine, for several clients at once, and Close waits for it.
	Admit func(netclock.JoinRequest) error
	// Limits protect a host from its clients.
	Limits netclock.Limits

	// Reconnect is how long a client keeps dialing a host that it has lost, or has yet to reach; 0 for not
	// at all. The same host gives it the same ID. Reliable messages that were on their way are not sent again.
	Reconnect time.Duration
	// Timeout is how long this end keeps a connection with nothing getting through: 1 s to 24 h, default 10 s.
	Timeout time.Duration
}

func (o *Options) orDefaults() Options {
	if o == nil {
		return Options{}
	}
	return *o
}
