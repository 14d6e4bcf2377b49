package tracker

import "time"

// A Watch compares each frame's View with what the game has been told. The zero value has told nothing.
type Watch struct {
	heard           bool
	panics          int
	hosts, hostRate int
	synced          bool
	lost            bool   // the loss of the host has been reported, and no sync since
	pongsAtLoss     uint64 // only a later pong shows that the host is back
}

// Changes is what is new in a View.
type Changes struct{ FirstPong, Panic, HostRate bool }

// Changes reports each change once.
func (w *Watch) Changes(view *View) Changes {
	c := Changes{FirstPong: view.Heard && !w.heard, Panic: view.Panics != w.panics}
	w.heard, w.panics = view.Heard, view.Panics
	if view.Timeline != nil {
		c.HostRate = view.Hosts != w.hosts || view.Timeline.Rate != w.hostRate
		w.hosts, w.hostRate = view.Hosts, view.Timeline.Rate
	}
	return c
}

// Check reports whether the client has just become synced, and whether it is time to call Lose.
func (w *Watch) Check(now time.Duration, view *View, timeout time.Duration) (synced, timedOut bool) {
	if now-view.LastPong > timeout {
		return false, !w.lost
	}
	if w.synced || view.Pongs <= w.pongsAtLoss {
		return false, false
	}
	w.synced, w.lost = true, false
	return true, false
}

// Lose notes that the host is gone, and reports whether that is new.
func (w *Watch) Lose(view *View) (first bool) {
	first = !w.lost
	w.synced, w.lost, w.pongsAtLoss = false, true, view.Pongs
	return first
}

// Handover notes that the client waits for another host.
func (w *Watch) Handover(view *View) { w.synced, w.lost, w.pongsAtLoss = false, false, view.Pongs }
