// Package hosting starts the host of the demo's match, and keeps its log and its replay.
package hosting

import (
	"context"
	"log/slog"

	"golang.org/x/time/rate"

	"github.com/ebitempo/ebitempo/demo/internal/arena"
	"github.com/ebitempo/ebitempo/demo/internal/cli"
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
)

// A Match is one that this process hosts. Drive it with its clock's Run.
type Match struct {
	*arena.Game
	recording *Recording
}

// Stop ends the match, and returns why its replay is not whole, if so.
func (m *Match) Stop() error {
	m.Clock().Stop()
	return m.recording.Close()
}

// Start starts a match on conn.
func Start(conn netclock.Conn, flags cli.Hosting, log *slog.Logger) (*Match, error) {
	clock, err := netclock.New(netclock.Config{TickRate: flags.Rate, Logger: log})
	if err != nil {
		return nil, err
	}
	game, err := netplay.New(clock, arena.Rules(flags.Mode), nil, &netplay.Options{Bots: flags.Bots, MaxPlayers: arena.MaxPlayers})
	if err != nil {
		return nil, err
	}
	KeepJournal(game, log)
	if err := game.Start(conn); err != nil {
		return nil, err
	}
	m := &Match{Game: game}
	if m.recording, err = Record(game, flags.Record); err != nil {
		clock.Stop()
		return nil, err
	}
	return m, nil
}

// KeepJournal logs who comes and goes, and who wins.
func KeepJournal(game *arena.Game, log *slog.Logger) {
	j := &journal{log: log, limit: rate.NewLimiter(1, 50), reasons: map[netplay.PlayerID]error{}}
	game.Clock().OnPeerLeft(j.noteDeparture)
	game.Clock().OnAdvance(func() {
		world, _ := game.Confirmed()
		j.noteChanges(world)
	})
}

type journal struct {
	log     *slog.Logger
	limit   *rate.Limiter // so that no client can fill a disk
	last    arena.World
	reasons map[netplay.PlayerID]error // why a seated player's link last ended
}

func (j *journal) noteDeparture(d netclock.Departure) {
	if player := netplay.PlayerID(d.Peer); j.last.SeatOf(player) >= 0 {
		j.reasons[player] = d.Err
	}
}

func (j *journal) noteChanges(w arena.World) {
	for i, seat := range w.Seats {
		if was := j.last.Seats[i]; was.Player != seat.Player {
			j.logPerson("left", was, slog.Any("reason", j.reasons[was.Player]))
			delete(j.reasons, was.Player)
			j.logPerson("joined", seat)
		}
	}
	if w.Round != j.last.Round && w.Winner >= 0 {
		j.log.Info("round won", "round", w.Round-1, "name", w.Seats[w.Winner].Name, "score", w.Seats[w.Winner].Score)
	}
	j.last = w
}

func (j *journal) logPerson(message string, seat arena.Seat, more ...slog.Attr) {
	if seat.Taken() && !seat.Bot && j.limit.Allow() {
		attrs := append([]slog.Attr{slog.Any("peer", seat.Player), slog.String("name", seat.Name)}, more...)
		j.log.LogAttrs(context.Background(), slog.LevelInfo, message, attrs...)
	}
}
