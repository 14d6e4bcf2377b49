package ebitenhook

import (
	"math"
	"slices"
	"time"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/ebitempo/ebitempo/netclock"
)

const (
	// maxPresses is how many presses a Button holds; one more drops the oldest.
	maxPresses = 32
	// A press that has waited for this many ticks has had its chance. One is too few, since
	// the predicted timeline need not cross a tick at the instant that its input is read.
	chanceTicks = 2
)

// A Button latches presses until a tick takes them, so that one press is one
// action whether its Update runs no tick or several.
//
// It works in a lobby and in a pause too, but such a press is gone once ticks run or inputs are
// read, as is any from the match before. It belongs to the game's goroutine.
type Button struct {
	hook     *Hook
	sources  []Source
	expiry   time.Duration
	removers []func() // of its handlers on the clock

	held     bool
	presses  []press
	taken    Reading
	lastPoll time.Time

	playing  bool             // as of the last Advance
	ownMatch netclock.MatchID // one that began before the button, until the first Advance
}

type press struct {
	Reading
	when   time.Time
	view   netclock.Position // on the screen then
	inPlay bool              // not in a lobby or a pause
	since  float64           // the progress then, or when the press before it was taken
}

// NewButton returns a button that any of the sources presses. The hook reads them in every Update.
func NewButton(hook *Hook, sources ...Source) *Button {
	clock := hook.clock
	b := &Button{hook: hook, sources: slices.Clone(sources), expiry: clock.Config().StallThreshold, playing: hook.isPlaying()}
	// A program that starts its clock before its first Update has shown no lobby.
	if hook.frames.updates == 0 && !clock.InMatch() {
		b.ownMatch = clock.Match()
	}
	b.removers = []func(){
		clock.OnMatchStarted(b.startMatch),
		clock.OnAdvance(b.endAdvance),
		clock.OnStop(func() { b.playing = false }),
	}
	hook.buttons = append(hook.buttons, b)
	return b
}

type keysButton struct {
	keys []ebiten.Key
	*Button
}

// Tapped is inpututil.IsKeyJustPressed for a tick or an input function: it is true once for each press of any of the keys.
// It is the Take of a Button that the first call makes, so call it in every tick.
func (h *Hook) Tapped(keys ...ebiten.Key) bool {
	for _, b := range h.tapped {
		if slices.Equal(b.keys, keys) {
			return b.Take()
		}
	}
	sources := make([]Source, len(keys))
	for i, key := range keys {
		sources[i] = Key(key)
	}
	h.tapped = append(h.tapped, keysButton{slices.Clone(keys), NewButton(h, sources...)})
	return false
}

// Remove stops the reading of the button's sources, and forgets its presses.
func (b *Button) Remove() {
	b.hook.buttons = slices.DeleteFunc(slices.Clone(b.hook.buttons), func(o *Button) bool { return o == b })
	for _, remove := range b.removers {
		remove()
	}
	b.held, b.presses = false, nil
}

func (b *Button) startMatch(start netclock.MatchStart) {
	if start.Match != b.ownMatch {
		b.presses = b.presses[:0]
	}
}

func (b *Button) endAdvance() {
	b.dropOutOfPlay()
	b.playing = b.hook.isPlaying()
	b.ownMatch = 0
	if b.playing {
		return
	}
	// If play has only just stopped, a press of this Update may have come after that.
	for i := range b.presses {
		if p := &b.presses[i]; p.when.Equal(b.lastPoll) {
			p.inPlay = false
			p.since = b.hook.progress()
		}
	}
}

func (b *Button) poll(now time.Time) {
	b.held = false
	for _, source := range b.sources {
		reading := source()
		b.held = b.held || reading.Held || reading.Pressed
		if reading.Pressed {
			inPlay := b.ownMatch != 0 || (b.playing && b.hook.isPlaying())
			b.presses = append(b.presses, press{reading, now, b.hook.view, inPlay, b.hook.progress()})
		}
	}
	for len(b.presses) > maxPresses || (len(b.presses) > 0 && b.hasExpired(b.presses[0], now)) {
		b.presses = slices.Delete(b.presses, 0, 1)
	}
	b.lastPoll = now
}

func (b *Button) hasExpired(p press, now time.Time) bool {
	if now.Sub(p.when) <= b.expiry {
		return false
	}
	// In slow motion the next tick may be further off than the expiry.
	stalled := now.Sub(b.lastPoll) > b.expiry
	hadChance := math.Abs(b.hook.progress()-p.since) >= chanceTicks
	return hadChance || stalled || !b.playing
}

// dropOutOfPlay forgets the presses of a lobby or a pause, if play has gone on since. Peek
// calls it too, since the game's handlers may run before the button's own.
func (b *Button) dropOutOfPlay() {
	b.presses = slices.DeleteFunc(b.presses, func(p press) bool {
		return !p.inPlay && (b.hook.isPlaying() || b.hook.progress() != p.since)
	})
}

// Take consumes the oldest press, and reports whether there was one. A press that no tick takes
// within the clock's stall threshold expires, but in slow motion only once two ticks have passed it by.
func (b *Button) Take() bool {
	if !b.Peek() {
		return false
	}
	b.taken = b.presses[0].Reading
	b.hook.showView(b.presses[0].view)
	b.presses = slices.Delete(b.presses, 0, 1)
	for i := range b.presses {
		b.presses[i].since = b.hook.progress()
	}
	return true
}

// Peek reports whether Take would find a press, and leaves it there.
func (b *Button) Peek() bool {
	b.dropOutOfPlay()
	return len(b.presses) > 0
}

// Held reports whether any source was down in the last Update.
func (b *Button) Held() bool { return b.held }

// Pointer returns the place of the click or touch that was last taken.
func (b *Button) Pointer() (x, y int) { return b.taken.X, b.taken.Y }
