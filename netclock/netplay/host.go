package netplay

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/core/late"
	"github.com/ebitempo/ebitempo/netclock/internal/core/timeline"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/succession"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/effect"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/estate"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/link"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/seats"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/statesync"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// A host that has been held up runs the ticks that it owes, unless they are over mostOwed.
	mostOwed = 5 * time.Second
	// After a hitch, its link has readWait to deliver the inputs that came meanwhile, or their taps would be too late.
	hitch, readWait = late.TapLimit / 2, 20 * time.Millisecond
)

// seatOf returns the ID of a peer's first seat.
func seatOf(peer netclock.PeerID) wire.Seat {
	if peer == link.OwnPeer {
		return wire.Seat(netclock.HostID)
	}
	return wire.Seat(peer)
}

// A hostMode is the part of a host that decides when a tick is confirmed, and what the clients are sent of it.
type hostMode interface {
	// Welcome follows each hello, and Drop comes before each loss of a connection.
	Welcome(s *seats.Seat, hello *seats.Hello, now match.Now)
	Drop(s *seats.Seat)
	Receive(s *seats.Seat, kind wire.Kind, r *wire.Reader, now match.Now) error
	StartMatch(now match.Now) error
	EndMatch(now match.Now) error
	Tick(tick netclock.Tick, now match.Now) error
	Frame(now match.Now) error
	// Resume follows the taking over of a match. Account is a host's last call, and returns what its heir may lack.
	Resume(a *match.Account, recent []*match.Image, now match.Now)
	Account(heir netclock.PeerID, now match.Now) (match.Account, error)
}

// A hosting is how a host that plays stands to its room. It is zero where the host cannot change.
type hosting struct {
	room succession.Room
	// These are a successor's. inquest is nil once that has taken over.
	inquest *estate.Inquest
	legacy  *timeline.Legacy
	recent  []*match.Image
	run     uint64
}

// A host drives the host's parts by a clock and a link. It belongs to the goroutine that advances that clock.
type host[W, I any] struct {
	setup[W, I]
	readTime func() time.Time
	lane     *link.Lane
	match    *match.Host[W, I]
	mode     hostMode
	removes  []func() // of its handlers

	tenant   *tenant
	handlers *handlers // a dedicated server's, or nil
	loaded   *savedGame[W, I]
	isOver   bool
	own      netclock.PeerID // of its own player, or NoPeer

	hosting
	testator     *estate.Testator[W, I]
	nominatedAt  time.Time
	attentive    []netclock.PeerID // as the link has last said
	isResigning  bool
	isBequeathed bool
	putOff       []netclock.PeerID // who said hello while another might have been the host
	lastTick     netclock.Tick     // that the mode has been given
	owesTicks    bool              // after that one, up to the clock's
	behindSince  time.Time         // zero unless it is catching up after a hitch

	// The game's goroutine uses these four.
	postedLoads     atomic.Int32
	nominees        atomic.Pointer[map[PlayerID]netclock.PeerID]
	dropped         atomic.Int64
	whole           atomic.Pointer[match.Image] // the newest, if the host's own player is not sent all of it
	hidesFromItself bool
}

// newHost needs a prediction only with snapshots. The caller starts the clock on its lane.
func newHost[W, I any](s setup[W, I], conn link.HostConn, p *prediction[W, I], in hosting) *host[W, I] {
	h := &host[W, I]{setup: s, hosting: in, readTime: s.clock.Config().Now, tenant: tenantOf(conn)}
	table := seats.NewTable(seats.Settings{
		MaxPlayers: s.options.MaxPlayers, MaxSpectators: s.options.MaxSpectators,
		Bots: s.options.Bots, KeepPlace: s.options.KeepPlace, RelaysCommands: s.rules.Mode != Snapshots,
	})
	h.match = match.NewHost(match.NewSimulation(s.rules.forParts(s.options), !s.rules.isOneWorld()), table)
	h.lane = link.NewLane(conn, s.rules.Name, in.run, link.Handlers{Event: h.takeEvent, Message: h.takeMessage})
	h.lane.Inherit(in.legacy)
	if h.testator = estate.NewTestator(h.match, s.options.settings()); in.room != nil {
		h.match.Found(h.lane.HostRun(), effect.NewKey(sha256.Sum256([]byte(rand.Text()))))
	}
	if s.rules.Mode == Snapshots {
		h.sendSnapshots(p)
	} else {
		r := newRelayHost(s, h.match)
		h.lane.TakeDatagrams(r.takeDatagram)
		h.mode, r.lane = r, h.lane
	}
	h.removes = append(h.removes, s.clock.OnMatchStarted(h.startMatch), s.clock.OnMatchEnded(h.endMatch), s.clock.OnTick(h.step), s.clock.OnAdvance(h.frame))
	return h
}

