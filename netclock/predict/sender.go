package predict

import (
	"math"
	"sync"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

// maxReports is how many of the host's reports wait for the next frame. They overlap, so older ones are dropped.
const maxReports = 8

// A sender is a client's end of the inputs: it sends them, and learns from the reports how they fared.
type sender struct {
	clock   *netclock.Clock
	options Options
	pacer   *pacer

	sent    ring[outgoing]
	newest  netclock.Tick // the last queued
	flushed time.Time
	buffer  []byte

	mu      sync.Mutex
	reports [maxReports][]byte
	waiting int
}

type outgoing struct {
	encoded
	at      time.Duration // simulation time of its first sending
	scale   float64
	copies  int
	settled bool // the host has said how it fared
}

func (s *sender) restart(size netclock.Tick) {
	s.sent.reset(size)
	s.newest = 0
}

func (s *sender) usualTransit() time.Duration {
	if transit := &s.pacer.transit; transit.ready() {
		return transit.quantile(0.5)
	}
	return s.clock.Stats().RTT / 2
}

func (s *sender) queue(tick netclock.Tick) *encoded {
	o := s.sent.put(tick)
	clock := s.clock
	s.newest, o.at, o.copies, o.scale = tick, clock.TimeIn(0), 0, clock.Scale()
	// Across a change of scale, simulation time does not say how long the way took.
	const horizon = 500 * time.Millisecond
	o.settled = o.scale == 0 || math.Abs(float64(clock.TimeIn(horizon)-o.at)/float64(horizon)-o.scale) > 0.01*o.scale
	return &o.encoded
}

func (s *sender) resend() {
	for tick := s.newest; tick > s.clock.Tick() && s.sent.get(tick) != nil; tick-- {
		o := s.sent.get(tick)
		o.copies, o.settled = 0, true
	}
}

// flush sends each input that has not had its share of datagrams: along with a new one,
// or alone where a pause or slow motion holds the next one up.
func (s *sender) flush(now time.Time) {
	s.readReports()
	newest := s.sent.get(s.newest)
	if newest == nil || newest.copies >= s.options.Redundancy ||
		(newest.copies > 0 && (s.clock.Scale() >= 1 || now.Sub(s.flushed) < s.clock.Rate().TickLength()*3/4)) {
		return
	}
	s.flushed = now
	first := s.newest
	for first > s.newest-s.options.depth(s.clock.Rate()) {
		if o := s.sent.get(first - 1); o == nil || o.copies >= s.options.Redundancy {
			break
		}
		first--
	}
	for tick := first; tick <= s.newest; {
		s.buffer = appendHeader(s.buffer[:0], kindInputs, tick)
		for ; tick <= s.newest && len(s.buffer)+inputHeaderSize+MaxInputSize <= netclock.MaxDatagramSize; tick++ {
			o := s.sent.get(tick)
			s.buffer = o.append(s.buffer)
			o.copies++
		}
		if link := s.clock.Link(); link != nil {
			_ = link.SendDatagram(netclock.HostID, netclock.PredictChannel, s.buffer) // the clock reports a lost host
		}
	}
}

// receive runs on the link's goroutines.
func (s *sender) receive(report []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	slot := &s.reports[s.waiting%maxReports]
	*slot = append((*slot)[:0], report[:min(len(report), headerSize+2*reportTicks)]...)
	s.waiting++
}

func (s *sender) readReports() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := max(s.waiting-maxReports, 0); i < s.waiting; i++ {
		_, first, items := readHeader(s.reports[i%maxReports])
		for tick := first; len(items.Rest()) >= 2; tick++ {
			s.settle(tick, int16(items.Uint16()), tick < first+reportTicks/4)
		}
	}
	s.waiting = 0
}

// settle takes the host's word on one input. One that is still absent when it is old is lost.
func (s *sender) settle(tick netclock.Tick, early int16, old bool) {
	o, rate := s.sent.get(tick), s.clock.Rate()
	switch {
	case o == nil || o.settled:
	case early != notArrived:
		o.settled = true
		s.pacer.noteArrival(time.Duration(float64(rate.Duration(tick)-time.Duration(early)*reportUnit-o.at)/o.scale), rate)
	case old:
		o.settled = true
		s.pacer.noteLoss()
	}
}
