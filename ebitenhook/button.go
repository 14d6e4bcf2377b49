package ebitenhook

import (
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

// maxPresses is how many presses a Button holds; one more drops the oldest.
const maxPresses = 32

// A Button latches presses until a tick takes them, so that one press is one
// action whether its Update runs no tick or several. It belongs to the game's goroutine.
type Button struct {
	hook    *Hook
	sources []Source
	expiry  time.Duration
	held    bool
	presses []press
	taken   Reading
}

type press struct {
	Reading
	when time.Time
	view netclock.Position // on the screen then
}

// NewButton returns a button that any of the sources presses. The hook reads them in every Update.
func NewButton(hook *Hook, sources ...Source) *Button {
	b := &Button{hook: hook, sources: slices.Clone(sources), expiry: hook.clock.Config().StallThreshold}
	hook.buttons = append(hook.buttons, b)
	return b
}

// Remove stops the reading of the button's sources, and forgets its presses.
func (b *Button) Remove() {
	b.hook.buttons = slices.DeleteFunc(slices.Clone(b.hook.buttons), func(o *Button) bool { return o == b })
	b.held, b.presses = false, nil
}

func (b *Button) poll(now time.Time) {
	b.held = false
	for _, source := range b.sources {
		reading := source()
		b.held = b.held || reading.Held || reading.Pressed
		if reading.Pressed {
			b.presses = append(b.presses, press{reading, now, b.hook.view})
		}
	}
	for len(b.presses) > maxPresses || (len(b.presses) > 0 && now.Sub(b.presses[0].when) > b.expiry) {
		b.presses = slices.Delete(b.presses, 0, 1)
	}
}

// Take consumes the oldest press, and reports whether there was one. A press
// that no tick takes within the clock's stall threshold expires.
func (b *Button) Take() bool {
	if len(b.presses) == 0 {
		return false
	}
	b.taken = b.presses[0].Reading
	b.hook.showView(b.presses[0].view)
	b.presses = slices.Delete(b.presses, 0, 1)
	return true
}

// Peek reports whether Take would find a press, and leaves it there.
func (b *Button) Peek() bool { return len(b.presses) > 0 }

// Held reports whether any source was down in the last Update.
func (b *Button) Held() bool { return b.held }

// Pointer returns the place of the click or touch that was last taken.
func (b *Button) Pointer() (x, y int) { return b.taken.X, b.taken.Y }