func (h *host[W, I]) sendSnapshots(p *prediction[W, I]) {
	sender := statesync.NewHost(h.match, statesync.HostSources[I]{Action: p.actionFrom, Traffic: h.lane.Traffic}, h.options.SnapshotRate)
	if h.mode = sender; h.match.Sim.Rules.SharesInputs() {
		heralded := &heraldedHost[W, I]{Host: sender, sim: h.match.Sim, lane: h.lane, herald: statesync.NewHerald()}
		p.inputs.SetWatcher(heralded.takeInput)
		h.mode, h.removes = heralded, append(h.removes, func() { p.inputs.SetWatcher(nil) })
	}
}

func nowOf(clock *netclock.Clock, readTime func() time.Time) match.Now {
	return match.Now{Time: readTime(), Tick: clock.Tick(), Scale: clock.Scale()}
}

// do runs what may call the game. An error or a panic ends the game for everyone.
func (h *host[W, I]) do(call func(now match.Now) error) {
	if h.isOver {
		return
	}
	err := guard(func() error { return call(nowOf(h.clock, h.readTime)) })
	h.lane.Post(&h.match.Out)
	if err == nil {
		return
	}
	h.fail(err)
	if errors.Is(err, ErrPanic) {
		err = errHostPanicked
	}
	if h.isOver = true; h.room != nil {
		h.room.Nominate(nil)
	}
	h.lane.Disconnect(netclock.Everyone, err)
	h.clock.Stop()
}

func (h *host[W, I]) run(call func(*host[W, I])) {
	h.do(func(match.Now) error {
		call(h)
		return nil
	})
}

func (h *host[W, I]) stop() {
	if !h.isOver { // after a fault, the world may be half a tick on
		h.isOver = true
		if err := guard(func() error { h.match.Sim.FinishRecording(); return nil }); err != nil {
			h.fail(err)
		}
	}
	for _, remove := range h.removes {
		remove()
	}
}

func (h *host[W, I]) takeEvent(e netclock.LinkEvent) {
	h.tenant.takeEvent(e)
	if e.Kind != netclock.PeerLeft {
		return
	}
	if h.inquest != nil {
		h.inquest.Drop(e.Peer)
	}
	h.testator.Forget(e.Peer)
	h.putOff = slices.DeleteFunc(h.putOff, func(p netclock.PeerID) bool { return p == e.Peer })
	if s := h.match.Seats.HeldBy(e.Peer); s != nil {
		h.unseat(s, e.Err)
	}
}

func (h *host[W, I]) unseat(s *seats.Seat, reason error) {
	h.mode.Drop(s)
	h.match.Seats.Leave(s, reason, h.readTime())
}

// evict takes a seat from its connection at once, as if that had dropped.
func (h *host[W, I]) evict(s *seats.Seat, reason error) {
	peer := s.Peer
	h.unseat(s, netclock.ErrTimeout)
	h.lane.Disconnect(peer, reason)
}

// takeMessage removes a client whose message is at fault.
func (h *host[W, I]) takeMessage(from netclock.PeerID, kind wire.Kind, r *wire.Reader) {
	h.do(func(now match.Now) error {
		if err := h.receive(from, kind, r, now); err != nil {
			h.lane.Disconnect(from, err)
		}
		return nil
	})
}

func (h *host[W, I]) receive(from netclock.PeerID, kind wire.Kind, r *wire.Reader, now match.Now) error {
	switch {
	case h.inquest != nil:
		return h.holdForInquest(from, kind, r)
	case kind == wire.Dispatch:
		h.testator.Acknowledge(from)
		return nil
	case h.isBequeathed:
		return nil
	case kind == wire.Hello:
		return h.greet(from, r, now)
	}
	s := h.match.Seats.HeldBy(from)
	if s == nil { // it has been refused, or this has overtaken its hello
		return nil
	}
	if isTaken, err := h.match.Receive(s, kind, r, now); isTaken {
		return err
	}
	return h.mode.Receive(s, kind, r, now)
}

