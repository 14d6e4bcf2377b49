package quiclink_test

import (
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

// A phone is a socket whose address changes.
type phone struct {
	net.PacketConn
	current atomic.Pointer[net.PacketConn]
}

func (p *phone) WriteTo(data []byte, to net.Addr) (int, error) {
	return (*p.current.Load()).WriteTo(data, to)
}

func (p *phone) ReadFrom(buffer []byte) (int, net.Addr, error) {
	for {
		socket := p.current.Load()
		if n, from, err := (*socket).ReadFrom(buffer); err == nil || socket == p.current.Load() {
			return n, from, err
		}
	}
}

func (p *phone) Close() error { return (*p.current.Load()).Close() }

func (p *phone) moveTo(socket net.PacketConn) { _ = (*p.current.Swap(&socket)).Close() }

func TestAClientIsHeardAtOnceFromANewAddress(t *testing.T) {
	inWorld(t, quiclink.Options{}, func(w *world) {
		socket, path := &phone{PacketConn: w.socket()}, netsim.NewPath(rtt80, 1)
		socket.current.Store(&socket.PacketConn)
		client, err := quiclink.Dial(w.Context(), w.host.JoinString(), &quiclink.Options{PacketConn: linktest.CloseLater(w, path.Wrap(socket))})
		linktest.Must(w, err)
		defer client.Close() //nolint:errcheck // it has sent nothing reliable
		// play sends 66 KB/s each way, and returns how long it took until both ends had heard something.
		play := func(d time.Duration) time.Duration {
			firsts, start := [2]time.Duration{d, d}, time.Now()
			for ; time.Since(start) < d; time.Sleep(time.Second / 60) {
				for i, end := range []netclock.Conn{client, w.host} {
					linktest.Must(w, end.Send(netclock.Everyone, make([]byte, 1100)))
					for event, ok := end.Poll(); ok; event, ok = end.Poll() {
						if linktest.Must(w, event.Err); event.Kind == netclock.PeerMessage {
							firsts[i] = min(firsts[i], time.Since(start))
						}
					}
				}
			}
			return max(firsts[0], firsts[1])
		}
		play(3 * time.Second)
		for i := range 12 {
			outage := time.Second + time.Duration(i)*600*time.Millisecond
			path.Cut(outage)
			play(outage / 2)
			most := 700 * time.Millisecond // at the old address, the host's own full window waits for quic-go's twentieth acknowledgement
			if i%4 != 3 {
				socket.moveTo(w.socket())
				most = 500 * time.Millisecond
			}
			play(outage / 2)
			if silence := play(8 * time.Second); silence > most {
				w.Errorf("after an outage of %v, the silence went on for %v", outage, silence)
			}
		}
	})
}
