package netclock_test

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/core/timeline"
	"github.com/ebitempo/ebitempo/netclock/internal/core/wire"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
)

// A script is a link whose other end is the test, for what has to happen in an exact order.
type script struct {
	netclock.Conn // nil: a clock calls only the methods of a Link

	id      atomic.Uint32
	began   time.Time
	receive func(netclock.PeerID, netclock.Channel, []byte)
	early   []byte // arrives during Attach
	events  []netclock.LinkEvent
	kicked  []netclock.PeerID

	mu   sync.Mutex
	sent []wire.Message
}

const guest netclock.PeerID = 2

func newScript(id netclock.PeerID) *script {
	s := &script{began: time.Now()}
	s.id.Store(uint32(id))
	return s
}

func (s *script) ID() netclock.PeerID { return netclock.PeerID(s.id.Load()) }

func (s *script) Disconnect(peer netclock.PeerID, _ error) { s.kicked = append(s.kicked, peer) }

func (s *script) Attach(receive func(netclock.PeerID, netclock.Channel, []byte)) (func(), error) {
	s.receive = receive
	if s.early != nil {
		receive(guest, netclock.ClockChannel, s.early)
	}
	return func() {}, nil
}

func (s *script) Poll() (e netclock.LinkEvent, ok bool) {
	if len(s.events) == 0 {
		return e, false
	}
	e = s.events[0]
	s.events = s.events[1:]
	return e, true
}

func (s *script) SendDatagram(_ netclock.PeerID, _ netclock.Channel, data []byte) error {
	m, err := wire.Decode(data)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sent = append(s.sent, m)
	return err
}

// take returns what the clock has sent since the last take.
func (s *script) take() []wire.Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	sent := s.sent
	s.sent = nil
	return sent
}

func (s *script) report(kind netclock.LinkEventKind, err error) {
	s.events = append(s.events, netclock.LinkEvent{Kind: kind, Peer: netclock.HostID, Err: err})
}

func (s *script) deliver(from netclock.PeerID, m wire.Message) {
	s.receive(from, netclock.ClockChannel, m.Append(nil))
}

// host answers a client's pings for a second, as a host of the given rate. No frame runs.
func (s *script) host(rate int) {
	line := &timeline.Timeline{Version: 1, Match: 1, Rate: rate, Running: true, Segments: []timeline.Segment{{Scale: 1}}}
	for range 1000 {
		time.Sleep(ms)
		synctest.Wait()
		for _, m := range s.take() {
			pong := wire.Pong{Client: m.Status.Client, Seq: m.Status.Seq, Time: time.Since(s.began)}
			s.deliver(netclock.HostID, wire.Message{Kind: wire.KindPong, Pong: pong, Timeline: line})
		}
	}
}

func pingOf(status wire.Status) wire.Message {
	return wire.Message{Kind: wire.KindPing, Status: status}
}

// onScript starts a player on a script.
func onScript(t *testing.T, config netclock.Config, id netclock.PeerID, test func(*world, *player, *script)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w, link := &world{T: t}, newScript(id)
		p := w.add(config, link)
		synctest.Wait()
		test(w, p, link)
	})
}

func TestEachChannelReachesOnlyItsOwnReader(t *testing.T) {
	onScript(t, netclock.Config{}, netclock.HostID, func(w *world, host *player, link *script) {
		predicted := 0
		_, err := host.AttachPredict(func(netclock.PeerID, []byte) { predicted++ })
		must(w, err)
		ping := pingOf(wire.Status{Rate: 30})
		for channel := range netclock.Channel(4) {
			link.receive(guest, channel, ping.Append(nil))
		}
		want(w, "pongs, sent before receive returns", len(link.take()), 1)
		want(w, "datagrams for prediction", predicted, 1)
	})
}

func TestAPingDuringStartIsHarmless(t *testing.T) {
	link, ping := newScript(netclock.HostID), pingOf(wire.Status{Rate: 30})
	link.early = ping.Append(nil)
	linktest.Start(t, netclock.Config{}, link)
	want(t, "pongs", len(link.take()), 0)
}

