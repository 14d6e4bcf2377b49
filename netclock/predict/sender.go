package predict

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

const (
	// maxReports is how many of the host's reports wait for the next frame. They overlap, so older ones are dropped.
	maxReports = 8
	// statsInterval is how often the host is sent the client's Stats.
	statsInterval = time.Second
	// A host that has not reported after reportPatience of inputs will not.
	reportPatience = 5 * time.Second
)

// A sender is a client's end of the inputs: it sends them, and learns from the reports how they fared.
// Every "now" is a local time.
type sender struct {
	clock   *netclock.Clock
	options *Options
	pacer   *pacer
	tally   *tally

	tag            tag
	sent           ring[outgoing]
	oldest, newest netclock.Tick   // of those that are still to be sent; none if oldest is 0
	taps           []netclock.Tick // of the inputs that may be owed, oldest first
	hasNew         bool
	withdrawals    int // datagrams still to say that the inputs before the restart are void
	flushed        time.Duration
	statsSent      time.Duration
	unreported     int // inputs, before the first report; -1 after it
	buffer         []byte

	mu      sync.Mutex
	reports [maxReports][]byte
	waiting int
}

type outgoing struct {
	encoded
	at     time.Duration // simulation time of its first sending
	scale  float64       // 0 if its transit says nothing
	copies int
	// isOwed says that it holds a tap, and that the host has not said that it has arrived.
	isOwed  bool
	settled bool // the host has said whether it arrived
	guessed bool // the host has said that it ran the tick without it
}

func newSender(clock *netclock.Clock, options *Options, pacer *pacer, tally *tally) sender {
	return sender{clock: clock, options: options, pacer: pacer, tally: tally, tag: tag{epoch: rand.Uint32()}}
}

// restart forgets all inputs. In the same match, the host is told to forget them too.
func (s *sender) restart(match netclock.MatchID, sameMatch bool) {
	s.sent.clear()
	s.tally.restart()
	s.tag = tag{match, s.tag.epoch + 1}
	s.oldest, s.newest, s.hasNew, s.withdrawals, s.taps = 0, 0, false, 0, s.taps[:0]
	if sameMatch {
		s.withdrawals = s.options.Redundancy
	}
}

func (s *sender) queue(tick netclock.Tick) *encoded {
	o := s.sent.put(tick)
	*o = outgoing{encoded: o.encoded, at: s.clock.TimeIn(0), scale: s.clock.Scale()}
	// Across a change of scale, simulation time does not say how long the way took.
	const horizon = 500 * time.Millisecond
	scaleChanges := math.Abs(float64(s.clock.TimeIn(horizon)-o.at)/float64(horizon)-o.scale) > 0.01*o.scale
	if scaleChanges || s.hasNew { // inputs that travel together are one sample
		o.scale = 0
	}
	if s.oldest == 0 {
		s.oldest = tick
	}
	s.newest, s.hasNew = tick, true
	return &o.encoded
}

// insist has the newest input sent until it has arrived, or is too late to count.
func (s *sender) insist() {
	s.sent.get(s.newest).isOwed = true
	s.taps = append(s.taps, s.newest)
}

func (s *sender) forgetTaps() {
	oldest := s.clock.Tick() - s.options.lateness(s.clock)
	s.taps = slices.DeleteFunc(s.taps, func(tick netclock.Tick) bool {
		o := s.sent.get(tick)
		return o == nil || !o.isOwed || tick < oldest
	})
}

func (s *sender) resend() {
	for tick := s.newest; tick > s.clock.Tick() && s.sent.get(tick) != nil; tick-- {
		o := s.sent.get(tick)
		o.copies, o.scale = 0, 0
		if s.oldest == 0 || tick < s.oldest {
			s.oldest = tick
		}
	}
}

