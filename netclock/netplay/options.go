package netplay

import (
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/core/setting"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/estate"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/inputsync"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/plan"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/replay"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// Errors of this package, for [errors.Is]. Package netclock has the others.
var (
	// ErrType is a state, input, effect or command that cannot be sent. The text names the field.
	ErrType = plan.ErrType
	// ErrNotRepeatable is what Options.Check finds. The text names the tick and the field.
	ErrNotRepeatable = match.ErrNotRepeatable
	// ErrPanic is a panic in one of the game's functions. The text has the stack.
	ErrPanic = plan.ErrPanic
	// ErrDamaged is a file that is no replay, or has changed since it was written. The text says where.
	ErrDamaged = replay.ErrDamaged
)

const maxInputDelay, leastSecret = 30, 16

// NoSpectators is for Options.MaxSpectators.
const NoSpectators = -1

// Options are the settings of a Game. nil, and a zero field, mean the default.
type Options struct {
	// PlayerName is this player's Player.Name: at most 64 bytes of UTF-8.
	PlayerName string
	// RememberSeat keeps this player's secret in the user's cache folder, so that after a crash the next process gets their seat back.
	// Two windows stay two players. In a browser it is always so, for each tab.
	RememberSeat bool
	// SeatSecret is for a game that keeps the secret by itself: at least 16 bytes that nobody can guess, as from crypto/rand.Text.
	// Default: a new one for each Game.
	SeatSecret string
	// InputDelay makes an input count this many ticks after it is read, so that less must be predicted. Up to 30.
	// With Rollback and Lockstep the host's holds for all, and is raised to suit the slowest link.
	InputDelay int
	// PredictionLimit is how many ticks Rollback runs past the inputs that it knows, before it holds the picture.
	// 1 to 240, default 8; above 60 ticks a second, those of 133 ms.
	PredictionLimit int
	// Check runs each Step twice, and ends the game with ErrNotRepeatable if the results differ. Use it while
	// developing: it finds a map's order, a global, the wall clock or a local field in Step, and a Clone that is not whole.
	Check bool
	// MaxStateSize is the most bytes that the world may encode to. Host and clients
	// each hold to their own. 1 KiB to 32 MiB, default 1 MiB.
	MaxStateSize int
	// NoMigration on a host has a match that was joined by a code end with that host. Any other player with it never takes over.
	NoMigration bool

	// The rest are a host's, and stay with the match when another player takes it over.

	// HeirsHoldSecrets sends two players all that Rules.Hide keeps from them, so that the match can outlive a crash of its host.
	// Their games do not show it, but a changed one could.
	HeirsHoldSecrets bool
	// FixedDelay keeps InputDelay from being raised.
	FixedDelay bool
	// MaxPlayers is the most players, bots included. Spectators do not count. Up to 4096, the default;
	// with Rollback and Lockstep, 64.
	MaxPlayers int
	// MaxSpectators is the most that watch. Default: no limit. [NoSpectators] forbids them.
	MaxSpectators int
	// Bots is how many players the host plays, by Rules.Bot. They give up their places to people.
	Bots int
	// KeepPlace is how long a player whose link has dropped is Away, before they have Left. 1 ms to 24 h, default 1 min.
	KeepPlace time.Duration
	// SnapshotRate is the most snapshots that the host sends in a second. A client gets
	// fewer if its link is full. 1 to 1000, default 60.
	SnapshotRate int
}

func (o *Options) filled(mode Mode) (f Options, err error) {
	if o != nil {
		f = *o
	}
	if mode != Snapshots && f.MaxPlayers == 0 {
		f.MaxPlayers = inputsync.MaxPlayers
	}
	err = errors.Join(
		checkName("PlayerName", f.PlayerName),
		setting.Fill("InputDelay", &f.InputDelay, 0, 0, maxInputDelay),
		setting.Fill("PredictionLimit", &f.PredictionLimit, 0, 0, 240),
		setting.Fill("MaxStateSize", &f.MaxStateSize, 1<<20, 1<<10, 32<<20),
		setting.Fill("MaxPlayers", &f.MaxPlayers, turn.MaxPlayers, 1, turn.MaxPlayers),
		setting.Fill("MaxSpectators", &f.MaxSpectators, 0, NoSpectators, 1_000_000),
		setting.Fill("Bots", &f.Bots, 0, 0, turn.MaxPlayers),
		setting.Fill("KeepPlace", &f.KeepPlace, time.Minute, time.Millisecond, 24*time.Hour),
		setting.Fill("SnapshotRate", &f.SnapshotRate, 60, 1, 1000),
	)
	if f.SeatSecret != "" && (len(f.SeatSecret) < leastSecret || f.RememberSeat) {
		err = errors.Join(err, fmt.Errorf("%w: SeatSecret needs at least %d bytes, and no RememberSeat", netclock.ErrConfig, leastSecret))
	}
	return f, err
}

func (o *Options) settings() estate.Settings {
	return estate.Settings{
		MaxPlayers: o.MaxPlayers, MaxSpectators: o.MaxSpectators, Bots: o.Bots, InputDelay: o.InputDelay, SnapshotRate: o.SnapshotRate,
		KeepPlace: o.KeepPlace, FixedDelay: o.FixedDelay, HeirsHoldSecrets: o.HeirsHoldSecrets,
	}
}

// under returns a copy with the last host's settings.
func (o *Options) under(s estate.Settings, mode Mode, hasBot bool) (*Options, error) {
	next := *o
	next.MaxPlayers, next.MaxSpectators, next.Bots, next.InputDelay, next.SnapshotRate = s.MaxPlayers, s.MaxSpectators, s.Bots, s.InputDelay, s.SnapshotRate
	if next.KeepPlace, next.FixedDelay, next.HeirsHoldSecrets = s.KeepPlace, s.FixedDelay, s.HeirsHoldSecrets; !hasBot {
		next.Bots = 0
	}
	next, err := next.filled(mode)
	return &next, err
}

func checkName(field, name string) error {
	if len(name) > wire.MaxNameSize || !utf8.ValidString(name) {
		return fmt.Errorf("%w: %s is %.80q, want at most %d bytes of UTF-8", netclock.ErrConfig, field, name, wire.MaxNameSize)
	}
	return nil
}
