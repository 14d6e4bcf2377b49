package signal

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

const (
	// Version is that of these messages. It is apart from the link's, so that one rendezvous serves games of many releases.
	Version = 1
	// Path is where a site serves its rendezvous, unless the game is told another.
	Path = "/rendezvous"
	// LocalPort is where a host runs a rendezvous of its own, and that of one with no name or certificate.
	LocalPort = "4434"

	// MaxSize is the most bytes in a message.
	MaxSize = 8 << 10
	maxWord = 64
	// MaxGameName is the most bytes in a game's name.
	MaxGameName = 128
	// MaxPerCall is the most messages that a caller may send.
	MaxPerCall = 64
	// CallLife is for how long a rendezvous passes on the messages of a call.
	CallLife = 15 * time.Second
	// MaxSilence is for how long a host may say nothing.
	MaxSilence = 30 * time.Second
	// RoomGrace is for how long its room is kept after that.
	RoomGrace = 2 * time.Minute
)

// A Kind says which of a Message's fields count.
type Kind string

// A connection begins with Open or Join.
const (
	Open    Kind = "open"   // from a host; with a Token it claims its code again
	Opened  Kind = "opened" // to the host
	Ping    Kind = "ping"   // from the host, and sent back
	Close   Kind = "close"  // from the host: the code ends
	Join    Kind = "join"   // from a caller
	Call    Kind = "call"   // to both
	Refusal Kind = "refusal"

	// These change a room's host. An heir opens a line as the host does, with the room's Token and a Key of its own.
	Heirs   Kind = "heirs"   // from the host: its Council. It also answers a Probe
	Miss    Kind = "miss"    // from an heir, ten times a second while it hears nothing of the host
	Probe   Kind = "probe"   // to the host, which is missed
	Resign  Kind = "resign"  // from the host, in favour of To, or of whoever is elected
	Contest Kind = "contest" // from a host that has been replaced and still has players, to the one that has replaced it
	Crowned Kind = "crowned" // to the host and every heir: the new Reign, and To if the last host has chosen

	// These are for dedicated servers. A connection may also begin with Seek or Serve.
	Seek   Kind = "seek"   // from a player who wants a Room that is NewRoom or OpenRoom
	Direct Kind = "direct" // in answer to that, or to a Join: the server's name in To, and its join string in Text
	Serve  Kind = "serve"  // from a server: its Key, and the operator's Token. It is answered by Opened
	Status Kind = "status" // from a server, every StatusGap and at a change: its Load, and its join string in Text. It is answered by Ping
	List   Kind = "list"   // from a server: its Codes. With a Call it is one new code, and comes back without it if that is taken
	Unlist Kind = "unlist"

	// Elsewhere answers a first message with the URL of the instance that has the room, in Text.
	Elsewhere Kind = "elsewhere"

	// The rendezvous passes these between a caller and the host, as it does a host's Refusal.
	Offer     Kind = "offer"
	Answer    Kind = "answer"
	Candidate Kind = "candidate"
)

// A Message is one of any kind. Every release must be able to read Version, and the Refusal of that.
type Message struct {
	Kind    Kind `json:"kind"`
	Version int  `json:"version,omitzero"`

	Game      string `json:"game,omitzero"`
	Link      int    `json:"link,omitzero"` // the version of the players' own protocol
	IsBrowser bool   `json:"browser,omitzero"`
	RelayOnly bool   `json:"relayOnly,omitzero"`
	Token     Token  `json:"token,omitzero"`
	Code      Code   `json:"code,omitzero"`
	Pass      []byte `json:"pass,omitzero"`

	Call   uint64 `json:"call,omitzero"` // between the rendezvous and the host
	From   string `json:"from,omitzero"` // the caller's IP address, or a stand-in for it
	Ticket Ticket `json:"ticket,omitzero"`

	Key     Key     `json:"key,omitzero"`
	Reign   Reign   `json:"reign,omitzero"` // as the sender knows it
	To      Name    `json:"to,omitzero"`    // in a Join, whom to call in place of the host
	Council Council `json:"council,omitzero"`
	IsSure  bool    `json:"sure,omitzero"`  // the host has been silent for longer than any outage that a match sits out
	IsAble  bool    `json:"able,omitzero"`  // the sender could take over
	Heard   int     `json:"heard,omitzero"` // how many players the sender hears

	Room   string `json:"room,omitzero"`
	Avoid  []Name `json:"avoid,omitzero"` // servers that have failed this player
	Load   Load   `json:"load,omitzero"`
	Codes  []Code `json:"codes,omitzero"`
	IsSent bool   `json:"sent,omitzero"` // by another instance

	Text  string `json:"text,omitzero"`
	Seal  []byte `json:"seal,omitzero"`
	Cause Cause  `json:"cause,omitzero"`
}

// A Ticket lets one end of one call use the relay.
type Ticket struct {
	Relay    string `json:"relay"` // host:port, for STUN and for TURN over UDP and TCP
	User     string `json:"user"`
	Password string `json:"password"`
}

// FirstRelayPort is where the addresses begin that the relay gives an end, at its own IP. Their ports are odd for an end that reaches it over TCP.
const FirstRelayPort = 3480

// A Cause is why a request is refused.
type Cause string

// The causes that a rendezvous gives, and then those of a host.
const (
	NoRoom       Cause = "noRoom"
	OtherGame    Cause = "otherGame"
	OtherVersion Cause = "version"
	HostAway     Cause = "hostAway"
	HostChanges  Cause = "hostChanges" // it is away, and it or an heir will soon have the room
	Busy         Cause = "busy"
	Malformed    Cause = "malformed"
	NoServer     Cause = "noServer"
	WrongSecret  Cause = "wrongSecret"
	Unsettled    Cause = "unsettled" // it will know more in a moment

	Full      Cause = "full"
	LinkOnly  Cause = "linkOnly"
	WrongSeal Cause = "wrongSeal"
)

// Refuse returns a Refusal.
func Refuse(cause Cause, text string) Message {
	return Message{Kind: Refusal, Cause: cause, Text: text}
}

// ErrMalformed is bytes that are no message.
var ErrMalformed = errors.New("a malformed message")

// Encode returns JSON.
func (m Message) Encode() []byte {
	data, _ := json.Marshal(m) // every field can be
	return data
}

// Decode reads what a stranger has sent.
func Decode(data []byte) (m Message, err error) {
	if len(data) > MaxSize {
		return m, fmt.Errorf("%w: %d bytes, limit %d", ErrMalformed, len(data), MaxSize)
	}
	if json.Unmarshal(data, &m) != nil || len(m.Game) > MaxGameName || !m.Council.IsValid() || m.Reign.Term > maxTerm {
		return m, ErrMalformed
	}
	if max(len(m.Token), len(m.Code), len(m.Pass), len(m.Seal), len(m.Key), len(m.To), len(m.Reign.Host)) > maxWord {
		return m, ErrMalformed
	}
	return m, nil
}
