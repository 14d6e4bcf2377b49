package netplay

import (
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/replay"
)

const (
	maxReplaySpeed = 100
	// A frame moves a replay on by at most longestFrame times its speed.
	longestFrame = 250 * time.Millisecond
)

// A Replay plays what [Game.Record] has written. It belongs to the game's goroutine.
type Replay[W, I any] struct {
	playback *replay.Playback[W, I]
	length   time.Duration
	position time.Duration
	speed    float64
	movedAt  time.Time // zero before the first frame
	world    W         // that was last drawn
	err      error
	handlers handlers
}

// OpenReplay checks a whole file, such as an *os.File or a *bytes.Reader, and returns it at its start. The file must stay open.
// One that was cut short plays up to the cut. The rules may have any Mode, and of the options MaxStateSize and Check count.
//
// It fails with ErrDamaged, with netclock's ErrVersion for other rules or a newer format, or with its ErrLimit.
func OpenReplay[W, I any](rules Rules[W, I], file io.ReaderAt, options *Options) (*Replay[W, I], error) {
	checked, filled, err := rules.check(options)
	if err != nil {
		return nil, err
	}
	f, err := replay.Open[W, I](file, checked.identity, filled.MaxStateSize)
	if err != nil {
		return nil, err
	}
	sim := match.NewSimulation(checked.forParts(&filled), Mode(f.Mode) == Snapshots)
	r := &Replay[W, I]{playback: replay.NewPlayback(f, sim), length: f.Length, speed: 1}
	r.handlers = handlers{log: slog.Default(), vocabulary: checked.vocabulary}
	if r.do(func() error { return r.playback.Seek(0, false) }); r.err != nil {
		return nil, r.err
	}
	return r, nil
}

// do runs what may call the game, unless the replay has failed.
func (r *Replay[W, I]) do(call func() error) {
	if r.err != nil {
		return
	}
	r.err = guard(func() error {
		err := call()
		mismatches := r.playback.Mismatches
		r.playback.Mismatches = nil
		r.handlers.report(mismatches, new(bool), "netplay: Step gave another state than the replay has")
		return err
	})
}

// Update gives the effects that have come due, and returns why the replay cannot go on, if so. Call it from the game's Update.
func (r *Replay[W, I]) Update() error {
	r.move()
	due := r.playback.Effects
	r.playback.Effects = nil
	r.do(func() error {
		for _, record := range due {
			r.handlers.onEffect.Emit(new(bool), match.DueEffect{Record: record})
		}
		return r.handlers.err
	})
	return r.err
}

// View returns what to draw now. Me is the player who recorded it, or Nobody for a server.
func (r *Replay[W, I]) View() View[W] {
	r.move()
	r.do(func() error {
		r.world = r.playback.WorldAt(r.position)
		return nil
	})
	return View[W]{Ready: true, Progress: 1, Me: PlayerID(r.playback.Me()), World: r.world, Predicted: r.world, Interpolated: r.world}
}

func (r *Replay[W, I]) move() {
	now := time.Now()
	if !r.movedAt.IsZero() && r.err == nil {
		elapsed := min(now.Sub(r.movedAt), longestFrame)
		r.position = min(r.position+time.Duration(float64(elapsed)*r.speed), r.length)
		r.do(func() error { return r.playback.RunUpTo(r.position) })
	}
	r.movedAt = now
}

// Length returns the time that the replay takes at speed 1. Pauses and lobbies are not in it.
func (r *Replay[W, I]) Length() time.Duration { return r.length }

// Position returns how much of that has been played.
func (r *Replay[W, I]) Position() time.Duration { return r.position }

// Seek moves to a position, or to the nearer end. It runs at most eight seconds' worth of Steps, and gives no effects.
func (r *Replay[W, I]) Seek(to time.Duration) error {
	to = min(max(to, 0), r.length)
	mayGoOn := to >= r.position && r.err == nil
	r.position, r.movedAt, r.err = to, time.Time{}, nil
	r.do(func() error { return r.playback.Seek(to, mayGoOn) })
	return r.err
}

// SetSpeed sets how fast it plays, from 0 for a pause to 100. Any other is a netclock.ErrConfig.
func (r *Replay[W, I]) SetSpeed(speed float64) error {
	if !(0 <= speed && speed <= maxReplaySpeed) {
		return fmt.Errorf("%w: the speed is %v, want 0 to %d", netclock.ErrConfig, speed, maxReplaySpeed)
	}
	r.move()
	r.speed = speed
	return nil
}

// OnMismatch adds a handler, in place of the warning in the log, for when Step has not given the state that was
// recorded. The replay goes on from the recorded one. The handler must not call the replay.
func (r *Replay[W, I]) OnMismatch(handler func(Mismatch)) (remove func()) {
	return r.handlers.onMismatch.Add(handler)
}

func (r *Replay[W, I]) stage() *handlers { return &r.handlers }
