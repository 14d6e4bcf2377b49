package main

import (
	"slices"

	"github.com/ebitempo/ebitempo/netclock/netsim"
)

// links returns the links that the game is played on. Each client has one of its own.
func links() []netsim.Profile {
	var picked []netsim.Profile
	for _, profile := range netsim.Profiles() {
		if slices.Contains([]string{"lan", "broadband", "wifi", "mobile", "far"}, profile.Name) {
			picked = append(picked, profile)
		}
	}
	lossy := namedLink("broadband").Up
	lossy.Loss = 0.025
	lossy.LossBurst = 5
	return append(picked, netsim.Profile{Name: "bursts", Up: lossy, Down: lossy})
}

// namedLink is for names that are known to exist.
func namedLink(name string) netsim.Profile {
	profile, err := netsim.Named(name)
	if err != nil {
		panic(err)
	}
	return profile
}
