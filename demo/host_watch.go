package main

import (
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/demo/internal/arena"
	"github.com/ebitempo/ebitempo/netclock/netplay"
)

const hostNewsFor = 10 * time.Second

// A hostWatch tells a player when another hosts.
type hostWatch struct {
	id    netplay.PlayerID
	news  string
	until time.Time
}

// notice is true when the host has changed.
func (w *hostWatch) notice(v netplay.View[arena.World]) bool {
	i := slices.IndexFunc(v.Here, func(p netplay.Presence) bool { return p.Hosts })
	if i < 0 || v.Here[i].ID == w.id {
		return false
	}
	isFirst := w.id == netplay.Nobody
	if w.id = v.Here[i].ID; isFirst {
		return false
	}
	w.news, w.until = arena.CleanName(v.Here[i].Name)+" hosts now", time.Now().Add(hostNewsFor)
	if w.id == v.Me {
		w.news = "You host now"
	}
	return true
}

// line returns the news while it is fresh.
func (w *hostWatch) line() string {
	if time.Now().After(w.until) {
		return ""
	}
	return w.news
}
