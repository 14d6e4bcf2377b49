package match

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/ebitempo/ebitempo/demo/internal/arena"
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

var botNames = Roster{"Bot Largo", "Bot Presto", "Bot Adagio", "Bot Vivace", "Bot Lento", "Bot Allegro", "Bot Grave", "Bot Rubato"}

// HostConfig holds a Host's settings.
type HostConfig struct {
	Clock netclock.Config
	Bots  int // they give up their seats to people
	Log   *slog.Logger
}

// A Host runs the match. Drive it with Clock.Run.
type Host struct {
	Clock *netclock.Clock

	config   HostConfig
	conn     netclock.Conn
	inputs   *predict.Inputs[arena.Input]
	history  *predict.History[arena.World]
	world    arena.World
	roster   Roster
	named    map[netclock.PeerID]bool
	logLimit *rate.Limiter
	latest   atomic.Pointer[arena.World]
}

// NewHost starts a match on conn.
func NewHost(conn netclock.Conn, config HostConfig) (*Host, error) {
	clock, err := netclock.New(config.Clock)
	if err != nil {
		return nil, err
	}
	loop, err := predict.New(clock, &predict.Options{LetGoAfter: time.Second})
	if err != nil {
		return nil, err
	}
	h := &Host{Clock: clock, config: config, conn: conn, world: arena.NewWorld(clock.Rate()), named: map[netclock.PeerID]bool{}}
	h.logLimit = rate.NewLimiter(1, 50)
	h.history = predict.NewHistory(loop, h.world)
	h.inputs, err = predict.NewInputs[arena.Input](loop, nil)
	h.seatBots()
	h.scheduleRound()
	clock.OnMessage(h.receive)
	clock.OnPeerLeft(h.leave)
	clock.OnTick(h.tick)
	return h, errors.Join(err, clock.Start(conn))
}

// World returns the true state as of the last tick, or nil before it. Any goroutine may call it.
func (h *Host) World() *arena.World { return h.latest.Load() }

func (h *Host) scheduleRound() {
	h.Clock.Schedule(h.world.Start, func(netclock.Tick) { h.world.StartRound() })
}

func (h *Host) seatBots() {
	missing := h.config.Bots
	for _, s := range h.world.Seats {
		if s.Taken && s.Peer == netclock.NoPeer {
			missing--
		}
	}
	for range missing {
		if seat := h.world.Join(netclock.NoPeer); seat >= 0 {
			h.roster[seat] = botNames[seat]
		}
	}
}

// receive seats a peer when its name comes. All else that it says is ignored.
func (h *Host) receive(m netclock.Message) {
	if !m.Reliable || h.named[m.From] {
		return
	}
	h.named[m.From] = true
	seat := h.world.Join(m.From)
	if seat < 0 {
		h.conn.Disconnect(m.From, fmt.Errorf("%w: all %d seats are taken", netclock.ErrRefused, arena.MaxPlayers))
		return
	}
	h.roster[seat] = CleanName(string(m.Data))
	h.logPeer("joined", slog.Any("peer", m.From), slog.String("name", h.roster[seat]))
	h.sendRoster()
}

func (h *Host) leave(d netclock.Departure) {
	delete(h.named, d.Peer)
	if seat := h.world.SeatOf(d.Peer); seat >= 0 {
		h.logPeer("left", slog.Any("peer", d.Peer), slog.String("name", h.roster[seat]), slog.Any("reason", d.Err))
		h.world.Seats[seat] = arena.Seat{}
		h.seatBots()
		h.sendRoster()
	}
}

// logPeer logs what a client has caused, but not so often that one could fill a disk.
func (h *Host) logPeer(message string, attrs ...slog.Attr) {
	if h.logLimit.Allow() {
		h.config.Log.LogAttrs(context.Background(), slog.LevelInfo, message, attrs...)
	}
}

func (h *Host) sendRoster() {
	_ = h.conn.SendReliable(netclock.Everyone, h.roster.encode()) // a peer that reads nothing only misses names
}

func (h *Host) tick(s netclock.Step) {
	w, rate := &h.world, h.Clock.Rate()
	w.Tick = s.Tick
	step := arena.Step{End: Seconds(netclock.Position{Tick: s.Tick, Fraction: 1}, rate), Delta: s.Delta, Physics: s.Physics}
	for i, seat := range w.Seats {
		switch {
		case !seat.Taken:
		case seat.Peer == netclock.NoPeer:
			w.Move(i, w.Autopilot(i, seat.Ship, step.End), step, func() arena.World { return *w })
		default:
			in := h.inputs.From(seat.Peer, s.Tick)
			w.Move(i, in.Value, step, func() arena.World {
				from, to, share, _ := h.history.Between(in.View)
				return from.Blend(to, share)
			})
		}
	}
	if w.Referee(rate) {
		h.scheduleRound()
		if w.Winner >= 0 {
			h.config.Log.Info("round won", "round", w.Round-1, "name", h.roster[w.Winner], "score", w.Seats[w.Winner].Score)
		}
	}
	h.history.Set(s.Tick, *w)
	h.latest.Store(new(*w))
	if every := max(netclock.Tick(rate)/snapshotsPerSecond, 1); s.Tick%every == 0 {
		_ = h.conn.Send(netclock.Everyone, encodeWorld(w)) // the next will do as well
	}
}