// flush sends each input that has not had its share of datagrams: along with a new one,
// or alone where a pause or slow motion holds the next one up.
func (s *sender) flush(now time.Duration) {
	s.readReports(now)
	if now-s.statsSent >= statsInterval {
		s.statsSent = now
		s.send(appendStats(appendHeader(s.buffer[:0], kindStats, 0), &s.tally.Stats))
	}
	overdue := s.clock.Scale() < 1 && now-s.flushed >= s.clock.Rate().TickLength()*3/4
	repeats := (s.oldest != 0 || s.withdrawals > 0) && overdue
	if !s.hasNew && !repeats {
		return
	}
	s.checkForReports()
	s.flushed, s.hasNew = now, false
	s.withdrawals = max(s.withdrawals-1, 0)
	s.forgetTaps()
	first := s.newest + 1
	if s.oldest != 0 {
		first = max(s.oldest, s.newest-s.sent.size()+1)
	}
	if len(s.taps) > 0 {
		first = min(first, s.taps[0])
	}
	s.oldest = 0
	for next := s.sendFrom(first); next <= s.newest; {
		next = s.sendFrom(next)
	}
}

// sendFrom sends as many of the inputs from a tick on as fit. It returns the tick to go on from.
func (s *sender) sendFrom(first netclock.Tick) (next netclock.Tick) {
	const room = netclock.MaxDatagramSize - 2*inputHeaderSize - MaxInputSize
	b := s.tag.append(appendHeader(s.buffer[:0], kindInputs, first))
	var skipped netclock.Tick
	for next = first; next <= s.newest && len(b) <= room && skipped < math.MaxUint16; next++ {
		o := s.sent.get(next)
		if o == nil || (o.copies >= s.options.Redundancy && !o.isOwed) {
			skipped++
			continue
		}
		if skipped > 0 {
			b, skipped = appendSkip(b, skipped), 0
		}
		b = o.append(b, o.copies >= s.options.Redundancy)
		o.copies++
		if s.oldest == 0 && o.copies < s.options.Redundancy {
			s.oldest = next
		}
	}
	s.send(b)
	return next
}

func (s *sender) send(datagram []byte) {
	s.buffer = datagram
	if link := s.clock.Link(); link != nil {
		_ = link.SendDatagram(netclock.HostID, netclock.PredictChannel, datagram) // the clock reports a lost host
	}
}

func (s *sender) checkForReports() {
	if s.unreported < 0 || !s.hasNew || s.clock.Stats().Stale {
		return
	}
	s.unreported++
	if s.clock.Rate().Duration(netclock.Tick(s.unreported)) > reportPatience {
		s.tally.warn(warnNoReports)
	}
}

// receive runs on the link's goroutines.
func (s *sender) receive(report []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	slot := &s.reports[s.waiting%maxReports]
	*slot = append((*slot)[:0], report[:min(len(report), mostReportSize)]...)
	s.waiting++
}

func (s *sender) readReports(now time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := max(s.waiting-maxReports, 0); i < s.waiting; i++ {
		s.readReport(now, s.reports[i%maxReports])
	}
	s.waiting = 0
}

func (s *sender) readReport(now time.Duration, data []byte) {
	s.unreported = -1
	s.pacer.noteHeard(now)
	outcome, ok := readReport(data)
	if !ok || outcome.epoch != s.tag.epoch {
		return
	}
	s.tally.Inputs, s.tally.LateInputs, s.tally.LostInputs = int64(outcome.inputs), int64(outcome.late), int64(outcome.lost)
	for i, early := range outcome.early {
		tick := outcome.first + netclock.Tick(i)
		o := s.sent.get(tick)
		if o == nil {
			continue
		}
		o.isOwed = o.isOwed && early == notArrived
		// One that is still absent when it is about to leave the reports is lost.
		if !o.settled && (early != notArrived || i < reportTicks/4) {
			s.settle(now, tick, o, early)
		}
		if outcome.guessed&(1<<i) != 0 && !o.guessed {
			o.guessed = true
			s.tally.noteGuess(tick)
		}
	}
}

func (s *sender) settle(now time.Duration, tick netclock.Tick, o *outgoing, early int16) {
	o.settled = true
	isLost := early == notArrived || early == rescued
	s.pacer.noteFate(isLost)
	if !isLost && o.scale != 0 {
		arrived := s.clock.Rate().Duration(tick) - time.Duration(early)*reportUnit
		s.pacer.noteArrival(now, time.Duration(float64(arrived-o.at)/o.scale))
	}
}
