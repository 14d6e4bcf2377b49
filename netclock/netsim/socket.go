package netsim

import (
	"fmt"
	"net"
	"os"
	"slices"
	"sync"
	"time"
)

const (
	maxPacketSize = 1 << 16
	// socketQueue is how many arrived packets a wrapped socket holds; more are lost.
	socketQueue = 1024
)

// Wrap puts a client's socket behind the path: what it writes goes up, what it
// reads has come down. Give the result to quiclink.Options.PacketConn to play
// over real QUIC. Closing it closes socket.
func (p *Path) Wrap(socket net.PacketConn) net.PacketConn {
	w := &wrapped{PacketConn: socket, path: p, arrived: make(chan arrival, socketQueue), done: make(chan struct{})}
	w.deadlineMoved = make(chan struct{})
	go w.pump()
	return w
}

type arrival struct {
	data []byte
	from net.Addr
}

type wrapped struct {
	net.PacketConn
	path    *Path
	arrived chan arrival
	done    chan struct{} // closed when the socket fails, with err set
	err     error

	mu            sync.Mutex
	deadline      time.Time
	deadlineMoved chan struct{}
}

func (w *wrapped) pump() {
	defer close(w.done)
	buffer := make([]byte, maxPacketSize)
	for {
		n, from, err := w.PacketConn.ReadFrom(buffer)
		if err != nil {
			w.err = fmt.Errorf("%w: %w", net.ErrClosed, err) // reading stops here, so report any error as a closed socket
			return
		}
		packet := arrival{slices.Clone(buffer[:n]), from}
		w.path.down.send(n, func() {
			select {
			case w.arrived <- packet:
			default:
			}
		})
	}
}

func (w *wrapped) WriteTo(data []byte, to net.Addr) (int, error) {
	select {
	case <-w.done:
		return 0, w.err
	default:
	}
	data = slices.Clone(data)
	w.path.up.send(len(data), func() { _, _ = w.PacketConn.WriteTo(data, to) }) // a failure is one more loss
	return len(data), nil
}

func (w *wrapped) ReadFrom(buffer []byte) (int, net.Addr, error) {
	for {
		w.mu.Lock()
		deadline, moved := w.deadline, w.deadlineMoved
		w.mu.Unlock()
		var expired <-chan time.Time
		if !deadline.IsZero() {
			expired = time.After(time.Until(deadline))
		}
		select {
		case packet := <-w.arrived:
			return copy(buffer, packet.data), packet.from, nil
		case <-w.done:
			return 0, nil, w.err
		case <-expired:
			return 0, nil, os.ErrDeadlineExceeded
		case <-moved:
		}
	}
}

func (w *wrapped) SetDeadline(t time.Time) error { return w.SetReadDeadline(t) } // a write never waits

func (w *wrapped) SetReadDeadline(t time.Time) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	close(w.deadlineMoved)
	w.deadline, w.deadlineMoved = t, make(chan struct{})
	return nil
}

func (w *wrapped) Close() error {
	err := w.PacketConn.Close()
	<-w.done
	return err
}
