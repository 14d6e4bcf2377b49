package roomlink

import (
	"encoding/json"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
)

// A note is what the ends of a room tell each other of its succession, beside the game's messages. It has one of its first three fields.
type note struct {
	Report *report      `json:"report,omitzero"`
	Deed   *deed        `json:"deed,omitzero"`
	Reign  signal.Reign `json:"reign,omitzero"` // from a host that steps down, or from an heir that has taken over
	// IsBequeathed says that the host's game has sent its heir all that it had.
	IsBequeathed bool `json:"bequeathed,omitzero"`
	HostStays    bool `json:"stays,omitzero"` // as a player
}

// A report is a player's word of itself to the host.
type report struct {
	Name      signal.Name     `json:"name"`
	TicketKey peers.TicketKey `json:"key"`
	Device    device          `json:"device"`
	HasAdmit  bool            `json:"admit,omitzero"`
	// IsAttentive says that its game runs frames, and HasWorld that this has the match.
	IsAttentive bool `json:"attentive,omitzero"`
	HasWorld    bool `json:"world,omitzero"`
	// TakesCalls says that the others can connect to it, and StandsBy to whom it has connected itself.
	TakesCalls bool        `json:"takesCalls,omitzero"`
	StandsBy   signal.Name `json:"standsBy,omitzero"`
}

func (r *report) isFit() bool { return r.IsAttentive && r.HasWorld }

// A device is a kind of machine, from the best host to the worst.
type device uint8

const (
	native device = iota
	browser
	phone // which suspends a game that is not on its screen
)

// A deed is the host's word to one player.
type deed struct {
	Council signal.Council `json:"council"`
	// Peers has the ID of each of its heirs.
	Peers map[signal.Name]netclock.PeerID `json:"peers"`
	// Standby is the heir to connect to now, so that a change of host needs no dial.
	Standby signal.Name `json:"standby,omitzero"`
	// Tickets keep the player's ID at each heir. None is of use at another.
	Tickets map[signal.Name][]byte `json:"tickets"`
	Charter *charter               `json:"charter,omitzero"` // for heirs alone
}

// A charter is all that it takes to host a room.
type charter struct {
	Token     signal.Token    `json:"token"`
	Secret    signal.Secret   `json:"secret"`
	Page      string          `json:"page"`
	LastID    netclock.PeerID `json:"lastID"`
	Limits    netclock.Limits `json:"limits"`
	LinksOnly bool            `json:"linksOnly,omitzero"`
	RelayOnly bool            `json:"relayOnly,omitzero"`
	IsGuarded bool            `json:"guarded,omitzero"` // by an Admit
}

func (n note) encode() []byte {
	data, _ := json.Marshal(n) // every field can be
	return data
}

// decodeNote returns an empty note for one that no honest end sends.
func decodeNote(data []byte) (n note) {
	const maxReport, maxNote = 512, 64 << 10
	if len(data) > maxNote || json.Unmarshal(data, &n) != nil || (n.Report != nil && (len(data) > maxReport || len(n.Report.Name) != signal.NameLength)) {
		return note{}
	}
	if n.Deed != nil && (!n.Deed.Council.IsValid() || max(len(n.Deed.Tickets), len(n.Deed.Peers)) > 1+signal.MaxHeirs) {
		return note{}
	}
	return n
}
