package netplay

import (
	"cmp"
	"fmt"
	"io"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/replay"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/spool"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// A Recording is a replay that is being written. Any goroutine may use it.
type Recording struct {
	tape    *spool.Spool
	mode    Mode
	isHosts bool
}

// Err returns why the recording has ended early, such as a full or slow disk, or nil. The log is told too.
// The match goes on, and the file plays up to there. A host's recording ends with netclock.ErrNotHost when another player takes over.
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
	switch {
	case g.client == nil && g.server == nil:
		return nil, netclock.ErrNotStarted
	case g.recording.isOn():
		return nil, fmt.Errorf("%w: the game is being recorded", netclock.ErrStarted)
	}
	isHost := g.anyHost() != nil
	var follower *inputFollower[W, I]
	if !isHost {
		if follower, _ = g.client.follower.(*inputFollower[W, I]); follower == nil {
			return nil, fmt.Errorf("%w: with snapshots, a client cannot record", netclock.ErrNotHost)
		}
	}
	log := g.clock.Config().Logger
	tape := spool.New(func(data []byte) error {
		return guard(func() error {
			_, err := file.Write(data)
			return err
		})
	}, func(err error) { log.Error("netplay: the recording has ended", "error", err) })
	recorder := replay.NewRecorder(tape, g.rulesInUse().header(), g.rulesInUse().forParts(&g.options), g.recordingSeat())
	if !isHost {
		follower.Recorder = recorder
	} else if err := g.onHost(func(h *host[W, I]) { h.match.Sim.Recorder = recorder }); err != nil {
		tape.End(nil)
		return nil, err
	}
	g.recording = &Recording{tape, g.Mode(), isHost}
	return g.recording, nil
}

func (g *Game[W, I]) endRecordingOfOtherMode() {
	if g.recording != nil && g.recording.mode != g.Mode() && g.recording.isOn() {
		g.recording.tape.End(fmt.Errorf("%w: the host's mode is %v; call Record once the view is Ready", netclock.ErrVersion, g.Mode()))
	}
}

// recordingSeat returns a function for whichever goroutine records.
func (g *Game[W, I]) recordingSeat() func() wire.Seat {
	switch {
	case g.server != nil:
		return func() wire.Seat { return wire.Nobody }
	case g.ownHost != nil:
		h := g.ownHost.host
		return func() wire.Seat { return cmp.Or(h.match.Seats.Host, seatOf(h.own)) }
	}
	m := g.client.match
	return func() wire.Seat { return m.Me }
}

func (r *Recording) isOn() bool {
	if r == nil {
		return false
	}
	ended, _ := r.tape.Ended()
	return !ended
}
