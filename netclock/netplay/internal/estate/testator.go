package estate

import (
	"bytes"
	"encoding/binary"
	"maps"
	"slices"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/delta"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/effect"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// Where the players have only parts of the world, the first backedHeirs get all of it.
	backedHeirs = 2
	// A seat that has not heard the effects of behindAfter has them kept for it.
	behindAfter = 15 * time.Second
	// A dispatch goes in pieces, which a link takes as reliable messages.
	pieceSize = 256 << 10
	// These are the room for effects in a backlog, and in each backup.
	backlogRoom, backupRoom = 512 << 10, 256 << 10
	// The link takes up to reportWait to learn that a game runs, which has said hello.
	reportWait = time.Second
)

// A purpose is what a dispatch holds. Each is told against the last on its connection.
type purpose byte

const (
	more      purpose = iota // a piece that is not the last
	backingUp                // an account
	unbacking                // nothing, since an old backup would undo all since
	drafting                 // a testament, only so that the last one is small
	bequeathing
)

// A Testator is a host's side.
type Testator[W, I any] struct {
	match    *match.Host[W, I]
	settings Settings

	will    []byte
	awaited []netclock.PeerID
	told    map[netclock.PeerID]*told
	helloAt map[netclock.PeerID]time.Time
	differ  delta.Differ
}

// told is what an heir has, on one connection.
type told struct {
	will, dispatch []byte
	unacknowledged int // dispatches
	isUnbacked     bool
}

// NewTestator returns one that has told nobody.
func NewTestator[W, I any](m *match.Host[W, I], settings Settings) *Testator[W, I] {
	return &Testator[W, I]{match: m, settings: settings, told: map[netclock.PeerID]*told{}, helloAt: map[netclock.PeerID]time.Time{}}
}

// Greet follows each hello.
func (t *Testator[W, I]) Greet(peer netclock.PeerID, now time.Time) {
	t.Forget(peer)
	t.helloAt[peer] = now
}

// Forget follows each loss of a connection.
func (t *Testator[W, I]) Forget(peer netclock.PeerID) {
	delete(t.told, peer)
	delete(t.helloAt, peer)
}

// Acknowledge takes an heir's word that it has a dispatch.
func (t *Testator[W, I]) Acknowledge(peer netclock.PeerID) {
	if heir := t.told[peer]; heir != nil {
		heir.unacknowledged--
	}
}

// Awaits reports whether a dispatch is on its way to a peer.
func (t *Testator[W, I]) Awaits(peer netclock.PeerID) bool {
	return t.told[peer] != nil && t.told[peer].unacknowledged > 0
}

func (t *Testator[W, I]) makeWill(isLast bool) Will {
	w := Will{Settings: t.settings, Seats: t.match.Seats.Will(isLast), Match: t.match.Sim.Match, Awaited: t.awaited, Needless: wire.Forever}
	if t.match.HasEnded {
		w.Ran = t.match.Sim.Ran
	}
	newest := t.match.Sim.Moment()
	if heard := t.match.Seats.HeardByAll(newest); heard.Match != newest.Match || newest.Tick-heard.Tick > t.match.Sim.Rate.Ticks(behindAfter) {
		w.Needless = heard
	}
	return w
}

