package roomlink

import (
	"context"
	"crypto/subtle"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/succession"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/traverse"
)

// An office is a host's end of a room, or the one that an heir holds ready. Any goroutine may use it.
type office struct {
	*peers.Host
	*door
	room    *room
	calls   *calls
	cancel  context.CancelFunc
	keeping sync.WaitGroup
	// earlyReports are from players who have followed an heir before it knew. Its member's lock is over them.
	earlyReports map[netclock.PeerID]report
}

// open begins to take calls, on a line or else on one that it makes.
func (o *office) open(line *traverse.Line) {
	ctx, cancel := context.WithCancel(context.Background())
	o.cancel = cancel
	o.keeping.Go(func() { o.room.keep(ctx, line, o.calls) })
}

// close ends the code too, if the rendezvous has this office as the host's and the reason is a final one.
func (o *office) close(reason peers.Reason) error {
	err := o.ShutDown(reason) // first, since the relay ends with the code
	o.room.endsCode.Store(!peers.IsTemporary(reason))
	o.cancel()
	o.keeping.Wait()
	o.calls.running.Wait()
	return err
}

var (
	errNotHostYet = peers.NewReason(peers.CodeTimeout, "this player is not the host")
	errNoAdmit    = errors.New("the room has a new host, whose game cannot check newcomers")
)

// A door is the Admit of an office.
type door struct {
	isRuling  atomic.Bool
	isGuarded bool // the first host had an Admit
	options   Options
	seen      sync.Map // of the IDs that have come by a ticket
}

// admit lets in whom the last host had let in. An heir with no Admit of its own knows one thing that passes: what it was let in by itself.
func (d *door) admit(request netclock.JoinRequest) error {
	isMember := request.Resumes != netclock.NoPeer
	if isMember {
		if _, isBack := d.seen.LoadOrStore(request.Resumes, true); !isBack || !d.isRuling.Load() || request.Resumes == succession.Founder {
			return nil
		}
	}
	switch own := d.options.JoinData; {
	case !d.isRuling.Load():
		return errNotHostYet
	case d.options.Admit != nil:
		return d.options.Admit(request)
	case isMember || !d.isGuarded:
		return nil
	case len(own) == 0:
		return errNoAdmit
	case subtle.ConstantTimeCompare(own, request.Data) != 1:
		return netclock.ErrPassword
	}
	return nil
}

// newOffice returns an office that has yet to open. An heir's is asked about every player, and the first host's Admit alone decides for it.
func newOffice(p place, c *charter, isHeir bool, to listener) (*office, error) {
	options := p.options
	options.LinksOnly, options.RelayOnly = options.LinksOnly || c.LinksOnly, options.RelayOnly || c.RelayOnly
	o, admit := &office{door: &door{isGuarded: c.IsGuarded, options: options}, earlyReports: map[netclock.PeerID]report{}}, options.Admit
	if o.isRuling.Store(!isHeir); isHeir {
		admit = o.admit
	}
	var err error
	if o.Host, err = peers.NewHost(c.Limits, admit); err != nil {
		return nil, err
	}
	o.Enrol(p.ticketKey, func(from netclock.PeerID, data []byte) { to.takePlayersNote(o, from, decodeNote(data)) })
	o.room = &room{venue: p.venue, opening: options.first(signal.Open, p.game), prepare: p.own.ensure}
	o.room.heardAt.Store(new(time.Now()))
	o.room.opening.Token, o.room.opening.Pass, o.room.opening.Key = c.Token, c.Secret.Pass(), p.key
	o.room.reign, o.room.hear = to.knownReign, func(m signal.Message) { to.takeSignal(o, m) }
	o.calls = newCalls(o.Host, p.paths, signal.Invitation{Code: c.Token.Code(), Secret: c.Secret}, options)
	return o, nil
}
