package netsim

import (
	"fmt"
	"strings"
	"time"
)

// Profiles returns the named profiles, from the best link to the worst and then the special ones.
func Profiles() []Profile {
	const ms, s = time.Millisecond, time.Second
	broadband := Direction{Delay: 15 * ms, Jitter: 2 * ms, Loss: 0.005}
	with := func(e Episode) Direction {
		d := broadband
		d.Episodes = []Episode{e}
		return d
	}
	alike := func(name string, d Direction) Profile { return Profile{Name: name, Up: d, Down: d} }
	return []Profile{
		alike("lan", Direction{Delay: ms / 2, Jitter: ms / 10}),
		alike("broadband", broadband),
		alike("wifi", Direction{Delay: 20 * ms, Jitter: 4 * ms, Loss: 0.01, Spikes: 0.03, SpikeMin: 50 * ms, SpikeMax: 200 * ms}),
		{Name: "mobile", Up: Direction{Delay: 40 * ms, Jitter: 20 * ms, Loss: 0.03}, Down: Direction{Delay: 40 * ms, Jitter: 8 * ms, Loss: 0.03}},
		alike("far", Direction{Delay: 125 * ms, Jitter: 5 * ms, Loss: 0.01}),
		alike("awful", Direction{Delay: 75 * ms, Jitter: 30 * ms, Loss: 0.2}),
		{Name: "bloat", Up: with(Episode{Start: 20 * s, Length: 10 * s, Every: 30 * s, Delay: 150 * ms}), Down: broadband},
		{Name: "queue", Up: with(Episode{Start: 15 * s, Length: 150 * s, Delay: 120 * ms}), Down: broadband},
		alike("reroute", with(Episode{Start: 60 * s, Length: 60 * s, Delay: 50 * ms})),
		{Name: "lopsided", Up: Direction{Delay: 10 * ms, Jitter: 2 * ms, Loss: 0.005}, Down: Direction{Delay: 50 * ms, Jitter: 2 * ms, Loss: 0.005}},
	}
}

// Named returns one of [Profiles], or an ErrProfile that lists them.
func Named(name string) (Profile, error) {
	var names []string
	for _, p := range Profiles() {
		if strings.EqualFold(p.Name, strings.TrimSpace(name)) {
			return p, nil
		}
		names = append(names, p.Name)
	}
	return Profile{}, fmt.Errorf("%w: none is named %.40q; there are %s", ErrProfile, name, strings.Join(names, ", "))
}
