package estate

import (
	"bytes"
	"encoding/binary"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/delta"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// Where the players have only parts of the world, the first backedHeirs get all of it.
	backedHeirs = 2
	// A seat that has not heard the effects of behindAfter has them kept for it.
	behindAfter = 15 * time.Second
	// A backup goes in pieces, which a link's queue has room for.
	backupPiece = 256 << 10
)

// A Testator is a host's side.
type Testator[W, I any] struct {
	match    *match.Host[W, I]
	settings Settings

	will    []byte
	awaited []netclock.PeerID
	told    map[netclock.PeerID]*told
	differ  delta.Differ
}

// told is what an heir has, on one connection.
type told struct {
	will, backup []byte
	unsent       []byte // of the difference that makes backup
	isWaiting    bool   // for its acknowledgement
	isUnbacked   bool
}

// NewTestator returns one that has told nobody.
func NewTestator[W, I any](m *match.Host[W, I], settings Settings) *Testator[W, I] {
	return &Testator[W, I]{match: m, settings: settings, told: map[netclock.PeerID]*told{}}
}

// Forget follows each hello, and each loss of a connection.
func (t *Testator[W, I]) Forget(peer netclock.PeerID) { delete(t.told, peer) }

// Acknowledge takes an heir's word that it has a piece of a backup.
func (t *Testator[W, I]) Acknowledge(peer netclock.PeerID) {
	if heir := t.told[peer]; heir != nil {
		heir.isWaiting = false
		t.sendPiece(peer, heir)
	}
}

func (t *Testator[W, I]) makeWill(isLast bool) Will {
	w := Will{Settings: t.settings, Seats: t.match.Seats.Will(isLast), Awaited: t.awaited, Needless: wire.Forever}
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
	if t.awaited = attentive; len(heirs) == 0 {
		return nil
	}
	if will := encode(nil, new(t.makeWill(false))); !bytes.Equal(will, t.will) && len(will) < netclock.MaxReliableSize-64 {
		t.will = will
	}
	var backup []byte
	for i, peer := range heirs {
		if t.match.Seats.HeldBy(peer) == nil {
			continue
		}
		if t.told[peer] == nil {
			t.told[peer] = &told{}
			t.sendBacklog(peer)
		}
		heir := t.told[peer]
		if !bytes.Equal(heir.will, t.will) {
			heir.will = t.will
			t.match.Out.Add(peer, wire.Reliable, binary.AppendVarint(wire.Begin(wire.Will), now.UnixNano()), t.will)
		}
		if i >= backedHeirs && !heir.isUnbacked && t.needsBackups() { // an old backup would undo all since
			*heir = told{will: heir.will, isUnbacked: true}
			t.match.Out.Add(peer, wire.Reliable, wire.Begin(wire.Backup))
		}
		if i >= backedHeirs || heir.isWaiting || !t.needsBackups() {
			continue
		}
		if backup == nil {
			a, err := t.account(t.match.Sim.Account(t.match.Sim.Rules, t.match.Sim.Match))
			if err != nil {
				return err
			}
			backup = encode(nil, &a)
		}
		if !bytes.Equal(heir.backup, backup) {
			heir.isUnbacked = false
			heir.backup, heir.unsent = backup, wire.Compress(t.differ.Append(nil, heir.backup, backup))
			t.sendPiece(peer, heir)
		}
	}
	return nil
}

// sendBacklog gives an heir the effects that another player lacks, which may be from before the heir came.
func (t *Testator[W, I]) sendBacklog(peer netclock.PeerID) {
	const room = 512 << 10
	if saved := t.match.Effects.Save(t.match.Seats.HeardByAll(t.match.Sim.Moment()), false, room); len(saved) > 0 {
		t.match.Out.Add(peer, wire.Reliable, wire.Begin(wire.Backlog), wire.Compress(encode(nil, &saved)))
	}
}

func (t *Testator[W, I]) needsBackups() bool {
	rules := t.match.Sim.Rules
	return t.match.Sim.Match != 0 && rules.Trim != nil && (!rules.HasSecrets || t.settings.HeirsHoldSecrets)
}

func (t *Testator[W, I]) sendPiece(peer netclock.PeerID, heir *told) {
	if size := min(len(heir.unsent), backupPiece); size > 0 {
		t.match.Out.Add(peer, wire.Reliable, wire.AppendFlags(wire.Begin(wire.Backup), size == len(heir.unsent)), heir.unsent[:size])
		heir.unsent, heir.isWaiting = heir.unsent[size:], true
	}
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

// Bequeath sends an heir all. It reports whether that is a transfer.
func (t *Testator[W, I]) Bequeath(b Bequest, now time.Time) (isTransfer bool) {
	last := testament{will: t.makeWill(true), timeline: b.Timeline, hostStays: b.HostStays}
	last.account, _ = t.account(b.Account, nil)
	last.account.Effects = t.match.Effects.Save(wire.Moment{}, true, effectsRoom)
	t.match.Out.Add(b.Heir, wire.CancelTransfer)
	return sendLarge(&t.match.Out, b.Heir, binary.AppendVarint(wire.Begin(wire.Testament), now.UnixNano()), wire.Compress(encode(nil, &last)))
}