// Tell sends the heirs, the best first, what has changed.
func (t *Testator[W, I]) Tell(heirs, attentive []netclock.PeerID, now time.Time) error {
	maps.DeleteFunc(t.helloAt, func(_ netclock.PeerID, at time.Time) bool { return now.Sub(at) > reportWait })
	t.awaited = slices.AppendSeq(append(t.awaited[:0], attentive...), maps.Keys(t.helloAt))
	slices.Sort(t.awaited)
	if t.awaited = slices.Compact(t.awaited); len(heirs) == 0 {
		return nil
	}
	if will := encode(nil, new(t.makeWill(false))); !bytes.Equal(will, t.will) && len(will) < netclock.MaxReliableSize-64 {
		t.will = will
	}
	var backup []byte
	for i, peer := range heirs {
		isSeated := t.match.Seats.HeldBy(peer) != nil
		if !isSeated && t.told[peer] == nil { // or else a saved game has given it another ID
			continue
		}
		heir := t.heir(peer)
		if !bytes.Equal(heir.will, t.will) {
			heir.will = t.will
			t.match.Out.Add(peer, wire.Reliable, binary.AppendVarint(wire.Begin(wire.Will), now.UnixNano()), t.will)
		}
		if !isSeated {
			continue
		}
		if i >= backedHeirs && !heir.isUnbacked && t.needsBackups() {
			t.send(peer, unbacking, nil)
		}
		if heir.isUnbacked = i >= backedHeirs; heir.isUnbacked || t.Awaits(peer) || !t.needsBackups() {
			continue
		}
		if backup == nil {
			a, err := t.account(t.match.Sim.Account(t.match.Sim.Rules, t.match.Sim.Match))
			if err != nil {
				return err
			}
			a.Effects = t.unheard(t.match.Sim.Rules.HasSecrets, backupRoom)
			backup = encode(nil, &a)
		}
		if !bytes.Equal(heir.dispatch, backup) {
			t.send(peer, backingUp, backup)
		}
	}
	return nil
}

func (t *Testator[W, I]) heir(peer netclock.PeerID) *told {
	if t.told[peer] == nil {
		t.told[peer] = &told{}
		t.sendBacklog(peer)
	}
	return t.told[peer]
}

// sendBacklog gives an heir the effects that another player lacks, which may be from before the heir came.
func (t *Testator[W, I]) sendBacklog(peer netclock.PeerID) {
	if saved := t.unheard(false, backlogRoom); len(saved) > 0 {
		t.match.Out.Add(peer, wire.Reliable, wire.Begin(wire.Backlog), wire.Compress(encode(nil, &saved)))
	}
}

// unheard returns the newest effects that some player lacks.
func (t *Testator[W, I]) unheard(withPrivate bool, room int) []effect.Tick {
	return t.match.Effects.Save(t.match.Seats.HeardByAll(t.match.Sim.Moment()), withPrivate, room)
}

func (t *Testator[W, I]) needsBackups() bool {
	rules := t.match.Sim.Rules
	return t.match.Sim.Match != 0 && rules.Trim != nil && (!rules.HasSecrets || t.settings.HeirsHoldSecrets)
}

// send returns the bytes that it takes.
func (t *Testator[W, I]) send(peer netclock.PeerID, why purpose, dispatch []byte) (size int) {
	heir := t.heir(peer)
	rest := wire.Compress(t.differ.Append(nil, heir.dispatch, dispatch))
	for size = len(rest); len(rest) > pieceSize; rest = rest[pieceSize:] {
		t.match.Out.Add(peer, wire.Reliable, append(wire.Begin(wire.Dispatch), byte(more)), rest[:pieceSize])
	}
	t.match.Out.Add(peer, wire.Reliable, append(wire.Begin(wire.Dispatch), byte(why)), rest)
	heir.dispatch = dispatch
	heir.unacknowledged++
	return size
}

func (t *Testator[W, I]) account(a match.Account, err error) (match.Account, error) {
	a.Lineage, a.Secret = t.match.Lineage, t.match.Sim.Secret
	return a, err
}

// A Bequest is a host's last word.
type Bequest struct {
	Heir      netclock.PeerID
	Account   match.Account // the mode's
	Timeline  []byte
	HostStays bool
}

// Draft sends an heir what Bequeath would now, while the match goes on. It returns the bytes that this takes.
func (t *Testator[W, I]) Draft(b Bequest, now time.Time) (size int) {
	return t.send(b.Heir, drafting, t.testament(b, now))
}

// Bequeath sends an heir all. It reports whether that is so much that a link which closes might not deliver it.
func (t *Testator[W, I]) Bequeath(b Bequest, now time.Time) (isLarge bool) {
	return t.send(b.Heir, bequeathing, t.testament(b, now)) > mostReliable
}

func (t *Testator[W, I]) testament(b Bequest, now time.Time) []byte {
	last := testament{will: t.makeWill(true), madeAt: now.UnixNano(), timeline: b.Timeline, hostStays: b.HostStays}
	last.account, _ = t.account(b.Account, nil)
	last.account.Effects = t.unheard(true, effectsRoom)
	return encode(nil, &last)
}
