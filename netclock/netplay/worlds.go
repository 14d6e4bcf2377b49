package netplay

import (
	"fmt"

	"github.com/ebitempo/ebitempo/netclock"
)

// Worlds says how many of them a player draws. It is a plain value, for any goroutine.
type Worlds uint8

// The choices. Rollback and Lockstep always have one.
const (
	// OneWorld is the present, in which all things agree. The other players are guessed, and eased where that was wrong.
	OneWorld Worlds = iota + 1
	// TwoWorlds shows the other players as they really were a moment ago, for a game that aims at them, with [Seen].
	TwoWorlds
)

func (r *checkedRules[W, I]) isOneWorld() bool {
	return r.Mode != Snapshots || r.Worlds == OneWorld || (r.Worlds == 0 && r.world.Glides())
}

func (r *checkedRules[W, I]) checkPicture() error {
	switch {
	case r.Worlds > TwoWorlds:
		return fmt.Errorf("%w: there is no such Rules.Worlds", netclock.ErrConfig)
	case r.Blend != nil && r.world.Glides():
		return fmt.Errorf("%w: the state has tags that glide, and Rules.Blend would stand in their way; keep one or the other", netclock.ErrConfig)
	}
	return nil
}
