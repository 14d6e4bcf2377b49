package mixtest_test

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

// An input says who read it, and when.
type input struct {
	Player   int32
	Match    netclock.MatchID
	Serial   int32 // rises with every input that the player reads
	Restarts int32 // of the player's loop, so far
	Peeked   bool  // read without consume
	Tap      int32 // the Serial, in an input with a tap
}

func (in input) Repeat() input {
	in.Tap = 0
	return in
}

func (in input) AppendBinary(b []byte) ([]byte, error) { return binary.Append(b, binary.BigEndian, in) }

func (in *input) UnmarshalBinary(data []byte) error {
	_, err := binary.Decode(data, binary.BigEndian, in)
	return err
}

// A snapshot is the host's state at the end of a tick.
type snapshot struct {
	Match netclock.MatchID
	Tick  netclock.Tick
}

// A game is what every peer plays. It uses predict as the manual says.
type game struct {
	loop      *predict.Loop
	inputs    *predict.Inputs[input]
	history   *predict.History[snapshot]
	snapshots *predict.Snapshots[snapshot]
	lastRead  input
	tapEvery  int32                    // inputs
	players   map[netclock.PeerID]bool // on a host
}

func (p *peer) newGame(options *predict.Options) {
	var err error
	p.loop, err = predict.New(p.Clock, options)
	p.must(err)
	p.inputs, err = predict.NewInputs(p.loop, p.read)
	p.must(err)
	p.history = predict.NewHistory(p.loop, snapshot{})
	p.snapshots = predict.NewSnapshots[snapshot](p.loop)
	p.lastRead.Player = int32(p.number)
	p.tapEvery = 5
	p.players = map[netclock.PeerID]bool{netclock.HostID: true}

	p.OnClientSynced(func(id netclock.PeerID) { p.players[id] = true })
	p.OnPeerLeft(func(d netclock.Departure) {
		if p.IsHost() {
			delete(p.players, d.Peer)
		}
	})
	p.OnDisconnected(func(error) {
		if p.conn.ID() == netclock.NoPeer { // Reconnect does not cover a first attempt
			p.later("dial again", follow)
		}
	})
	p.OnMatchStarted(func(start netclock.MatchStart) { p.lastRead.Match = start.Match })
	p.OnTick(p.tick)
	p.OnMessage(p.receive)
	p.loop.OnRestart(func() { p.lastRead.Restarts++ })
	p.loop.OnStep(p.step)
}

func (p *peer) read(consume bool) input {
	p.lastRead.Peeked = !consume
	if consume {
		p.lastRead.Serial++
	}
	in := p.lastRead
	if consume && in.Serial%p.tapEvery == 0 {
		in.Tap = in.Serial
	}
	return in
}

// tick runs every player's input on the host, and sends a snapshot. A client sends a message now and then.
func (p *peer) tick(s netclock.Step) {
	if !p.IsHost() {
		if s.Tick%16 == 0 {
			_ = p.conn.SendReliable(netclock.HostID, []byte("hello")) // fails while the link is down
		}
		return
	}
	for _, id := range slices.Sorted(maps.Keys(p.players)) {
		for tick := s.Tick - netclock.Tick(s.Batch) + 1; tick <= s.Tick; tick++ {
			in := p.inputs.From(id, tick)
			for _, hook := range p.on.input {
				hook(id, in)
			}
		}
	}
	if s.CatchUp {
		return
	}
	state := snapshot{Match: p.lastRead.Match, Tick: s.Tick}
	p.snapshots.Add(s.Tick, state)
	data, err := binary.Append(nil, binary.BigEndian, state)
	p.must(err)
	_ = p.conn.Send(netclock.Everyone, data) // fails for a client that has just left
}

func (p *peer) receive(m netclock.Message) {
	if p.IsHost() {
		return
	}
	var state snapshot
	_, err := binary.Decode(m.Data, binary.BigEndian, &state)
	p.must(err)
	if state.Match == p.lastRead.Match {
		p.history.Restore(state.Tick, state)
		p.snapshots.Add(state.Tick, state)
	}
}

func (p *peer) step(s predict.Timing) {
	state := p.history.At(s.From)
	state.Match = p.inputs.Own(s.Tick).Value.Match
	state.Tick = s.Tick
	if !s.Partial {
		p.history.Set(s.Tick, state)
	}
}
