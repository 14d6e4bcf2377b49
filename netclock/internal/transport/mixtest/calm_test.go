package mixtest_test

import (
	"errors"
	"fmt"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

// patience is how long the peers may take to settle. It covers a reconnection after the longest link timeout.
const patience = 45 * time.Second

// calmDown ends all trouble, and plays on until every contract says that its peer has settled.
func (w *world) calmDown() {
	w.waiting = nil
	w.host.notef("the calm begins")
	for _, p := range w.peers {
		p.repeatUntil = time.Time{}
		if isClient(p) {
			follow(p)
			startIfStopped(p)
			p.cut(0)
			p.path.Set(netsim.Symmetric(netsim.Direction{Delay: pick(w, time.Millisecond/2, 30*time.Millisecond)}))
		}
	}
	w.play(4 * time.Second) // ends every stall, and every pending change of tempo
	if !w.host.InMatch() {
		startMatch(w.host)
	}
	w.host.must(w.host.Host().SetScale(1))
	resume(w.host)

	deadline := time.Now().Add(patience + w.longestWait())
	for {
		w.play(2 * time.Second)
		p, err := w.unsettled()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			p.failf("after the calm: %v\n%+v", err, p.Stats())
		}
	}
}

// longestWait returns how far a peer with NeverSkip is ahead of the host, as it has to wait that long.
func (w *world) longestWait() (wait time.Duration) {
	for _, p := range w.peers {
		if p.Config().NeverSkip {
			wait = max(wait, p.Time()-w.host.Time())
		}
	}
	return wait
}

func (w *world) unsettled() (*peer, error) {
	for _, p := range w.peers {
		for _, settled := range p.on.settled {
			err := settled()
			if err != nil {
				return p, err
			}
		}
	}
	return nil, nil
}

// settlesOnTheHost checks that a peer ends up sharing its host's match, rate and time.
func settlesOnTheHost(p *peer) {
	p.on.settled = append(p.on.settled, func() error {
		host := p.world.host
		rate := host.Rate()
		if p.Config().MismatchAction == netclock.MismatchWarn {
			rate = netclock.Rate(p.Config().TickRate)
		}
		offset := p.TimeIn(0) - host.TimeIn(0)
		switch {
		case !p.Synced():
			return errors.New("not synced")
		case !p.InMatch() || p.Match() != host.Match() || p.Scale() != 1:
			return fmt.Errorf("in match %d at scale %v, the host in %d", p.Match(), p.Scale(), host.Match())
		case p.Rate() != rate:
			return fmt.Errorf("at rate %d, want %d", p.Rate(), rate)
		case offset.Abs() > rate.TickLength():
			return fmt.Errorf("%v ahead of the host", offset)
		case p.Tick() != rate.Ticks(p.Time()):
			return fmt.Errorf("at tick %d, but %d is due", p.Tick(), rate.Ticks(p.Time()))
		}
		return nil
	})
}
