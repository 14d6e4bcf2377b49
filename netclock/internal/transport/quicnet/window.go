package quicnet

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/qlog"
	"github.com/quic-go/quic-go/qlogwriter"
)

// maxHanded keeps quic-go's queue of 32 datagrams from ever blocking a sender that was told of room.
const maxHanded = 16

// A Window follows a connection's congestion window, and so implements peers.Windowed for its session.
// quic-go says nothing of its queues, but its trace reports each packet as it leaves.
type Window struct {
	isClient bool
	expiries int // of quic-go's timer, since that was last set; only the connection's goroutine uses it

	mu             sync.Mutex
	size, inFlight int
	reported       int // inFlight, as the last metrics had it
	roundTrip      time.Duration
	waitingSince   time.Time // for an acknowledgement; zero with nothing in flight
	hasAck         bool      // since then
	brake          brake
	pace           pace
	timer          *time.Timer // ends a pause
	// Handed to quic-go, and not yet in a packet.
	datagrams, datagramBytes, streamBytes int
	onRoom                                func()
}

func newWindow(_ context.Context, isClient bool, _ quic.ConnectionID) qlogwriter.Trace {
	return &Window{isClient: isClient}
}

// WindowOf returns that of a connection of this package's.
func WindowOf(conn *quic.Conn) *Window {
	w, _ := conn.QlogTrace().(*Window)
	return w
}

// Room implements peers.Windowed.
func (w *Window) Room() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.datagrams >= maxHanded {
		return 0
	}
	if wait := w.pace.wait(); wait > 0 {
		w.wakeAfter(wait)
		return 0
	}
	// A stream that the other end does not read keeps its bytes for good, and must not stop the datagrams.
	return w.size - w.inFlight - w.datagramBytes - min(w.streamBytes, w.size/2)
}

func (w *Window) wakeAfter(wait time.Duration) {
	if w.timer == nil {
		w.timer = time.AfterFunc(wait, w.roomGrew)
	} else {
		w.timer.Reset(wait)
	}
}

func (w *Window) roomGrew() {
	w.mu.Lock()
	onRoom := w.onRoom
	w.mu.Unlock()
	if onRoom != nil {
		onRoom()
	}
}

// Holding reports whether a datagram has yet to leave.
func (w *Window) Holding() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.datagrams > 0
}

// OnRoom implements peers.Windowed.
func (w *Window) OnRoom(call func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.onRoom = call
}

// Capacity implements peers.Windowed.
func (w *Window) Capacity() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.capacity()
}

func (w *Window) capacity() int {
	if w.roundTrip == 0 {
		return 0
	}
	return int(min(float64(w.size)/w.roundTrip.Seconds(), 1<<30))
}

// Datagram counts a datagram while send hands it to quic-go.
func (w *Window) Datagram(data []byte, send func([]byte) error) error {
	w.mu.Lock()
	w.datagrams++
	w.datagramBytes += len(data)
	w.mu.Unlock()
	err := send(data)
	if err != nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.datagramLeft(len(data))
	}
	return err
}

// Writing counts bytes that are about to be written to the stream.
func (w *Window) Writing(size int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.streamBytes += size
}

func (w *Window) datagramLeft(size int) {
	w.datagrams = max(w.datagrams-1, 0)
	w.datagramBytes = max(w.datagramBytes-size, 0)
}

// RecordEvent implements qlogwriter.Recorder.
func (w *Window) RecordEvent(event qlogwriter.Event) {
	switch e := event.(type) {
	case qlog.TimerUpdated:
		w.noteTimer(e)
	case qlog.PacketSent:
		w.packetSent(e.Frames)
	case qlog.PacketReceived:
		if w.isClient && slices.ContainsFunc(e.Frames, isAck) {
			w.mu.Lock()
			w.hasAck = true
			w.mu.Unlock()
		}
	case qlog.DatagramDropped:
		if e.Direction == qlog.DirectionSending {
			w.packetSent([]qlog.Frame{{Frame: &qlog.DatagramFrame{Length: int64(e.Raw.Length)}}})
		}
	case qlog.MetricsUpdated: // after each packet that is sent, acknowledged or lost
		w.mu.Lock()
		w.update(e)
		w.mu.Unlock()
		w.roomGrew()
	}
}

// noteTimer keeps quic-go from spinning. While a probe of a path is unanswered, its loss timer may go off early,
// and then again and again until it is due. That takes a processor, and in virtual time it never ends.
func (w *Window) noteTimer(e qlog.TimerUpdated) {
	if e.Type != qlog.TimerEventTypeExpired {
		w.expiries = 0
	} else if w.expiries++; w.expiries > 2 {
		time.Sleep(time.Millisecond)
	}
}

func isAck(frame qlog.Frame) bool {
	_, ok := frame.Frame.(*qlog.AckFrame)
	return ok
}

func (w *Window) update(e qlog.MetricsUpdated) {
	if landed := w.reported - e.BytesInFlight; landed > 0 {
		w.brake.take(time.Now(), ack{landed, e.CongestionWindow, e.LatestRTT, e.MinRTT, e.RTTVariance})
	}
	if e.BytesInFlight == 0 {
		w.waitingSince = time.Time{}
	} else if w.waitingSince.IsZero() || (w.hasAck && e.BytesInFlight < w.reported) { // a timeout alone also takes bytes out
		w.waitingSince, w.hasAck = time.Now(), false
	}
	w.size, w.roundTrip = w.brake.within(e.CongestionWindow), e.SmoothedRTT
	w.inFlight, w.reported = e.BytesInFlight, e.BytesInFlight
}

// untilStall returns how soon the connection may count as stalled, or 0 or less if it does.
func (w *Window) untilStall() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	patience := stallSlack + 2*w.roundTrip
	if w.waitingSince.IsZero() {
		return patience
	}
	return patience - time.Since(w.waitingSince)
}

func (w *Window) restartStall() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.waitingSince, w.hasAck = time.Time{}, false
}

func (w *Window) usualTrip() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.roundTrip
}

// packetSent moves bytes into flight, until the next metrics give the exact figure.
func (w *Window) packetSent(frames []qlog.Frame) {
	w.mu.Lock()
	defer w.mu.Unlock()
	before := w.inFlight
	for _, frame := range frames {
		switch f := frame.Frame.(type) {
		case *qlog.DatagramFrame:
			w.datagramLeft(int(f.Length))
			w.inFlight += int(f.Length)
		case *qlog.StreamFrame:
			w.streamBytes = max(w.streamBytes-int(f.Length), 0)
			w.inFlight += int(f.Length)
		}
	}
	if capacity := w.capacity(); capacity > 0 && w.needsPace() {
		w.pace.sent(time.Now(), w.inFlight-before, capacity)
	}
}

// needsPace is seldom true on a host: a pace leaves some of the window unused, and a host has no inputs to make room for.
// Half of the window may always leave at once, so that a burst is not slowed.
func (w *Window) needsPace() bool {
	return (w.isClient || w.brake.limit > 0) && w.inFlight > w.size/2
}

// AddProducer implements qlogwriter.Trace.
func (w *Window) AddProducer() qlogwriter.Recorder { return w }

// SupportsSchemas implements qlogwriter.Trace: HTTP/3's events are of no use.
func (w *Window) SupportsSchemas(string) bool { return false }

// Close implements qlogwriter.Recorder.
func (w *Window) Close() error { return nil }
