// Package netplay makes a whole multiplayer game of one Step function.
//
// The game gives a state type W, an input type I and its [Rules]. The same code then runs offline, as a host
// that plays, as a dedicated server and as a client. By default the host runs Step and sends snapshots, and each
// client runs Step ahead of it, so that its own player answers at once. [Mode] has the other ways, and any match can be recorded.
//
// W and I are plain data: exported fields of numbers, strings, structs, arrays, slices and maps.
// Either may bring its own AppendBinary and UnmarshalBinary, and W a "Clone() W", to be smaller and faster.
// If I holds a tap, give it the method "Repeat() I", which returns the part that goes on while no input comes.
package netplay

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/plain"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/seats"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
)

// Rules are all that a game must say. Their functions run on several goroutines,
// and again for the same tick, so they must use nothing but their arguments.
type Rules[W, I any] struct {
	// Name says which game and version this is, in at most 64 bytes. A peer with another is refused.
	Name string
	// Step moves the world on by one tick.
	Step func(w *W, t Turn[I])

	// Mode is how the peers keep their worlds the same. A peer with another is refused. Default: Snapshots.
	Mode Mode
	// Start returns the world that each match begins with. It runs on the host alone, which plays on a copy. Default: the zero W.
	Start func() W
	// Blend returns the world a factor of the way from one state to another, for Draw alone. It goes on in the same
	// line past 1, takes whatever does not move from to, and changes neither. [Pair], [Glide] and [Lerp] help to write it.
	// Without it, Draw gets whole ticks.
	Blend func(from, to W, factor float64) W
	// Hide removes from a copy of the world what a player or a spectator may not know. That is then never sent, and
	// neither are the other players' inputs nor the host's random numbers. Step must cope with what is left. It needs Snapshots.
	Hide func(w *W, from PlayerID)
	// Legal says whether an input is possible. One that is not counts as missing, and is the zero I.
	Legal func(input I) bool
	// Bot returns a bot's input. It runs on the host alone, and must not change w.
	Bot func(w *W, bot PlayerID) I
}

func (r *Rules[W, I]) check(options Options) error {
	err := errors.Join(checkName("Rules.Name", r.Name), plain.Check[W](), plain.Check[I](), checkMethods[W, I](), r.checkMode(options))
	if r.Name == "" || r.Step == nil {
		err = errors.Join(err, fmt.Errorf("%w: Rules needs a Name and a Step", netclock.ErrConfig))
	}
	if options.Bots > 0 && r.Bot == nil {
		err = errors.Join(err, fmt.Errorf("%w: Options.Bots needs Rules.Bot", netclock.ErrConfig))
	}
	return err
}

// checkMethods finds a method that has the right name and would be ignored.
func checkMethods[W, I any]() error {
	return errors.Join(
		checkMethod[W, interface{ Clone() W }]("Clone", "take nothing and return the type itself"),
		checkMethod[I, turn.Repeater[I]]("Repeat", "take nothing and return the type itself"),
	)
}

func checkMethod[T, Wanted any](name, signature string) error {
	pointer := reflect.TypeFor[*T]()
	if _, has := pointer.MethodByName(name); has && !pointer.Implements(reflect.TypeFor[Wanted]()) {
		return fmt.Errorf("%w: the method %s of %s must %s", ErrType, name, pointer.Elem(), signature)
	}
	return nil
}

func (r *Rules[W, I]) identity() seats.Identity {
	return seats.Identity{Name: r.Name, Shape: plain.Shape(reflect.TypeFor[W](), reflect.TypeFor[I]())}
}
