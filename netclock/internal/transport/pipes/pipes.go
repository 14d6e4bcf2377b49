// Package pipes puts package peers on any connection that carries messages, for pipelink and for weblink.
package pipes

import (
	"net"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/core/setting"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
)

// MaxMessageSize is the most bytes in a message on a pipe.
const MaxMessageSize = 16 << 10

const defaultTimeout = 10 * time.Second

// A Pipe is a pipelink.Pipe.
type Pipe interface {
	Send(message []byte) error
	Receive() ([]byte, error)
	Close() error
}

// Pipes holds the fields of the same names in pipelink.Pipes.
type Pipes struct {
	Reliable, Unreliable Pipe
	Addr                 net.Addr
}

// CheckTimeout returns a netclock.ErrConfig for a timeout out of range. 0 means the default.
func CheckTimeout(timeout time.Duration) error {
	return setting.Fill("Timeout", &timeout, defaultTimeout, time.Second, 24*time.Hour)
}

// Serve hands a client's pipes to the host, and returns at once. They are closed when the session ends.
func Serve(host *peers.Host, p Pipes, timeout time.Duration) {
	s := newSession(p.Reliable, p.Unreliable, timeout)
	admitted, ok := host.BeginJoin(s.ctx)
	if !ok {
		s.end(peers.ErrBusy)
		return
	}
	if p.Addr == nil {
		p.Addr = unknownAddr{}
	}
	go host.Serve(s.ctx, s, p.Addr, admitted) // a closed host waits for the session's Close
}

// unknownAddr spares Admit a check for nil.
type unknownAddr struct{}

func (unknownAddr) Network() string { return "pipe" }
func (unknownAddr) String() string  { return "unknown" }
