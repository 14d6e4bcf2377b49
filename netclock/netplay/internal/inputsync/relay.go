package inputsync

import (
	"time"

	"golang.org/x/time/rate"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/core/late"
	"github.com/ebitempo/ebitempo/netclock/internal/core/timeline"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// deadline is how long after its tick the host waits for an input.
	deadline = 250 * time.Millisecond
	// A player who has missed it is waited for again once they have met it for probation.
	probation = 500 * time.Millisecond
	// A player who has been silent for goneAfter is taken to have gone, as far as the input delay is concerned.
	goneAfter = 750 * time.Millisecond
)

// Settings are a relay's.
type Settings struct {
	// Forwards says that clients predict, and so get each other's inputs before they are confirmed.
	Forwards bool
	// The input delay is at least LeastDelay, and rises by itself up to LongestDelay.
	LeastDelay   netclock.Tick
	LongestDelay time.Duration
}

// A Relay confirms each tick's inputs, and passes them on. It works as they arrive, so that none waits for the
// host's next tick. It calls nothing of the game's, so that the driver can share it among goroutines under a lock.
type Relay[I any] struct {
	Out      wire.Outbox
	settings Settings

	match         netclock.MatchID
	rate          netclock.Rate
	limits        turn.Limits
	tick, overdue netclock.Tick // the host's, and the last whose deadline has passed
	deadlines     []tickDeadline
	delay         inputDelay
	departures    uint8
	log           turnLog
	players       []turn.Player[I] // of its last turn
	plans         []turn.Turn[I]   // the host's part of the turns after that
	sources       map[wire.Seat]*source[I]
	listeners     map[netclock.PeerID]*listener
	presumedAt    time.Time
	buffer        []byte
}

type tickDeadline struct {
	tick netclock.Tick
	at   time.Time
}

// A source is a player or a bot, as the relay gets their inputs.
type source[I any] struct {
	turn.Source[I]
	listener  *listener // nil for a bot, and while the player is away
	hasBegun  bool      // to send inputs, on this connection
	isAwaited bool
	// awaitedFrom is the host's tick from which an input that meets the deadline makes them awaited.
	awaitedFrom netclock.Tick
}

// judge decides whether to wait for the player, given the host's tick and the last whose deadline has passed.
func (s *source[I]) judge(tick, overdue netclock.Tick, rate netclock.Rate) {
	switch {
	case !s.hasBegun:
	case s.Last < overdue:
		s.isAwaited, s.awaitedFrom = false, tick+rate.Ticks(probation)
	case tick >= s.awaitedFrom:
		s.isAwaited = true
	}
}

// NewRelay returns one with no match.
func NewRelay[I any](settings Settings) *Relay[I] {
	r := &Relay[I]{settings: settings, sources: map[wire.Seat]*source[I]{}, listeners: map[netclock.PeerID]*listener{}}
	r.delay.Ticks = settings.LeastDelay
	return r
}

// Restart goes on after a tick that had these players. Every client must start from a checkpoint.
func (r *Relay[I]) Restart(c match.Constants, tick netclock.Tick, players []turn.Player[I]) {
	if c.Match != r.match {
		clear(r.sources)
	}
	r.match, r.rate, r.limits, r.tick, r.overdue = c.Match, c.Rate, turn.LimitsAt(c.Rate, 1), tick, tick
	r.log, r.players, r.plans, r.deadlines = newLog(tick), players, nil, nil
	for _, from := range r.sources {
		from.hasBegun, from.isAwaited = false, false
	}
	for _, l := range r.listeners {
		l.hasState, l.needsState = false, true
	}
}

// Welcome follows each hello. lastTurn is the newest that the client has.
func (r *Relay[I]) Welcome(peer netclock.PeerID, seat wire.Seat, watches bool, lastTurn wire.Moment, now time.Time) {
	var lastOffer uint64
	if l := r.listeners[peer]; l != nil { // checkpoints for the client's last Start may still be on their way
		lastOffer = l.lastOffer
	}
	r.Drop(peer)
	goesOn := r.match != 0 && lastTurn.Match == r.match && r.log.Continues(lastTurn.Tick)
	r.listeners[peer] = &listener{
		peer: peer, seat: seat, watches: watches, heals: rate.NewLimiter(rate.Every(healGap), healBurst),
		needsState: !goesOn, hasState: goesOn, lastOffer: lastOffer, acked: lastTurn.Tick, heardAt: now,
	}
}

