package netplay

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/plain"
)

// constants are what every tick of a match has in common.
type constants struct {
	match   netclock.MatchID
	rate    netclock.Rate
	physics netclock.PhysicsFactor
	secret  [16]byte // of the random numbers; zero unless this is the host of a game that hides things
}

func constantsOf(clock *netclock.Clock, match netclock.MatchID) constants {
	return constants{match: match, rate: clock.Rate(), physics: clock.Physics()}
}

// A runner calls a game's Step. It is for one goroutine.
type runner[W, I any] struct {
	constants
	rules   *Rules[W, I]
	check   bool
	copier  plain.Copier[W]
	source  rand.ChaCha8
	random  *rand.Rand
	context turnContext
}

// newRunner wants every effect. past returns the world at a position, or nil.
func newRunner[W, I any](rules *Rules[W, I], check bool, past func(netclock.Position) *W) *runner[W, I] {
	r := &runner[W, I]{rules: rules, check: check, copier: plain.NewCopier[W]()}
	r.random = rand.New(&r.source)
	r.context = turnContext{made: map[PlayerID]uint32{}, past: past, wants: func(PlayerID, bool) bool { return true }}
	return r
}

// runFrom is run on a copy of the world before.
func (r *runner[W, I]) runFrom(before, w *W, t Turn[I]) error {
	if err := r.copier.Copy(w, before); err != nil {
		return err
	}
	if !r.check {
		return r.step(w, t)
	}
	var kept W
	if err := plain.CopyByEncoding(&kept, before); err != nil {
		return err
	}
	if field, differs := difference(&kept, w); differs {
		return fmt.Errorf("%w: Clone loses %s", ErrNotRepeatable, field)
	}
	if err := r.run(w, t); err != nil {
		return err
	}
	if field, differs := difference(&kept, before); differs {
		return fmt.Errorf("%w: tick %d changed the tick before at %s; Clone must copy every slice and map", ErrNotRepeatable, t.Tick, field)
	}
	return nil
}

// run steps the world, and leaves its effects in the context.
func (r *runner[W, I]) run(w *W, t Turn[I]) error {
	if !r.check {
		return r.step(w, t)
	}
	var twin W
	if err := plain.CopyByEncoding(&twin, w); err != nil {
		return err
	}
	if err := r.step(&twin, t); err != nil {
		return err
	}
	if err := r.step(w, t); err != nil {
		return err
	}
	if field, differs := difference(&twin, w); differs {
		return fmt.Errorf("%w: two runs of tick %d differ at %s; does Step use a map's order, a global, the time, "+
			"its own random numbers, or something that the state's encoding loses?", ErrNotRepeatable, t.Tick, field)
	}
	return nil
}

func (r *runner[W, I]) step(w *W, t Turn[I]) error {
	var seed [32]byte
	binary.BigEndian.PutUint64(seed[0:], uint64(r.match))
	binary.BigEndian.PutUint64(seed[8:], uint64(t.Tick))
	copy(seed[16:], r.secret[:])
	r.source.Seed(seed)

	c := &r.context
	clear(c.made)
	c.effects, c.lookedBack, c.err = c.effects[:0], false, nil
	t.Delta, t.Physics, t.Rand, t.context = r.rate.TickLength(), r.physics, r.random, c
	r.rules.Step(w, t)
	return c.err
}

// difference compares two worlds as they would be sent. One that does not encode is reported where it is sent.
func difference[W any](a, b *W) (field string, differs bool) {
	first, _ := plain.AppendCanonical(nil, a)
	second, _ := plain.AppendCanonical(make([]byte, 0, len(first)), b)
	if bytes.Equal(first, second) {
		return "", false
	}
	return plain.FirstDifference(a, b), true
}
