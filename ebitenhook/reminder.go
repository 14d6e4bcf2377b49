package ebitenhook

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

const reminderWait = 3 * time.Second

// A startReminder explains, once, a window that stays empty because nothing was started. It is no error: the game may be in a menu.
type startReminder struct {
	firstUpdate time.Time
	done        bool
}

func (r *startReminder) check(clock *netclock.Clock, now time.Time) {
	switch {
	case r.done:
	case clock.Link() != nil:
		r.done = true
	case r.firstUpdate.IsZero():
		r.firstUpdate = now
	case now.Sub(r.firstUpdate) > reminderWait:
		r.done = true
		clock.Config().Logger.Warn("ebitenhook: no tick runs until you call Start with a link: the netplay.Game's, or without netplay the clock's")
	}
}
