package replay

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/delta"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/seats"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// Turns are written every flushGap, which is the most that a crash loses.
	flushGap = 250 * time.Millisecond
	// maxTurnsSize is the most bytes in a chunk of turns. One is written once it has half of that.
	maxTurnsSize = 1 << 20
)

// A Tape takes a file's bytes. It may end at any time, and must then write what it has been given to hold.
type Tape interface {
	// Write takes the place of what is held.
	Write(data []byte)
	// Hold is given the turns that are not yet a chunk, and how to make them one. Later turns are appended to the same slice.
	Hold(turns []byte, encode func([]byte) []byte)
	End(err error)
	Ended() (bool, error)
}

// A Header is what a replay says of its game.
type Header struct {
	seats.Identity
	Mode uint8
}

// A Recorder is a match.Recorder that makes a replay.
type Recorder[W, I any] struct {
	tape  Tape
	me    func() wire.Seat
	rules *match.Rules[W, I]

	last         *keyframe // nil if the next turn needs one
	turns        netclock.Tick
	unwritten    []byte
	written      map[netclock.Tick]bool // the past states, since the last keyframe
	size, chunks int64
	terms        int // that have been looked at
}

// NewRecorder begins a file. me returns who records it.
func NewRecorder[W, I any](tape Tape, h Header, rules *match.Rules[W, I], me func() wire.Seat) *Recorder[W, I] {
	r := &Recorder[W, I]{tape: tape, me: me, rules: rules, size: firstChunk}
	tape.Write(append([]byte(magic), version))
	r.write(headerChunk, append(h.Append(nil), h.Mode))
	return r
}

func (r *Recorder[W, I]) write(kind chunkKind, data []byte) {
	encoded := encodeChunk(kind, data)
	r.size, r.chunks = r.size+int64(len(encoded)), r.chunks+1
	if r.size > maxSize-maxTurnsSize || r.chunks >= maxChunks-1 { // the turns that the tape holds must fit too
		r.tape.End(errTooLong)
	}
	r.tape.Write(encoded)
}

func (r *Recorder[W, I]) flush() {
	if len(r.unwritten) > 0 {
		r.write(turnsChunk, r.unwritten)
		r.unwritten = nil
	}
}

// IsOn implements match.Recorder.
func (r *Recorder[W, I]) IsOn() bool {
	ended, _ := r.tape.Ended()
	return !ended
}

// Begin implements match.Recorder.
func (r *Recorder[W, I]) Begin(c match.Constants, s *match.State[W, I], past []match.Past[W]) {
	if (r.last != nil && r.turns < c.Rate.Ticks(keyframeGap)) || !r.IsOn() {
		return
	}
	encoded, err := s.Encode(r.rules, 0)
	if err != nil {
		r.tape.End(err)
		return
	}
	r.last = &keyframe{Checkpoint: match.Checkpoint{Constants: c, Tick: s.Tick, State: encoded}, me: r.me()}
	for _, p := range past {
		r.last.past = append(r.last.past, p.Tick)
	}
	r.turns, r.written = 0, map[netclock.Tick]bool{}
	r.flush()
	r.write(keyframeChunk, r.last.encode())
}

// Add implements match.Recorder. Before the turn go the states from before the keyframe that Seen has asked for.
func (r *Recorder[W, I]) Add(turn []byte, past []match.Past[W]) {
	if !r.IsOn() {
		return
	}
	for _, p := range past {
		if p.Tick < r.last.Tick && p.World != nil && !r.written[p.Tick] {
			r.written[p.Tick] = true
			past, err := (&match.State[W, I]{World: p.World}).Encode(r.rules, len(r.last.State))
			if err != nil {
				r.tape.End(err)
			}
			r.flush()
			r.write(pastChunk, new(delta.Differ).Append(binary.AppendUvarint(nil, uint64(p.Tick)), r.last.State, past))
		}
	}
	r.writeTerms()
	r.turns++
	r.unwritten = wire.AppendBytes(r.unwritten, turn)
	if r.turns%max(r.last.Rate.Ticks(flushGap), 1) == 0 || len(r.unwritten) > maxTurnsSize/2 {
		r.flush()
	} else {
		r.tape.Hold(r.unwritten, encodeTurns)
	}
}

// writeTerms adds the types of commands that are new. Playback makes the effects afresh, so those may change.
func (r *Recorder[W, I]) writeTerms() {
	for terms := r.rules.Terms(); r.terms < len(terms); r.terms++ {
		if terms[r.terms].IsCommand {
			r.flush()
			r.write(termsChunk, match.AppendTerms(nil, terms[r.terms:r.terms+1]))
		}
	}
}

// Still returns a whole file that has one checkpoint, and no turn.
func Still(h Header, c match.Checkpoint) []byte {
	k := keyframe{Checkpoint: c}
	return slices.Concat([]byte(magic), []byte{version}, encodeChunk(headerChunk, append(h.Append(nil), h.Mode)), encodeChunk(keyframeChunk, k.encode()))
}

func encodeTurns(turns []byte) []byte { return encodeChunk(turnsChunk, turns) }

// Interrupt implements match.Recorder.
func (r *Recorder[W, I]) Interrupt() { r.last = nil }

// Finish implements match.Recorder. It writes the state, for playback to compare with.
func (r *Recorder[W, I]) Finish(c match.Constants, s *match.State[W, I]) {
	if r.last != nil {
		r.Interrupt()
		r.Begin(c, s, nil)
		r.Interrupt()
	}
}
