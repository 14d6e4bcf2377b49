package main

import (
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock/netsim"
)

// A trouble is something that befalls a match.
type trouble string

const (
	noTrouble    trouble = "none"
	stall        trouble = "stall" // the link holds all packets
	cut          trouble = "cut"   // the link drops all packets
	rest         trouble = "rest"  // the host sends no snapshots
	frozenHost   trouble = "frozen host"
	frozenClient trouble = "frozen client"
)

// arrange makes the trouble happen during a spell, by changing the link or the script.
func (t trouble) arrange(during spell, link *netsim.Profile, plan *script) {
	length := during.end - during.start
	switch t {
	case noTrouble:
	case stall:
		addEpisode(link, netsim.Episode{Start: during.start, Length: length, Hold: true})
	case cut:
		addEpisode(link, netsim.Episode{Start: during.start, Length: length, Drop: true})
	case rest:
		plan.rest = during
	case frozenHost:
		plan.frozenHost = during
	case frozenClient:
		plan.frozenClient = during
	}
}

// mayJump reports whether so long a trouble excuses a jump.
func (t trouble) mayJump(length time.Duration) bool {
	const stallThreshold = time.Second // netclock's default
	if t == frozenHost || t == frozenClient {
		length += frameLength // the gap between frames is longer than the freeze
	}
	return length > stallThreshold
}

// addEpisode adds to both directions, and leaves other copies of the profile as they are.
func addEpisode(link *netsim.Profile, e netsim.Episode) {
	link.Up.Episodes = append(slices.Clone(link.Up.Episodes), e)
	link.Down.Episodes = append(slices.Clone(link.Down.Episodes), e)
}
