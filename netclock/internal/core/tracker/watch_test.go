package tracker

import (
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/core/timeline"
)

func TestEachChangeIsReportedOnce(t *testing.T) {
	var w Watch
	at30, at60 := &timeline.Timeline{Rate: 30}, &timeline.Timeline{Rate: 60}
	for _, c := range []struct {
		name string
		view View
		want Changes
	}{
		{"nothing yet", View{}, Changes{}},
		{"a pong", View{Heard: true}, Changes{FirstPong: true}},
		{"a lock", View{Heard: true, Hosts: 1, Timeline: at30}, Changes{HostRate: true}},
		{"another rate", View{Heard: true, Hosts: 1, Timeline: at60}, Changes{HostRate: true}},
		{"another host", View{Heard: true, Hosts: 2, Timeline: at60}, Changes{HostRate: true}},
		{"a panic", View{Heard: true, Hosts: 2, Timeline: at60, Panics: 1}, Changes{Panic: true}},
	} {
		want(t, c.name, w.Changes(&c.view), c.want)
		want(t, c.name+", again", w.Changes(&c.view), Changes{})
	}
}

func TestSyncAndLossAreReportedInTurn(t *testing.T) {
	var w Watch
	view := &View{Pongs: 1}
	check := func(now time.Duration) [2]bool {
		synced, timedOut := w.Check(now, view, time.Second)
		return [2]bool{synced, timedOut}
	}
	nothing, synced, timedOut := [2]bool{}, [2]bool{true, false}, [2]bool{false, true}

	want(t, "a pong", check(0), synced)
	want(t, "a short silence", check(time.Second), nothing)
	want(t, "a long one", check(time.Second+1), timedOut)
	want(t, "the loss is new", w.Lose(view), true)
	want(t, "the link notices too", w.Lose(view), false)
	want(t, "more silence", check(time.Minute), nothing)

	view = &View{Pongs: 2, LastPong: time.Minute}
	want(t, "the host is back", check(time.Minute), synced)
	want(t, "the link breaks", w.Lose(view), true)
	want(t, "a pong from before that", check(time.Minute), nothing)

	w.Handover(view)
	want(t, "a handover", check(time.Minute), nothing)
	want(t, "a silent successor", check(time.Hour), timedOut)
}
