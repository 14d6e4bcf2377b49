package ebitenhook

import "time"

// frames works out which Updates belong to one frame, which Ebitengine does not say.
type frames struct {
	drawn   bool // since the last Update
	updates int  // in this frame
	// start is when the frame's first Update began, and idleSince when its last returned.
	start, idleSince time.Time
	length           time.Duration // of the last frame; 0 before there is one
	busy             time.Duration // spent in Update since the last Draw, in this frame
}

// beginUpdate reports whether this Update is the first of its frame.
func (f *frames) beginUpdate(now time.Time, tps int) (first bool) {
	// A game need not call BeginDraw. Then a frame ends with a pause, or with
	// more Updates than Ebitengine gives one.
	first = f.drawn || tps <= 0 || f.updates == 0 || f.updates >= max(5, tps/12) ||
		now.Sub(f.idleSince) > time.Second/time.Duration(2*tps)
	if first {
		if length := now.Sub(f.start); f.updates > 0 && length > 0 {
			f.length = length
		}
		f.drawn, f.updates, f.start, f.busy = false, 0, now, 0
	}
	f.updates++
	return first
}

func (f *frames) endUpdate(start, now time.Time) {
	f.idleSince = now
	f.busy += now.Sub(start)
}

// beginDraw returns how long this frame's Updates took.
func (f *frames) beginDraw() (busy time.Duration) {
	busy, f.busy, f.drawn = f.busy, 0, true
	return busy
}
