package rendezvous

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
)

// maxLines allows for a host, its heirs, and as many whose lines have yet to time out.
const maxLines = 2 * (1 + signal.MaxHeirs)

// A room is a code that is in use. All but its first four fields are under the directory's lock.
type room struct {
	code    signal.Code
	opening signal.Message // with its token
	ended   chan struct{}
	release func()

	reign    signal.Reign
	lines    map[signal.Name]*line // of the host and its heirs
	election election
	expiry   *time.Timer // runs while the host has no line
	calls    map[uint64]call
	lastCall uint64
}

// host returns nil while it is away.
func (r *room) host() *line { return r.lines[r.reign.Host] }

// connect takes the line of the host or of an heir.
func (r *room) connect(name signal.Name, l *line) *refusal {
	old := r.lines[name]
	if old == nil && len(r.lines) >= maxLines && name != r.reign.Host {
		return tooManyCalls
	}
	if old != nil { // its owner has noticed the loss before we have
		go old.close()
	}
	for _, c := range r.calls { // their calls went to the old line, and they need not wait to find that out
		if c.name == name {
			go c.caller.send(signal.Refuse(signal.HostChanges, ""))
		}
	}
	if r.lines[name] = l; name == r.reign.Host {
		r.expiry.Stop()
		r.election.hearHost()
	}
	return nil
}

func (r *room) disconnect(name signal.Name) {
	if delete(r.lines, name); name == r.reign.Host {
		r.expiry.Reset(signal.RoomGrace)
	}
}

// take is given every message of the host's and of its heirs'.
func (r *room) take(from signal.Name, m signal.Message) {
	isHost, host := from == r.reign.Host, r.host()
	if isHost && m.Kind != signal.Miss {
		r.election.hearHost()
	}
	switch {
	case m.Kind == signal.Heirs && isHost && len(m.Council.Heirs) > 0:
		r.election.council = m.Council
	case m.Kind == signal.Heirs && isHost:
		r.election.council = signal.Council{Heirs: []signal.Name{""}} // nobody, whatever a former heir says
	case m.Kind == signal.Resign && isHost:
		if len(m.Council.Heirs) > 0 {
			r.election.council = m.Council
		}
		r.crown(signal.Reign{Term: max(r.reign.Term, m.Reign.Term) + 1, Host: m.To}, m.To)
	case m.Kind == signal.Contest && host != nil:
		go host.send(signal.Message{Kind: signal.Contest, Reign: signal.Reign{Term: m.Reign.Term, Host: from}, Heard: m.Heard})
	case m.Kind == signal.Miss:
		if r.election.take(from, m, time.Now()) && host != nil {
			go host.send(signal.Message{Kind: signal.Probe})
		}
		if winner := r.election.winner(host != nil, time.Now()); winner != "" {
			r.crown(signal.Reign{Term: max(r.reign.Term, m.Reign.Term) + 1, Host: winner}, "")
		}
	}
}

func (r *room) crown(next signal.Reign, chosen signal.Name) {
	crowned := signal.Message{Kind: signal.Crowned, Reign: next, To: chosen, IsSure: 2*len(r.election.votes) > r.election.council.Voters}
	crowned.Council = r.election.council.Without(next.Host)
	for _, c := range r.calls { // the last host may never answer, and only its heirs have lines
		if c.name != next.Host {
			go c.caller.send(signal.Message{Kind: signal.Refusal, Cause: signal.HostChanges, Reign: next})
		}
	}
	r.reign, r.election = next, election{council: crowned.Council}
	if r.expiry.Stop(); r.host() == nil {
		r.expiry.Reset(signal.RoomGrace)
	}
	for _, l := range r.lines {
		go l.send(crowned)
	}
}
