package netplay

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/plain"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/relay"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// Checkpoints are kept for checkpointLife, and at least leastCheckpoints of them.
	checkpointLife, leastCheckpoints = 3 * time.Second, 3
	// A client may be healed healBurst times in a row, and then once in healGap.
	healBurst, healGap = 3, 5 * time.Second
	// A larger state goes as a transfer, which holds up no other message.
	mostReliableState = 16 << 10
)

// checkGap returns the time between two checksums. It grows with the state, since each costs an encoding.
func checkGap(stateSize int) time.Duration {
	return min(250*time.Millisecond*time.Duration(1+stateSize>>16), 5*time.Second)
}

func newHealLimit() *rate.Limiter { return rate.NewLimiter(rate.Every(healGap), healBurst) }

// A checkpoint is a tick at which the peers compare their worlds.
type checkpoint struct {
	relay.Checksum
	data []byte // a host's state, or a client's world
}

func newCheckpoint[W, I any](s *state[W, I]) (checkpoint, error) {
	data, err := plain.AppendCanonical(nil, &s.world)
	return checkpoint{relay.Checksum{Tick: s.tick, Sum: crc32.ChecksumIEEE(data)}, data}, err
}

type checkpoints []checkpoint

func (all *checkpoints) add(c checkpoint, rate netclock.Rate) {
	*all = append(*all, c)
	for len(*all) > leastCheckpoints && c.Tick-(*all)[0].Tick > rate.Ticks(checkpointLife) {
		*all = slices.Delete(*all, 0, 1)
	}
}

func (all checkpoints) at(tick netclock.Tick) (c checkpoint, found bool) {
	i := slices.IndexFunc(all, func(c checkpoint) bool { return c.Tick == tick })
	if i < 0 {
		return c, false
	}
	return all[i], true
}

func (r *relayer[W, I]) addCheckpoint() error {
	exact, err := r.simulation.snapshot()
	if err != nil {
		return err
	}
	c, err := newCheckpoint(&r.simulation.state)
	c.data = exact.Data
	r.checkpoints.add(c, r.clock.Rate())
	return err
}

// sendStates sends one to each client that has none to go on from, or whose world differs.
func (r *relayer[W, I]) sendStates() error {
	for _, m := range r.members {
		c, number, err := r.stateFor(m)
		if err != nil {
			return err
		}
		if c.data != nil {
			r.sendState(m, number, c)
		}
	}
	return nil
}

// stateFor returns no data if the client needs none.
func (r *relayer[W, I]) stateFor(m *member) (c checkpoint, number uint64, err error) {
	s, unlock := r.lock()
	defer unlock()
	l, now := s.listeners[m.player], r.now()
	switch {
	case l == nil:
		return c, 0, nil
	case l.err != nil:
		delete(s.listeners, m.player)
		r.link.Disconnect(m.peer, l.err)
		return c, 0, nil
	case l.needsState, !s.log.Continues(l.acked) && l.hasState && now.Sub(l.heardAt) < mostSilence:
		newest, err := r.simulation.snapshot()
		if err != nil {
			return c, 0, err
		}
		c.Tick, c.data = r.simulation.tick, newest.Data
		l.needsState, l.hasState, l.firstState = false, false, l.state+1
		l.acked, l.sentReliably, l.toldKnown, l.toldTurn, l.heardAt = c.Tick, 0, 0, 0, now
	default:
		ours, found := r.checkpoints.at(l.report.Checksum.Tick)
		differs := found && ours.Checksum != l.report.Checksum && l.report.State == l.state
		if !differs || !m.heals.AllowN(now, 1) {
			return c, 0, nil
		}
		c = ours
	}
	l.state++
	return c, l.state, nil
}

func (r *relayer[W, I]) sendState(m *member, number uint64, c checkpoint) {
	message := binary.AppendUvarint(wire.Begin(nil, wire.State), number)
	message = wire.Moment{Match: r.simulation.runner.match, Tick: c.Tick}.Append(message)
	message = append(message, c.data...)
	if m.transfer != nil { // so that a client which reads nothing holds one state at most
		m.transfer.Cancel()
	}
	if len(message) <= mostReliableState {
		r.send(m, message)
		return
	}
	var err error
	if m.transfer, err = r.link.Transfer(m.peer, message); err != nil {
		r.link.Disconnect(m.peer, err)
	}
}
