package match

import (
	"errors"
	"fmt"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/effect"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/picture"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/plan"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// ErrNotRepeatable is what Rules.Check finds.
var ErrNotRepeatable = errors.New("netplay: Step does not repeat")

// Rules are a game's, as the parts need them. One value is for one goroutine. Trim, Legal and Bot may be nil.
type Rules[W, I any] struct {
	Step func(w *W, t *turn.Turn[I], s *Setting[W]) (Result, error)
	Plan plan.Plan[W]
	// Terms returns the types of the commands and effects that the game has used so far.
	Terms func() []Term
	Style picture.Style[W]
	// IsOneWorld says that a player sees only the present.
	IsOneWorld bool
	// Trim is Hide and Cull. HasSecrets says that there is a Hide.
	Trim       func(w *W, seat wire.Seat)
	HasSecrets bool
	Legal      turn.Judge[I]
	Bot        func(w *W, bot wire.Seat) I

	Check        bool
	MaxStateSize int
}

// SharesInputs reports whether, with snapshots, the players are told each other's inputs as they come, and so predict each other's effects.
func (r *Rules[W, I]) SharesInputs() bool { return r.IsOneWorld && !r.HasSecrets }

// A Setting is where a Step runs.
type Setting[W any] struct {
	Constants
	// Past returns the world at a position, or nil. Without it, every player has seen the present.
	Past func(netclock.Position) *W
	// Audience is who may come to get an effect from this end, in order.
	Audience []wire.Seat
	// OnlyOf, if set, makes only the effects that this player predicts worth encoding.
	OnlyOf wire.Seat
}

// A Result is what a Step leaves besides the world.
type Result struct {
	effect.Batch
	LookedBack bool // it has asked what a player saw
}

// A Runner runs Step, with the checks that the game has asked for.
type Runner[W, I any] struct {
	Setting[W]
	Rules *Rules[W, I]
	// Frozen is the shelf of RunFrom's results.
	Frozen plan.Shelf

	working, last *W // RunFrom's own world, and the result that is equal to it
	thawed        plan.Shelf
}

// RunFrom is Run on a copy of the world before. Neither world may ever be changed, since results share what Step has left alone.
func (r *Runner[W, I]) RunFrom(before, w *W, t *turn.Turn[I]) (result Result, err error) {
	p := r.Rules.Plan
	if r.Rules.Check || p.HasClone() {
		return r.runOnCopy(before, w, t)
	}
	if r.last != before {
		if r.working == nil {
			r.working, r.thawed.Overwrites = new(W), true
		}
		err = p.CopyWith(&r.thawed, r.working, before)
	}
	if r.last = nil; err == nil {
		result, err = r.Run(r.working, t)
	}
	if err == nil {
		r.last, err = w, p.CopyWith(&r.Frozen, w, r.working)
	}
	return result, err
}

func (r *Runner[W, I]) runOnCopy(before, w *W, t *turn.Turn[I]) (result Result, err error) {
	if err := r.Rules.Plan.Copy(w, before); err != nil {
		return result, err
	}
	if !r.Rules.Check {
		return r.Run(w, t)
	}
	var kept W
	if err := r.Rules.Plan.CopyByEncoding(&kept, before); err != nil {
		return result, err
	}
	if field, differs := r.Rules.Plan.Difference(&kept, w); differs {
		return result, fmt.Errorf("%w: Clone loses %s", ErrNotRepeatable, field)
	}
	if result, err = r.Run(w, t); err != nil {
		return result, err
	}
	if field, differs := r.Rules.Plan.Difference(&kept, before); differs {
		err = fmt.Errorf("%w: tick %d changed the tick before at %s; Clone must copy every slice and map", ErrNotRepeatable, t.Tick, field)
	}
	return result, err
}

// Run steps the world.
func (r *Runner[W, I]) Run(w *W, t *turn.Turn[I]) (result Result, err error) {
	if !r.Rules.Check {
		return r.Rules.Step(w, t, &r.Setting)
	}
	var twin W
	if err := r.Rules.Plan.CopyByEncoding(&twin, w); err != nil {
		return result, err
	}
	for _, world := range [...]*W{&twin, w} {
		if result, err = r.Rules.Step(world, t, &r.Setting); err != nil {
			return result, err
		}
	}
	if field, differs := r.Rules.Plan.Difference(&twin, w); differs {
		err = fmt.Errorf("%w: two runs of tick %d differ at %s; does Step use a map's order, a global, the time, "+
			"its own random numbers, a local field, a slice's capacity, or something that the state's own encoding loses?", ErrNotRepeatable, t.Tick, field)
	}
	return result, err
}

// A Mismatch is a state that differs from the host's, though no input did.
type Mismatch struct {
	Tick  netclock.Tick
	Field string
}
