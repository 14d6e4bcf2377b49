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
	// lastWrite is the last write's error, or nil. A dial that times out reports it.
	lastWrite atomic.Pointer[error]
}

func (f *faults) wrap(conn net.PacketConn) net.PacketConn {
	if udp, ok := conn.(*net.UDPConn); ok {
		return lossyUDPConn{udp, lossyConn{udp, f}, ipv4.NewPacketConn(udp)}
	}
	return lossyConn{conn, f}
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

// A temporaryError is a net.Error after which quic-go reads again.
type temporaryError struct{ error }

func (temporaryError) Timeout() bool   { return false }
func (temporaryError) Temporary() bool { return true }

// pauseForRetry reports whether a read that failed with err should be tried again, and pauses first if so.
func pauseForRetry(err error) bool {
	if err == nil || errors.Is(err, net.ErrClosed) || errors.Is(err, os.ErrDeadlineExceeded) || isOversize(err) {
		return false
	}
	time.Sleep(readPause)
	return true
}

// isOversize spots Windows' WSAEMSGSIZE, which any stranger can cause and so must cost no pause.
func isOversize(err error) bool { return errors.Is(err, syscall.Errno(10040)) }

// A lossyConn hides a socket's other methods, so that all its traffic passes through WriteTo and ReadFrom.
type lossyConn struct {
	net.PacketConn
	faults *faults
}

func (c lossyConn) WriteTo(data []byte, to net.Addr) (int, error) {
	_, err := c.PacketConn.WriteTo(data, to)
	return len(data), c.faults.wrote(err)
}

func (c lossyConn) ReadFrom(buffer []byte) (int, net.Addr, error) {
	n, from, err := c.PacketConn.ReadFrom(buffer)
	if pauseForRetry(err) {
		err = temporaryError{err}
	}
	return n, from, err
}

// These do nothing: whoever made the socket sizes its buffers. Without them, quic-go logs a warning.
func (lossyConn) SetReadBuffer(int) error  { return nil }
func (lossyConn) SetWriteBuffer(int) error { return nil }

// A lossyUDPConn keeps the methods by which quic-go reads and writes in batches.
type lossyUDPConn struct {
	*net.UDPConn
	plain   lossyConn
	batches *ipv4.PacketConn // for IPv6 too
}

func (c lossyUDPConn) WriteTo(data []byte, to net.Addr) (int, error) {
	return c.plain.WriteTo(data, to)
}
func (c lossyUDPConn) ReadFrom(buffer []byte) (int, net.Addr, error) { return c.plain.ReadFrom(buffer) }

func (c lossyUDPConn) WriteMsgUDP(data, control []byte, to *net.UDPAddr) (int, int, error) {
	_, _, err := c.UDPConn.WriteMsgUDP(data, control, to)
	if len(data) > packetSize && errors.Is(err, syscall.EIO) {
		return 0, 0, err // tells quic-go to send its packets singly
	}
	return len(data), len(control), c.plain.faults.wrote(err)
}

// ReadBatch tries again by itself, since after an error quic-go would go through its last batch again.
func (c lossyUDPConn) ReadBatch(messages []ipv4.Message, flags int) (int, error) {
	for {
		if n, err := c.batches.ReadBatch(messages, flags); !pauseForRetry(err) {
			return n, err
		}
	}
}
