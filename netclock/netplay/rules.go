// Package netplay makes a whole multiplayer game of one Step function.
//
// The game gives a state type W, an input type I and its [Rules]. The same code then runs offline, as a host
// that plays, as a dedicated server and as a client. By default the host runs Step and sends snapshots, and each
// client runs Step ahead of it, so that its own player answers at once. [Mode] has the other ways, and any match can be recorded.
//
// W is the game's own struct, with unexported fields, pointers and interfaces. It arrives exactly, or [New] refuses it: docs/state.md has the rules.
// I is numbers, bools and arrays. Tag each of its fields that holds a tap `netplay:"tap"`, so that no guess repeats it.
package netplay

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/plan"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/replay"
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

	// Mode is how the peers keep their worlds the same. A client follows its host's. Default: Snapshots.
	Mode Mode
	// Start returns the world that each match begins with. It runs on the host alone, which plays on a copy. Default: the zero W.
	Start func() W
	// Blend returns the world a factor of the way from one state to another, for Draw alone. It goes on in the same
	// line past 1, takes whatever does not move from to, and changes neither. [Pair], [Glide] and [Lerp] help to write it.
	// It is for a state that cannot take the tags glide, angle and id, which do the same. With neither, Draw gets whole ticks.
	Blend func(from, to W, factor float64) W
	// Worlds is how many a player draws, with Snapshots. Default: OneWorld for a state with tags that glide, and TwoWorlds for any other.
	Worlds Worlds
	// Hide removes from a copy of the world what a player or a spectator may not know. That is then never sent, and
	// neither are the other players' inputs nor the host's random numbers. Step must cope with what is left. It needs Snapshots.
	Hide func(w *W, from PlayerID)
	// Cull is Hide for what is no secret, but too far away to matter to a player. The inputs and Turn.Rand stay known,
	// so a client still predicts what is near. With both, Cull runs first.
	Cull func(w *W, player PlayerID)
	// Legal says whether an input is possible. One that is not counts as missing, and is the zero I.
	Legal func(input I) bool
	// Bot returns a bot's input. It runs on the host alone, and must not change w.
	Bot func(w *W, bot PlayerID) I

	// Types has a value of each type that an interface in the state, a command or an effect may hold, such as &bat{}.
	Types []any
	// Shared has what every peer has for itself and never changes, such as a table of weapons or an image: each is a pointer, a slice, or a map
	// of pointers. A pointer or a slice into one travels as a reference, and stays equal to it. Every peer must list the same, in the same order.
	Shared []any
}

// checkedRules are rules with the plans of their types.
type checkedRules[W, I any] struct {
	Rules[W, I]
	world      plan.Plan[W]
	identity   seats.Identity
	vocabulary *vocabulary
}

// check returns the options with their defaults too.
func (r *Rules[W, I]) check(options *Options) (*checkedRules[W, I], Options, error) {
	filled, optionsErr := options.filled(r.Mode)
	catalog, err := plan.NewCatalog(r.Types, r.Shared)
	if err != nil {
		return nil, filled, err
	}
	world, worldErr := plan.For[W](catalog)
	input, inputErr := turn.CheckInput[I]()
	checked := &checkedRules[W, I]{Rules: *r, world: world, vocabulary: &vocabulary{catalog: catalog, byName: map[match.Term]reflect.Type{}}}
	checked.identity = seats.Identity{
		Name:  r.Name,
		World: seats.Type{Name: plan.Name(reflect.TypeFor[W]()), Fingerprint: world.Fingerprint()},
		Input: seats.Type{Name: plan.Name(reflect.TypeFor[I]()), Fingerprint: input},
	}
	return checked, filled, errors.Join(optionsErr, worldErr, inputErr, r.checkSettings(filled), checked.checkPicture())
}

func (r *checkedRules[W, I]) inMode(mode Mode) *checkedRules[W, I] {
	changed := *r
	changed.Mode = mode
	return &changed
}

func (r *checkedRules[W, I]) header() replay.Header {
	return replay.Header{Identity: r.identity, Mode: uint8(r.Mode)}
}

func (r *Rules[W, I]) checkSettings(options Options) error {
	err := errors.Join(checkName("Rules.Name", r.Name), checkMethods[W, I](), r.checkMode(options))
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
