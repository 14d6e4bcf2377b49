//go:build !js

package matchserver

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
)

// A door finds or makes the match that each player asks for. It is a peers.Router.
type door struct {
	hall    *hall
	prepare func(draft) (plan, error)
	// choosing lets one player at a time find or make a match that others may want too.
	choosing sync.Mutex
	common   atomic.Pointer[signal.Code] // of those who have come by the join string
}

func (d *door) codeOf(name string) signal.Code {
	if common := d.common.Load(); name == "" && common != nil {
		return *common
	}
	return signal.Code(name)
}

func (d *door) Find(name string) *peers.Host {
	if r := d.hall.find(d.codeOf(name)); r != nil {
		return r.Host
	}
	return nil
}

func (d *door) NoteRefusal(err error) { d.hall.meters.countRefusal(err) }

func (d *door) Enter(name string, request netclock.JoinRequest) (peers.Entry, error) {
	for refusers := map[*room]bool{}; ; {
		r, isNew, err := d.choose(name, &request, refusers)
		if errors.Is(err, errDraining) || errors.Is(err, errNoPlace) {
			return peers.Entry{}, peers.ErrBusy // so that the player tries another server
		} else if err != nil {
			return peers.Entry{}, err
		}
		if err = admit(r, request); err == nil {
			entry := peers.Entry{Host: r.Host, Undo: func() { r.countEntries(-1) }}
			if name != "" { // or else a restart would leave its players with a code that is gone
				entry.Room = string(r.code)
			}
			return entry, nil
		}
		if refusers[r] = true; isNew {
			d.hall.endByCode(string(r.code), "")
		}
		if name != signal.OpenRoom || isNew {
			return peers.Entry{}, err
		}
	}
}

// admit takes the entry back unless the player is let in, also at a panic.
func admit(r *room, request netclock.JoinRequest) (err error) {
	isIn := false
	defer func() {
		if !isIn {
			r.countEntries(-1)
		}
	}()
	if r.admit != nil {
		err = r.admit(request)
	}
	isIn = err == nil
	return err
}

// choose counts the entry.
func (d *door) choose(name string, request *netclock.JoinRequest, refusers map[*room]bool) (r *room, isNew bool, err error) {
	if name == "" || name == signal.OpenRoom {
		d.choosing.Lock()
		defer d.choosing.Unlock()
	}
	switch name {
	case signal.NewRoom:
	case signal.OpenRoom:
		if !d.hall.isDraining() {
			r = d.hall.enter(func(rooms map[signal.Code]*room) *room { return fullestOpen(rooms, refusers) })
		}
	default:
		if r = d.hall.enter(func(rooms map[signal.Code]*room) *room { return rooms[d.codeOf(name)] }); r == nil && name != "" {
			return nil, false, peers.ErrNoRoom
		}
	}
	if r != nil {
		return r, false, nil
	}
	if r, err = d.hall.make(draft{askedBy: request, isOpen: name == signal.OpenRoom}, d.prepare); err == nil && name == "" {
		d.common.Store(&r.code)
	}
	return r, true, err
}

func fullestOpen(rooms map[signal.Code]*room, refusers map[*room]bool) (best *room) {
	least := 0
	for _, r := range rooms {
		if !r.isOpen || refusers[r] || r.stillSweeps >= suspectSweeps {
			continue
		}
		if free := r.vacancies(); free > 0 && (best == nil || free < least || (free == least && r.number < best.number)) {
			best, least = r, free
		}
	}
	return best
}