// Drop follows each loss of a connection. The player's source stays, so that an input which they send again does not run again.
func (r *Relay[I]) Drop(peer netclock.PeerID) {
	l := r.listeners[peer]
	if l == nil {
		return
	}
	delete(r.listeners, peer)
	r.noteDeparture(l)
	if from := r.sources[l.seat]; from != nil {
		from.listener, from.hasBegun, from.isAwaited = nil, false, false
	}
}

func (r *Relay[I]) noteDeparture(l *listener) {
	if l.counts {
		l.counts = false
		r.departures++
	}
}

func (r *Relay[I]) planned() netclock.Tick { return r.log.Last() + netclock.Tick(len(r.plans)) }

func (r *Relay[I]) source(seat wire.Seat) *source[I] {
	if r.sources[seat] == nil {
		r.sources[seat] = &source[I]{}
	}
	return r.sources[seat]
}

// A Report is a client's datagram, once the game's functions have read and judged its inputs.
type Report[I any] struct {
	up      up
	actions []timedAction[I]
}

type timedAction[I any] struct {
	tick netclock.Tick
	turn.Action[I]
}

// Wanted returns the tick after which a peer's inputs are new, or false if its datagrams are of no use.
func (r *Relay[I]) Wanted(peer netclock.PeerID) (after wire.Moment, isWanted bool) {
	l := r.listeners[peer]
	if l == nil || r.match == 0 {
		return after, false
	}
	after.Match = r.match
	if from := r.sources[l.seat]; from != nil {
		after.Tick = from.Last
	}
	return after, true
}

// ReadReport reads a datagram, with those of its inputs that are after a moment.
func ReadReport[I any](data []byte, after wire.Moment, isLegal turn.Judge[I]) (report Report[I], err error) {
	r := wire.Reader{Rest: data}
	if report.up = readUp(&r); report.up.match != uint8(after.Match) {
		return report, r.Err()
	}
	for tick, a := range turn.ReadRun[I](&r, report.up.lastTurn, after.Tick, 1<<62) {
		if a.Missing {
			a = turn.Action[I]{Missing: true}
		}
		report.actions = append(report.actions, timedAction[I]{tick, isLegal.Allow(a)})
	}
	if r.Err() != nil { // with no cause, which may hold the host's stack, and is the client's fault whatever it is
		return report, wire.ErrMalformed
	}
	return report, nil
}

// Take takes a client's report.
func (r *Relay[I]) Take(peer netclock.PeerID, report Report[I], now time.Time) {
	l := r.listeners[peer]
	if l == nil || r.match == 0 || report.up.match != uint8(r.match) || !l.take(report.up, r.log.Last(), now) || l.watches {
		return
	}
	from, isNews := r.source(l.seat), false
	for _, a := range report.actions {
		if from.Last < a.tick && a.tick <= r.planned()+netclock.Tick(r.rate) {
			isNews = from.Take(a.tick, a.Action, r.log.Last(), r.limits) || isNews
			from.hasBegun = true
		}
	}
	from.listener = l
	from.judge(r.tick, r.overdue, r.rate)
	l.counts = l.counts || from.isAwaited
	r.confirm()
	r.tellAll(isNews, l.seat, now)
}

// Tick follows the host's clock, and returns the turns to plan.
func (r *Relay[I]) Tick(tick netclock.Tick, now match.Now) (first, last netclock.Tick) {
	r.tick, r.limits = tick, turn.LimitsAt(r.rate, now.Scale)
	r.deadlines = append(r.deadlines, tickDeadline{tick, now.Time.Add(deadline)})
	var wanted netclock.Tick // by the slowest player who is still waited for
	for _, from := range r.sources {
		if from.isAwaited && from.listener != nil {
			wanted = max(wanted, from.listener.report.wantedDelay)
		}
	}
	r.delay.Follow(now.Time, max(min(wanted, r.rate.Ticks(r.settings.LongestDelay)), r.settings.LeastDelay))
	return r.planned() + 1, tick + r.delay.Ticks
}