func TestAnOfflineClockDoesNothingBetweenFrames(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var readings atomic.Int64
		now := func() time.Time {
			readings.Add(1)
			return time.Now()
		}
		linktest.Start(t, netclock.Config{Now: now, SuppressOfflineWarning: true}, netclock.Offline())
		readings.Store(0)
		time.Sleep(time.Minute)
		want(t, "readings of the time", readings.Load(), 0)
	})
}

func TestAHostHoldsAPongForAsLongAsItIsAsked(t *testing.T) {
	for step, held := range map[time.Duration]time.Duration{0: 40 * ms, -time.Second: 0} {
		onScript(t, netclock.Config{}, netclock.HostID, func(w *world, host *player, link *script) {
			link.deliver(guest, pingOf(wire.Status{Rate: 30, Hold: 40 * ms}))
			host.crystal.Shift(step)
			time.Sleep(39 * ms)
			want(w, "early pongs", len(link.take()), 0)
			time.Sleep(2 * ms)
			want(w, "held", link.take()[0].Pong.Held, held)
		})
	}
}

func TestAStrictHostAnswersNoPingOfAnotherRate(t *testing.T) {
	onScript(t, netclock.Config{MismatchAction: netclock.MismatchDisconnect}, netclock.HostID, func(w *world, _ *player, link *script) {
		link.deliver(guest, pingOf(wire.Status{Rate: 20}))
		link.deliver(guest, pingOf(wire.Status{Rate: 20, Hold: ms}))
		time.Sleep(time.Second)
		want(w, "pongs", len(link.take()), 0)
	})
}

func TestTheFirstPingLeavesAsSoonAsTheLinkIsUp(t *testing.T) {
	onScript(t, netclock.Config{}, netclock.NoPeer, func(w *world, client *player, link *script) {
		want(w, "pings while connecting", len(link.take()), 0)
		link.id.Store(uint32(guest))
		for range 2 { // the second join adds no ping
			link.report(netclock.PeerJoined, nil)
			client.Advance()
			synctest.Wait()
		}
		if sent := link.take(); len(sent) != 1 || sent[0].Status.Hold != 0 {
			w.Errorf("sent %+v, want one ping with no hold", sent)
		}
	})
}

func TestAFloodOfMessagesDoesNotHoldUpAFrame(t *testing.T) {
	onScript(t, netclock.Config{}, netclock.HostID, func(w *world, host *player, link *script) {
		link.events = slices.Repeat([]netclock.LinkEvent{{Kind: netclock.PeerMessage}}, 100_000)
		host.Advance()
		want(w, "some are left for the next", len(link.events) > 0, true)
	})
}

func TestAfterStopInAHandlerTheClockLeavesItsLinkAlone(t *testing.T) {
	onScript(t, netclock.Config{MismatchAction: netclock.MismatchDisconnect}, netclock.HostID, func(w *world, host *player, link *script) {
		host.OnMessage(func(netclock.Message) { host.Stop() })
		link.report(netclock.PeerMessage, nil)
		link.report(netclock.PeerMessage, nil)
		link.deliver(guest, pingOf(wire.Status{Rate: 20}))
		host.Advance()
		want(w, "events left with the link", len(link.events), 1)
		want(w, "peers disconnected", len(link.kicked), 0)
	})
}

func TestAClientStoppedAtItsFirstPongTakesNothingFromTheHost(t *testing.T) {
	onScript(t, netclock.Config{}, guest, func(w *world, client *player, link *script) {
		client.Synchronizer().OnInitialSync(client.Stop)
		link.host(20)
		client.Advance()
		want(w, "rate", client.Rate(), 30)
		want(w, "datagrams", len(link.take()), 0)
	})
}

