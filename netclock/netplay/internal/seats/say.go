package seats

import (
	"fmt"
	"time"

	"golang.org/x/time/rate"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// What is said goes on to every peer, so it is paced as relayed commands are. A host allows for what a link may have held up.
const saidBurst, hostsSaidBurst = 16 << 10, 256 << 10

var errTooMuchSaid = fmt.Errorf("%w: more than %d commands and messages a second, or %d KiB", netclock.ErrQueueFull, commandRate, relayedRate>>10)

// Say returns the message of something that a client says to all, within the limits of its commands.
func (o *Outgoing) Say(record wire.Record, now time.Time) (message []byte, err error) {
	if !o.limit.AllowN(now, 1) || !o.said.AllowN(now, commandOverhead+len(record.Data)) {
		return nil, errTooMuchSaid
	}
	return record.Append(wire.Begin(wire.Say)), nil
}

// TakeSaid passes what a seat says on to all. What is over the limits is dropped.
func (t *Table) TakeSaid(s *Seat, r *wire.Reader, now time.Time, out *wire.Outbox) error {
	record := r.Record(wire.MaxCommandSize)
	if record.Owner = s.ID; r.Err() != nil {
		return r.Err()
	}
	if s.said == nil {
		s.said = rate.NewLimiter(relayedRate, hostsSaidBurst)
	}
	if !s.commands.limit.AllowN(now, 1) {
		return errTooManyCommands(netclock.ErrLimit)
	}
	if s.said.AllowN(now, commandOverhead+len(record.Data)) {
		t.Say(record, out)
	}
	return nil
}

// Say sends something to every connection, and keeps it for a dedicated server's own handlers.
func (t *Table) Say(record wire.Record, out *wire.Outbox) {
	message := record.Append(wire.Begin(wire.Say))
	for _, s := range t.seats {
		if s.IsConnected() {
			out.Add(s.Peer, wire.Reliable, message)
		}
	}
	t.Said = append(t.Said, record)
}