// Settled returns the tick up to which none of a seat's taps is still to come.
func (r *Relay[I]) Settled(seat wire.Seat) netclock.Tick {
	if from := r.sources[seat]; from != nil {
		return from.Settled()
	}
	return 0
}

// AddPlan takes the host's part of the next turn, with its bots' actions.
func (r *Relay[I]) AddPlan(plan turn.Turn[I]) {
	for _, p := range plan.Players {
		if p.Bot {
			r.source(p.ID).Add(plan.Tick, p.Action)
		}
	}
	r.plans = append(r.plans, plan)
}

// slowest returns the two awaited players whose inputs end soonest, and where. With fewer, the rest is Nobody at the last plan.
func (r *Relay[I]) slowest() (seats [2]wire.Seat, ticks [2]netclock.Tick) {
	ticks = [2]netclock.Tick{r.planned(), r.planned()}
	for seat, from := range r.sources {
		switch {
		case !from.isAwaited:
		case from.Last < ticks[0]:
			seats, ticks = [2]wire.Seat{seat, seats[0]}, [2]netclock.Tick{from.Last, ticks[0]}
		case from.Last < ticks[1]:
			seats[1], ticks[1] = seat, from.Last
		}
	}
	return seats, ticks
}

// confirm logs each planned turn that has all its inputs, or is overdue.
func (r *Relay[I]) confirm() {
	_, complete := r.slowest()
	for r.log.Last() < min(max(complete[0], r.overdue), r.planned()) {
		t := r.plans[0]
		r.plans[0] = turn.Turn[I]{}
		r.plans = r.plans[1:]
		for i := range t.Players {
			p := &t.Players[i]
			p.Action = turn.Action[I]{Missing: true}
			if from := r.sources[p.ID]; from != nil && !p.Away {
				p.Action = from.Confirm(t.Tick, r.limits)
			}
		}
		r.log.Add(t.Append(nil, r.players, 0))
		r.players = t.Players
	}
}

// expire passes the deadlines up to a tick.
func (r *Relay[I]) expire(overdue netclock.Tick) {
	r.overdue = max(r.overdue, overdue)
	for seat, from := range r.sources {
		from.judge(r.tick, r.overdue, r.rate)
		if from.listener == nil && from.Last < r.log.Last()-r.rate.Ticks(late.Scaled(late.TapLimit, timeline.MaxScale)) {
			delete(r.sources, seat)
		}
	}
	r.confirm()
	for _, from := range r.sources {
		from.DropThrough(r.log.Last())
	}
}

// Frame passes the deadlines that are due, and repeats what may have been lost.
// It appends the confirmed turns that the host is to run now, after the last that it has.
func (r *Relay[I]) Frame(turns [][]byte, ran netclock.Tick, now time.Time) [][]byte {
	var overdue netclock.Tick
	for ; len(r.deadlines) > 0 && !now.Before(r.deadlines[0].at); r.deadlines = r.deadlines[1:] {
		overdue = r.deadlines[0].tick
	}
	r.endPresumption(now)
	r.expire(overdue)
	r.log.Trim(r.rate.Ticks(logLength), logBytes, ran)
	for _, l := range r.listeners {
		if now.Sub(l.heardAt) > goneAfter {
			r.noteDeparture(l)
		}
	}
	r.tellAll(false, wire.Nobody, now)
	return r.appendTurns(turns, ran, r.tick)
}

// Finish confirms all that is planned, since clients may have run it, and its commands must not be lost. It appends those turns.
func (r *Relay[I]) Finish(turns [][]byte, ran netclock.Tick) [][]byte {
	r.expire(r.planned())
	for _, l := range r.listeners {
		r.tellReliably(l)
		l.needsState = l.needsState || !l.hasState // the next says that it is the last
	}
	return r.appendTurns(turns, ran, r.log.Last())
}

func (r *Relay[I]) appendTurns(turns [][]byte, after, last netclock.Tick) [][]byte {
	for tick := after + 1; tick <= min(last, r.log.Last()); tick++ {
		turns = append(turns, r.log.At(tick))
	}
	return turns
}
