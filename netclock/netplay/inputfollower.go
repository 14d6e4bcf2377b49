package netplay

import (
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/inputsync"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/link"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// maxInbox datagrams may wait for a frame. The next ones repeat what any more had.
	maxInbox = 256
	// A frame that is far behind runs on for at most catchUpTime.
	catchUpTime = 10 * time.Millisecond
)

// An inputFollower is the follower of rollback and lockstep.
type inputFollower[W, I any] struct {
	*inputsync.Client[W, I]
	match     *match.Client
	clock     *netclock.Clock
	readTime  func() time.Time
	readInput func() (turn.Input[I], error)
	post      func()
	inbox     chan []byte // from the link's goroutines
}

func newInputFollower[W, I any](s setup[W, I], m *match.Client, readInput func() (turn.Input[I], error), post func()) *inputFollower[W, I] {
	predicts := s.rules.Mode == Rollback && !m.Hello.Watches
	return &inputFollower[W, I]{
		Client: inputsync.NewClient(m, s.rules.forParts(s.options), predicts, s.options.PredictionLimit),
		match:  m, clock: s.clock, readTime: s.clock.Config().Now, readInput: readInput, post: post,
	}
}

// newInbox returns the handler for one lane. Nothing that the last host has sent can come after it.
func (f *inputFollower[W, I]) newInbox() link.DatagramHandler {
	inbox := make(chan []byte, maxInbox)
	f.inbox = inbox
	return func(from netclock.PeerID, data []byte) {
		if from == netclock.HostID {
			select {
			case inbox <- slices.Clone(data):
			default:
			}
		}
	}
}

func (f *inputFollower[W, I]) frame(now match.Now) error {
	if err := f.TakeOffer(now); err != nil {
		return err
	}
	for range len(f.inbox) {
		if err := f.TakeDatagram(<-f.inbox, now.Time); err != nil {
			return err
		}
	}
	now, factor := f.Shift(now, f.clock.TickFactor())
	for tick, last := f.InputsDue(now, f.clock.Rate().Ticks(f.clock.Time())); tick <= last; tick++ {
		in, err := f.readInput()
		if err != nil || f.Confirmed() == nil { // the game's function may have stopped the clock
			return err
		}
		f.AddInput(tick, in)
	}
	f.Report(now.Time)
	f.post() // before the ticks, which may take long
	return f.Run(now, factor, func() bool { return f.readTime().Sub(now.Time) < catchUpTime })
}

func (f *inputFollower[W, I]) endMatch()          { f.EndMatch() }
func (f *inputFollower[W, I]) waiting() wire.Seat { return f.Waiting }

func (f *inputFollower[W, I]) stop(isWhole bool) {
	if !isWhole {
		f.Recorder = nil
	}
	f.LeaveMatch()
}

func (f *inputFollower[W, I]) stats() match.Stats {
	s := f.match.Stats
	s.InputDelay, s.Behind = f.Delays(f.readTime())
	return s
}
