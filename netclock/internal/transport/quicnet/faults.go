package quicnet

import (
	"errors"
	"net"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/net/ipv4"
)

// readPause keeps a socket that always fails from taking a processor.
const readPause = 10 * time.Millisecond

// faults turns a socket's errors into lost packets.
//
// quic-go ends a connection at the first write that fails, and every connection at the first read.
// But a route comes back and a buffer empties, so only the timeout should decide.
type faults struct {
	// lastWrite is the last write's error, or nil: for the text of that timeout.
	lastWrite atomic.Pointer[error]
}

func (f *faults) forgive(conn net.PacketConn) net.PacketConn {
	if udp, ok := conn.(*net.UDPConn); ok {
		return forgivingUDP{udp, forgiving{udp, f}, ipv4.NewPacketConn(udp)}
	}
	return forgiving{conn, f}
}

func (f *faults) wrote(err error) error {
	switch {
	case errors.Is(err, net.ErrClosed):
		return err
	case err != nil:
		f.lastWrite.Store(new(err))
	case f.lastWrite.Load() != nil:
		f.lastWrite.Store(nil)
	}
	return nil
}

// A passingError is a net.Error after which quic-go reads again.
type passingError struct{ error }

func (passingError) Timeout() bool   { return false }
func (passingError) Temporary() bool { return true }

// waitedOut pauses after a read's error that is worth another try, and reports whether it was one.
func waitedOut(err error) bool {
	if err == nil || errors.Is(err, net.ErrClosed) || errors.Is(err, os.ErrDeadlineExceeded) || isOversize(err) {
		return false
	}
	time.Sleep(readPause)
	return true
}

// isOversize spots Windows' WSAEMSGSIZE, which any stranger can cause and so must cost no pause.
func isOversize(err error) bool { return errors.Is(err, syscall.Errno(10040)) }

// forgiving hides a socket's other methods, so that all its traffic passes through these two.
type forgiving struct {
	net.PacketConn
	faults *faults
}

func (c forgiving) WriteTo(data []byte, to net.Addr) (int, error) {
	_, err := c.PacketConn.WriteTo(data, to)
	return len(data), c.faults.wrote(err)
}

func (c forgiving) ReadFrom(buffer []byte) (int, net.Addr, error) {
	n, from, err := c.PacketConn.ReadFrom(buffer)
	if waitedOut(err) {
		err = passingError{err}
	}
	return n, from, err
}

// The buffers are the business of whoever made the socket. quic-go logs a warning without these.
func (forgiving) SetReadBuffer(int) error  { return nil }
func (forgiving) SetWriteBuffer(int) error { return nil }

// forgivingUDP keeps the methods by which quic-go reads and writes in batches.
type forgivingUDP struct {
	*net.UDPConn
	plain   forgiving
	batches *ipv4.PacketConn // for IPv6 too
}

func (c forgivingUDP) WriteTo(data []byte, to net.Addr) (int, error) {
	return c.plain.WriteTo(data, to)
}
func (c forgivingUDP) ReadFrom(buffer []byte) (int, net.Addr, error) { return c.plain.ReadFrom(buffer) }

func (c forgivingUDP) WriteMsgUDP(data, control []byte, to *net.UDPAddr) (int, int, error) {
	_, _, err := c.UDPConn.WriteMsgUDP(data, control, to)
	if len(data) > packetSize && errors.Is(err, syscall.EIO) {
		return 0, 0, err // tells quic-go to send its packets singly
	}
	return len(data), len(control), c.plain.faults.wrote(err)
}

// ReadBatch tries again by itself, since after an error quic-go would go through its last batch again.
func (c forgivingUDP) ReadBatch(messages []ipv4.Message, flags int) (int, error) {
	for {
		if n, err := c.batches.ReadBatch(messages, flags); !waitedOut(err) {
			return n, err
		}
	}
}
