package netplay

import (
	"encoding/binary"
	"fmt"
	"io"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/snapshot"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/tape"
)

// Turns are written every flushGap, which is the most that a crash loses.
const flushGap = 250 * time.Millisecond

// A Recording is a replay that is being written. Any goroutine may use it.
type Recording struct{ tape *tape.Writer }

// Err returns why the recording has ended early, such as a full or slow disk, or nil. The log is told too.
// The match goes on, and the file plays up to there.
func (r *Recording) Err() error {
	_, err := r.tape.Ended()
	return err
}

// Close ends the recording, waits up to ten seconds until all is written, and returns Err. It leaves the file open.
func (r *Recording) Close() error { return r.tape.Close() }

// Record writes a replay of this match and the next ones, until Clock.Stop or the recording's Close. [OpenReplay] plays it.
// It holds all that the host knows, also what Rules.Hide keeps from the players.
//
// It fails with netclock's ErrNotStarted, with ErrStarted while another is being written, and with
// ErrNotHost on a client in the mode Snapshots, which lacks the others' inputs.
func (g *Game[W, I]) Record(file io.Writer) (*Recording, error) {
	peer, runsAll := g.client.follower.(*inputPeer[W, I])
	isHost := g.server != nil || g.host != nil
	switch {
	case !g.started:
		return nil, netclock.ErrNotStarted
	case g.recorder.isOn():
		return nil, fmt.Errorf("%w: the game is being recorded", netclock.ErrStarted)
	case !isHost && !runsAll:
		return nil, fmt.Errorf("%w: with snapshots, a client cannot record", netclock.ErrNotHost)
	}
	log := g.clock.Config().Logger
	w := tape.NewWriter(file, func(err error) { log.Error("netplay: the recording has ended", "error", err) })
	r := newRecorder(&g.rules, &g.options, w)
	if !isHost {
		peer.recorder = r
	} else if err := g.onHost(func(a *authority[W, I]) { a.simulation.recorder = r }); err != nil {
		w.End(nil)
		return nil, err
	}
	g.recorder = r
	return &Recording{w}, nil
}

// A recorder is told of each confirmed turn, by the goroutine that runs them. A nil one does nothing.
type recorder[W, I any] struct {
	tape    *tape.Writer
	options *Options
	last    *keyframe // nil if the next turn needs one
	turns   netclock.Tick
	written map[netclock.Tick]bool // the past states, since then
}

func newRecorder[W, I any](rules *Rules[W, I], options *Options, w *tape.Writer) *recorder[W, I] {
	w.Add(tape.Header, append(rules.identity().append(nil), byte(rules.Mode)))
	return &recorder[W, I]{tape: w, options: options}
}

func (r *recorder[W, I]) isOn() bool {
	if r == nil {
		return false
	}
	ended, _ := r.tape.Ended()
	return !ended
}

// begin is given the state before a turn.
func (r *recorder[W, I]) begin(c constants, s *state[W, I], me PlayerID, past []pastState[W]) {
	if !r.isOn() || (r.last != nil && r.turns < c.rate.Ticks(keyframeGap)) {
		return
	}
	encoded, err := s.encode(0, r.options.MaxStateSize)
	if err != nil {
		r.tape.End(err)
		return
	}
	r.last = &keyframe{constants: c, tick: s.tick, me: me, state: encoded.Data}
	for _, p := range past {
		r.last.past = append(r.last.past, p.tick)
	}
	r.turns, r.written = 0, map[netclock.Tick]bool{}
	r.tape.Add(tape.Keyframe, r.last.encode())
}

// add is given a turn that has run. Before it go the states from before the keyframe that Seen has asked for.
func (r *recorder[W, I]) add(turn []byte, past []pastState[W]) {
	if !r.isOn() {
		return
	}
	for _, p := range past {
		if p.tick < r.last.tick && p.world != nil && !r.written[p.tick] {
			r.written[p.tick] = true
			r.tape.Add(tape.Past, new(snapshot.Differ).AppendDelta(binary.AppendUvarint(nil, uint64(p.tick)), r.last.state, p.encoded.Data))
		}
	}
	r.turns++
	r.tape.AddTurn(turn, r.turns%max(r.last.rate.Ticks(flushGap), 1) == 0)
}

// interrupt says that the next turn does not go on from the last.
func (r *recorder[W, I]) interrupt() {
	if r != nil {
		r.last = nil
	}
}

// finish writes the state after a match's last turn, for playback to compare with.
func (r *recorder[W, I]) finish(c constants, s *state[W, I], me PlayerID) {
	if r != nil && r.last != nil {
		r.interrupt()
		r.begin(c, s, me, nil)
		r.interrupt()
	}
}
