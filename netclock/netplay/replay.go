package netplay

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sort"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/core/event"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/effect"
)

const (
	maxReplaySpeed = 100
	// A frame moves a replay on by at most longestFrame times its speed.
	longestFrame = 250 * time.Millisecond
)

// A Replay plays what [Game.Record] has written. It belongs to the game's goroutine.
type Replay[W, I any] struct {
	playback playback[W, I]
	position time.Duration
	speed    float64
	movedAt  time.Time // zero before the first frame
	err      error

	effects    []dueEffect // for the next Update
	onEffect   event.List[dueEffect]
	onMismatch event.List[Mismatch]
}

// OpenReplay checks a whole file, such as an *os.File or a *bytes.Reader, and returns it at its start. The file must stay open.
// One that was cut short plays up to the cut. The rules may have any Mode, and of the options MaxStateSize and Check count.
//
// It fails with ErrDamaged, with netclock's ErrVersion for other rules or a newer format, or with its ErrLimit.
func OpenReplay[W, I any](rules Rules[W, I], file io.ReaderAt, options *Options) (*Replay[W, I], error) {
	filled, err := options.filled(rules.Mode)
	if err := errors.Join(err, rules.check(filled)); err != nil {
		return nil, err
	}
	f, err := openReplayFile(file, rules.identity(), &filled)
	if err != nil {
		return nil, err
	}
	rules.Mode = f.mode
	r := &Replay[W, I]{speed: 1}
	r.playback = playback[W, I]{file: f, simulation: newSimulation(&rules, &filled), onMismatch: r.report}
	if err := r.playback.jumpTo(f.keyframes[0]); err != nil {
		return nil, err
	}
	return r, nil
}

// Update gives the effects that have come due, and returns why the replay cannot go on, if so. Call it from the game's Update.
func (r *Replay[W, I]) Update() error {
	r.move()
	due := r.effects
	r.effects = nil
	for _, e := range due {
		r.onEffect.Emit(new(bool), e)
	}
	return r.err
}

// View returns what to draw now. Me is the player who recorded it, or Nobody for a server.
func (r *Replay[W, I]) View() View[W] {
	r.move()
	world := r.playback.simulation.world
	if r.err == nil {
		world = r.playback.worldAt(r.position)
	}
	return View[W]{Ready: true, Progress: 1, Me: r.playback.keyframe.me, Predicted: world, Interpolated: world}
}

func (r *Replay[W, I]) move() {
	now := time.Now()
	if !r.movedAt.IsZero() && r.err == nil {
		elapsed := min(now.Sub(r.movedAt), longestFrame)
		r.position = min(r.position+time.Duration(float64(elapsed)*r.speed), r.Length())
		r.err = r.playback.runUpTo(r.position, r.keepEffects)
	}
	r.movedAt = now
}

func (r *Replay[W, I]) keepEffects() {
	for _, e := range r.playback.simulation.runner.context.effects {
		if e.isFor(r.playback.keyframe.me) && len(r.effects) < effect.MaxWaiting {
			r.effects = append(r.effects, dueEffect{Record: e.Record})
		}
	}
}

// Length returns the time that the replay takes at speed 1. Pauses and lobbies are not in it.
func (r *Replay[W, I]) Length() time.Duration { return r.playback.file.length }

// Position returns how much of that has been played.
func (r *Replay[W, I]) Position() time.Duration { return r.position }

// Seek moves to a position, or to the nearer end. It runs at most eight seconds' worth of Steps, and gives no effects.
func (r *Replay[W, I]) Seek(to time.Duration) error {
	p, keyframes := &r.playback, r.playback.file.keyframes
	to = min(max(to, 0), r.Length())
	earlier := sort.Search(len(keyframes), func(i int) bool { return keyframes[i].time >= to })
	from := keyframes[max(earlier-1, 0)]
	if to < r.position || from.time > p.time || r.err != nil {
		r.err = p.jumpTo(from)
	}
	if r.err == nil {
		r.err = p.runUpTo(to, func() {})
	}
	r.position, r.effects, r.movedAt = to, nil, time.Time{}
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
	return r.onMismatch.Add(handler)
}

func (r *Replay[W, I]) report(m Mismatch) {
	if r.onMismatch.IsEmpty() {
		slog.Warn("netplay: Step gave another state than the replay has", "tick", m.Tick, "field", m.Field)
	}
	r.onMismatch.Emit(new(bool), m)
}

func (r *Replay[W, I]) effectHandlers() *event.List[dueEffect] { return &r.onEffect }
