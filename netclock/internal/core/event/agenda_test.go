package event

import (
	"fmt"
	"strings"
	"testing"
)

// A game notes each callback as its name and how late it is.
type game struct {
	Agenda[uint64, int64]
	match uint64
	calls []string
}

func (g *game) note(name string) func(late int64) {
	return func(late int64) { g.calls = append(g.calls, fmt.Sprint(name, late)) }
}

func (g *game) step(first, last int64) string {
	g.calls = nil
	g.Run(func() uint64 { return g.match }, first, last)
	return strings.Join(g.calls, " ")
}

func TestCallbacksRunOnceInOrderAndSayHowLate(t *testing.T) {
	g := game{match: 1}
	g.Add(1, 9, g.note("d"))
	g.Add(1, 5, g.note("b"))
	g.Add(1, 5, g.note("c"))
	g.Add(1, 1, g.note("a"))
	cancel := g.Add(1, 5, g.note("cancelled"))
	cancel()
	want(t, "a batch after a jump", g.step(4, 6), "a3 b0 c0")
	want(t, "too early", g.step(7, 7), "")
	want(t, "on time", g.step(9, 9), "d0")
}

func TestACallbackBelongsToOneMatch(t *testing.T) {
	g := game{match: 2}
	g.Add(1, 1, g.note("old"))
	g.Add(0, 1, g.note("waiting"))
	g.Add(2, 1, g.note("own"))
	g.Begin(2)
	want(t, "calls", g.step(1, 1), "waiting0 own0")
	g.Add(2, 2, func(int64) { g.match = 0 })
	g.Add(2, 2, g.note("after the end"))
	want(t, "calls once the match has ended", g.step(2, 2), "")
}

func TestACallbackMayCancelAnother(t *testing.T) {
	g := game{match: 1}
	var cancel func()
	g.Add(1, 1, func(int64) { cancel() })
	cancel = g.Add(1, 1, g.note("cancelled"))
	g.Add(1, 2, g.note("later"))
	want(t, "calls", g.step(1, 1), "")
}

func TestACallbackThatSchedulesAPastTickDelaysNoOther(t *testing.T) {
	g := game{match: 1}
	var again func(late int64)
	again = func(late int64) {
		g.note("again")(late)
		g.Add(1, 0, again)
	}
	g.Add(1, 5, again)
	g.Add(1, 5, g.note("other"))
	want(t, "its tick", g.step(5, 5), "again0 other0")
	want(t, "the next", g.step(6, 6), "again6")
}
