package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/ebitempo/ebitempo/netclock/netsim"
)

// A selection is what the flags ask for.
type selection struct {
	screens    []screen
	links      []netsim.Profile
	scenes     []scene
	contenders []contender
	seed       uint64
	seeds      int
	length     time.Duration
	over       transport
	json, plot string
}

func parseSelection(args []string, help io.Writer) (selection, error) {
	var s selection
	flags := flag.NewFlagSet("feelbench", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	screenList := flags.String("screens", "all", "a `list` of ticks/Hz/TPS, such as 30/144/fixed,60/165/sync")
	linkList := flags.String("links", "all", "a `list` of lan, broadband, wifi, mobile, far and bursts")
	sceneList := flags.String("scenes", "all", "a `list` of flight, shoves, respawns and lift")
	contenderList := flags.String("contenders", "all", "a `list` of ours, blend, two, one, hidden, plain and unity")
	flags.Uint64Var(&s.seed, "seed", 1, "the first seed")
	flags.IntVar(&s.seeds, "seeds", 1, "the number of matches in each row")
	flags.DurationVar(&s.length, "length", 20*time.Second, "of a match, after its warm-up; five times that where the lag has a target")
	over := flags.String("over", "quic", "the `transport`: quic, room, webrtc, or tcp as on WebSocket, where no target applies")
	flags.StringVar(&s.json, "json", "", "write the figures to this `file`")
	flags.StringVar(&s.plot, "plot", "", "plot position against time to this PNG `file`")
	err := flags.Parse(args)
	if errors.Is(err, flag.ErrHelp) {
		flags.SetOutput(help)
		flags.PrintDefaults()
	}
	switch s.over = transport(*over); {
	case err != nil:
		return s, err
	case flags.NArg() > 0:
		return s, fmt.Errorf("%q is not a flag", flags.Arg(0))
	case !slices.Contains([]transport{overQUIC, overTCP, overRoom, overWebRTCRoom}, s.over):
		return s, fmt.Errorf("-over is %q, want quic, room, webrtc or tcp", s.over)
	case s.seeds < 1:
		return s, fmt.Errorf("-seeds is %d, and must be at least 1", s.seeds)
	case s.length < 5*time.Second:
		return s, fmt.Errorf("-length is %v, and must be at least 5s", s.length)
	}

	var errs [4]error
	s.screens, errs[0] = pick("screen", *screenList, screens(), screen.String)
	s.links, errs[1] = pick("link", *linkList, links(), func(p netsim.Profile) string { return p.Name })
	s.scenes, errs[2] = pick("scene", *sceneList, scenes, func(s scene) string { return s.name })
	s.contenders, errs[3] = pick("contender", *contenderList, contenders, func(c contender) string { return c.name })
	return s, errors.Join(errs[:]...)
}

// pick returns the items that a list with commas names.
func pick[T any](kind, list string, all []T, nameOf func(T) string) ([]T, error) {
	if list == "all" {
		return all, nil
	}
	var names []string
	for _, item := range all {
		names = append(names, nameOf(item))
	}
	var picked []T
	for name := range strings.SplitSeq(list, ",") {
		i := slices.Index(names, name)
		if i < 0 {
			return nil, fmt.Errorf("no %s is named %q; there are %s", kind, name, strings.Join(names, ", "))
		}
		picked = append(picked, all[i])
	}
	return picked, nil
}

// setups returns every combination that was asked for, in the order of the tables.
func (s selection) setups() []setup {
	var setups []setup
	for _, scene := range s.scenes {
		for _, screen := range s.screens {
			for _, link := range s.links {
				if !scene.isPlayedOn(link.Name) {
					continue
				}
				length := s.length
				if scene.name == flight.name && hasLagTarget(screen, link.Name) {
					length *= 5 // a mean that is good to half a millisecond takes some 150 presses
				}
				for _, contender := range s.contenders {
					if scene.name != lift.name || contender.hasLift {
						setups = append(setups, setup{scene, screen, link, contender, length, s.over})
					}
				}
			}
		}
	}
	return setups
}
