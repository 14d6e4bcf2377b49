package netclock

import (
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/core/authority"
	"github.com/ebitempo/ebitempo/netclock/internal/core/estimator"
	"github.com/ebitempo/ebitempo/netclock/internal/core/tracker"
	"github.com/ebitempo/ebitempo/netclock/internal/core/wire"
)

// A browser receives only between frames, so on a busy page every prompt pong would wait out a frame,
// which looks like a slow way back. It asks the host to hold each pong for a random time up to
// maxHold, and some then arrive just as a frame ends.
const maxHold = 64 * time.Millisecond

// A driver runs one end of the sync protocol on a link. It owns the goroutine and the timers.
type driver struct {
	link Link
	now  func() time.Duration

	// A client's game never takes mu, so that it never waits for the estimator.
	mu        sync.Mutex
	authority *authority.Authority // on a host
	tracker   *tracker.Tracker     // on a client

	view            atomic.Pointer[tracker.View]
	events          atomic.Int64 // that the authority holds
	dropped         atomic.Uint64
	rate            atomic.Int32 // as configured
	synced          atomic.Bool  // as the game has been told
	attached, began atomic.Bool  // the protocol is set; the first ping has left

	alarm      alarm
	detach     func()
	wake, quit chan struct{}
	running    sync.WaitGroup
}

// newDriver attaches to a link. The caller sets authority or tracker, and then calls start.
func newDriver(link Link, now func() time.Duration, receivePredict func(PeerID, []byte)) (d *driver, err error) {
	d = &driver{link: link, now: now, alarm: newAlarm(), wake: make(chan struct{}, 1), quit: make(chan struct{})}
	d.detach, err = link.Attach(func(from PeerID, channel Channel, data []byte) {
		if channel == PredictChannel {
			receivePredict(from, data)
		} else if channel == ClockChannel && d.attached.Load() {
			d.receive(from, data)
		}
	})
	return d, err
}

func (d *driver) start() {
	d.publish()
	d.attached.Store(true)
	if _, alone := d.link.(*offline); !alone {
		d.running.Go(d.run)
	}
}

func (d *driver) stop() {
	d.detach()
	close(d.quit)
	d.running.Wait()
}

func (d *driver) isHost() bool { return d.authority != nil }

func (d *driver) run() {
	poll := d.ping
	if d.isHost() {
		poll = d.resendTimeline
	}
	timer := time.NewTimer(poll())
	defer timer.Stop()
	for {
		select {
		case <-d.quit:
			return
		case <-d.wake:
		case <-timer.C:
		}
		timer.Reset(poll())
	}
}

// publish shows the protocol's state to other goroutines. The caller holds mu.
func (d *driver) publish() {
	if !d.isHost() {
		d.view.Store(new(d.tracker.View))
		return
	}
	d.events.Store(int64(d.authority.Events()))
	if view := d.view.Load(); view == nil || view.Timeline != d.authority.Timeline() {
		clock := d.authority.Clock()
		exact := estimator.Estimate{Line: clock, Earliest: clock, Latest: clock}
		d.view.Store(&tracker.View{Timeline: d.authority.Timeline(), Reference: clock, Estimate: exact, Hosts: 1})
		signal(d.wake)
	}
}

// withAuthority lends a host's authority to use.
func (d *driver) withAuthority(use func(a *authority.Authority)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	use(d.authority)
	d.publish()
}

func (d *driver) receive(from PeerID, data []byte) {
	now := d.now() // first, since all that follows would count as delay
	m, err := wire.Decode(data)
	switch {
	case err != nil:
		d.dropped.Add(1)
	case d.isHost():
		d.answer(now, from, &m)
		d.alarm.ringIfDue(now) // Wake Run last: Go runs the most recently woken goroutine first.
	default:
		d.track(now, &m)
	}
}

func (d *driver) answer(now time.Duration, from PeerID, ping *wire.Message) {
	var pong wire.Message
	var ok bool
	d.withAuthority(func(a *authority.Authority) { pong, ok = a.Receive(now, authority.Peer(from), ping) })
	if ok && ping.Status.Hold > 0 {
		d.sendLater(from, pong, now, ping.Status.Hold)
	} else if ok {
		d.send(from, &pong)
	}
}

func (d *driver) sendLater(to PeerID, pong wire.Message, arrived, hold time.Duration) {
	time.AfterFunc(hold, func() {
		select {
		case <-d.quit:
		default:
			pong.Pong.Held = max(d.now()-arrived, 0)
			d.send(to, &pong)
		}
	})
}

func (d *driver) resendTimeline() (wait time.Duration) {
	var update wire.Message
	var to []authority.Peer
	d.withAuthority(func(a *authority.Authority) { update, to, wait = a.Poll(d.now()) })
	for _, peer := range to {
		d.send(PeerID(peer), &update)
	}
	return wait
}

func (d *driver) ping() (wait time.Duration) {
	if d.link.ID() == NoPeer { // the opening burst is saved for when the link is up
		return d.tracker.PingInterval()
	}
	d.began.Store(true)
	d.mu.Lock()
	ping := wire.Message{Kind: wire.KindPing, Status: d.tracker.Status(int(d.rate.Load()), d.synced.Load())}
	ping.Status.Seq, wait = d.tracker.Ping(d.now())
	d.publish()
	d.mu.Unlock()
	if runtime.GOOS == "js" {
		ping.Status.Hold = rand.N(maxHold)
	}
	d.send(HostID, &ping)
	return wait
}

func (d *driver) track(now time.Duration, m *wire.Message) {
	d.mu.Lock()
	outcome := d.tracker.Receive(now, m)
	status := d.tracker.Status(int(d.rate.Load()), d.synced.Load())
	d.publish()
	d.mu.Unlock()
	switch outcome {
	case tracker.Dropped:
		d.dropped.Add(1)
	case tracker.PingNow:
		signal(d.wake)
	case tracker.Acknowledge:
		d.send(HostID, &wire.Message{Kind: wire.KindStatus, Status: status})
	case tracker.Taken:
	}
}

// linkUp starts a client's opening burst without waiting out a ping interval.
func (d *driver) linkUp() {
	if !d.began.Load() {
		signal(d.wake)
	}
}

// announceSync tells the host at once. Should it be lost, every ping says the same.
func (d *driver) announceSync(rtt time.Duration) {
	d.synced.Store(true)
	status := wire.Status{Client: d.tracker.Client(), Rate: int(d.rate.Load()), Synced: true, RTT: rtt}
	d.send(HostID, &wire.Message{Kind: wire.KindStatus, Status: status})
}

func (d *driver) send(to PeerID, m *wire.Message) {
	// A datagram that cannot be sent is one more lost; the link reports why through Poll.
	_ = d.link.SendDatagram(to, ClockChannel, m.Append(make([]byte, 0, 32)))
}