func (h *host[W, I]) greet(peer netclock.PeerID, r *wire.Reader, now match.Now) error {
	hello := seats.ReadHello(r)
	if r.Err() != nil {
		return r.Err()
	}
	if err := h.rules.identity.Match(hello.Identity, "on the host", "on the client"); err != nil {
		return err
	}
	switch {
	case Mode(hello.Mode) != h.rules.Mode:
		h.match.Out.Add(peer, wire.Reliable, append(wire.Begin(wire.OtherMode), byte(h.rules.Mode)))
		return nil
	case hello.Proof.HostRun != h.lane.HostRun(): // it says hello again once it has heard of this run
		return nil
	case !hello.IsProved(peer):
		return fmt.Errorf("%w: its seat's proof is for another connection", netclock.ErrRefused)
	case !h.maySeat() && peer != h.own && h.match.Seats.HeldBy(peer) == nil:
		if !slices.Contains(h.putOff, peer) {
			h.putOff = append(h.putOff, peer)
		}
		return nil
	}
	claim := seats.Claim{Hello: &hello, Peer: peer, ID: seatOf(peer), JoinsAt: h.match.Sim.Moment(), IsOwn: peer == h.own}
	if hello.HostRun != h.lane.HostRun() {
		var holds wire.Moment
		holds, claim.IsRelated = hello.Lineage.Common(h.match.Lineage)
		if hello.Heard = wire.Earliest(hello.Heard, holds); hello.LastTurn.After(holds) {
			hello.LastTurn = wire.Moment{}
		}
	}
	if claim.IsOwn || claim.IsRelated {
		claim.JoinsAt = hello.Heard
	}
	s, err := h.match.Seats.Greet(claim, now.Time, func(s *seats.Seat) { h.evict(s, seats.ErrReplaced) })
	if err != nil {
		return err
	}
	h.testator.Greet(peer, now.Time)
	h.nominatedAt = time.Time{} // the heirs must know of a seat before its first tick
	welcome := seats.Welcome{Seat: s.ID, Session: hello.Session, HostRun: h.lane.HostRun(), HasCommands: s.HasCommands(), Lineage: h.match.Lineage}
	h.match.Out.Add(peer, wire.Reliable, welcome.Encode())
	h.mode.Welcome(s, &hello, now)
	return nil
}

func (h *host[W, I]) startMatch(start netclock.MatchStart) {
	if h.inquest != nil {
		return
	}
	h.lastTick = start.Tick - 1
	h.do(func(now match.Now) error {
		from := match.State[W, I]{Tick: start.Tick - 1, World: new(W)}
		if loaded := h.takeLoaded(start.Match, now.Time); loaded != nil {
			from = *loaded
		} else if h.rules.Start != nil {
			*from.World = h.rules.Start()
		}
		c := constantsOf(h.clock, start.Match)
		if h.rules.Hide != nil { // or else a client could shuffle the deck for itself
			c.Secret = newSecret(h.clock.Config().Seed, start.Match)
		}
		if err := h.match.Start(c, from, now); err != nil {
			return err
		}
		return h.mode.StartMatch(now)
	})
}

func newSecret(seed uint64, id netclock.MatchID) (secret [16]byte) {
	if seed != 0 {
		sum := sha256.Sum256(fmt.Append(nil, seed, id))
		return [16]byte(sum[:])
	}
	_, _ = rand.Read(secret[:]) // never fails
	return secret
}

func (h *host[W, I]) endMatch() {
	if h.owesTicks = false; h.inquest == nil {
		h.do(h.mode.EndMatch)
	}
}

func (h *host[W, I]) step(s netclock.Step) {
	if !h.owesTicks {
		h.lastTick = s.Tick - netclock.Tick(s.Batch)
	}
	if h.clock.TimeIn(-hitch) > h.clock.Rate().Duration(h.lastTick+1) {
		h.behindSince = cmp.Or(h.behindSince, h.readTime())
	} else {
		h.behindSince = time.Time{}
	}
	h.runThrough(s.Tick)
}

// runThrough runs each tick by itself, since Step always covers one. It runs none while another may be the host.
func (h *host[W, I]) runThrough(last netclock.Tick) {
	awaitsInputs := !h.behindSince.IsZero() && h.readTime().Sub(h.behindSince) < readWait
	if h.owesTicks = awaitsInputs || h.inquest != nil || h.isInDoubt(); h.owesTicks {
		return
	}
	if last-h.lastTick > max(h.clock.Rate().Ticks(mostOwed), netclock.Tick(h.clock.Config().MaxBatch)) {
		h.lastTick = last - 1
	}
	for h.match.Seats.HoldsCommands = h.isLoading(); h.lastTick < last; {
		h.lastTick++
		h.do(func(now match.Now) error { return h.mode.Tick(h.lastTick, now) })
	}
}

func (h *host[W, I]) frame() {
	if h.inquest != nil {
		if h.do(h.inquire); h.inquest != nil {
			return
		}
	}
	if h.owesTicks && h.clock.InMatch() {
		h.runThrough(h.clock.Tick())
	}
	h.do(func(now match.Now) error {
		h.callBack()
		err := h.mode.Frame(now)
		h.match.Tidy(now)
		h.tenant.frame(h.match.Seats, &h.match.Out, now.Time)
		cmp.Or(h.handlers, &handlers{}).tell(&h.match.Seats.Said, &h.isOver)
		if h.match.Dropped > 0 && h.dropped.Swap(h.match.Dropped) == 0 {
			warnOfDroppedEffects(h.clock.Config().Logger)
		}
		return cmp.Or(err, h.publishWhole(), h.nominate(now.Time))
	})
	h.lane.Flush(h.readTime())
}

func (h *host[W, I]) publishWhole() error {
	if !h.hidesFromItself || h.match.Sim.Match == 0 {
		return nil
	}
	im, err := h.match.Sim.Image()
	if err == nil {
		h.whole.Store(im)
	}
	return err
}