func TestNothingRunsInAFrameAfterStop(t *testing.T) {
	clock := newManual(t, netclock.Config{})
	clock.OnMatchStarted(func(netclock.MatchStart) { clock.Stop() })
	clock.AdvanceWith(netclock.Pacing{Ticks: func(float64) int {
		t.Error("the pacing was asked")
		return 0
	}})

	clock = newManual(t, netclock.Config{})
	clock.OnTick(func(netclock.Step) {
		clock.Stop()
		clock.Schedule(1, func(netclock.Tick) { t.Error("a callback for the next match ran") })
	})
	clock.after(100 * ms)
}

func TestAFailedJoinIsADisconnectAndGivingUpIsAnother(t *testing.T) {
	onScript(t, netclock.Config{}, netclock.NoPeer, func(w *world, client *player, link *script) {
		link.report(netclock.PeerLeft, netclock.ErrTimeout)
		link.report(netclock.PeerLeft, netclock.ErrGaveUp)
		client.Advance()
		w.wantEvents(client, "disconnected disconnected")
	})
}

func TestAClientThatRefusedTheRateNeverSyncs(t *testing.T) {
	onScript(t, netclock.Config{MismatchAction: netclock.MismatchDisconnect}, guest, func(w *world, client *player, link *script) {
		for range 2 {
			link.host(20)
			client.Advance()
		}
		want(w, "synced", client.Synced(), false)
	})
}

func TestOnlyASyncedClientCanHandOver(t *testing.T) {
	onScript(t, netclock.Config{}, guest, func(w *world, client *player, _ *script) {
		want(w, "not yet synced", errors.Is(client.Handover(netclock.Offline()), netclock.ErrNotStarted), true)
		client.Stop()
		want(w, "stopped", errors.Is(client.Handover(netclock.Offline()), netclock.ErrNotStarted), true)
	})
}

func TestAHandoverAsTheHostLeavesIsNoDisconnect(t *testing.T) {
	onScript(t, netclock.Config{}, guest, func(w *world, client *player, link *script) {
		client.OnPeerLeft(func(netclock.Departure) { must(w, client.Handover(netclock.Offline())) })
		link.report(netclock.PeerJoined, nil)
		link.host(30)
		client.Advance()
		link.report(netclock.PeerLeft, netclock.ErrClosed)
		client.Advance()
		w.wantEvents(client, "joined initial synced start left synced")
		want(w, "synced", client.Synced(), true)
	})
}

func TestAfterAHandoverTheFrameTakesNothingMoreFromTheOldHost(t *testing.T) {
	onScript(t, netclock.Config{}, guest, func(w *world, client *player, link *script) {
		client.OnDisconnected(func(error) { must(w, client.Handover(netclock.Offline())) })
		link.host(30)
		client.Advance()
		before := client.Tick()
		time.Sleep(11 * time.Second)
		client.Advance()
		want(w, "tick", client.Tick(), before)
	})
}

func TestAPauseThatAClientHearsOfInMidFrameIsStillAJump(t *testing.T) {
	onScript(t, netclock.Config{}, guest, func(w *world, client *player, link *script) {
		link.host(30)
		client.Advance()
		paused := &timeline.Timeline{Version: 2, Match: 1, Rate: 30, Running: true, Segments: []timeline.Segment{{Sim: 500 * ms}}}
		client.OnTick(func(netclock.Step) {
			link.deliver(netclock.HostID, wire.Message{Kind: wire.KindTimeline, Timeline: paused})
		})
		w.play(100 * ms)
		w.wantJumps(client, netclock.JumpRecalibration)
	})
}

func TestPacingChoosesTheTicksAndSharesAFramesCap(t *testing.T) {
	clock := newManual(t, netclock.Config{})
	clock.now.Add(time.Second)
	clock.AdvanceWith(netclock.Pacing{Ticks: func(float64) int { return 3 }})
	want(t, "as chosen", clock.Tick(), 3)
	clock.AdvanceWith(netclock.Pacing{SameFrame: true})
	want(t, "up to the cap", clock.Tick(), 8)
}
