package netclock

import "net"

// MaxJoinDataSize is the most bytes that a client can present when it joins.
const MaxJoinDataSize = 1024

// A JoinRequest is what a host decides by, before a peer is announced or heard.
type JoinRequest struct {
	Data []byte // the client's join data, such as a password or a version
	Addr net.Addr
	// Resumes is the ID that a reconnecting client has proved to be its own, or NoPeer.
	Resumes PeerID
}

// Limits protect a host from its clients. A zero field means its default.
type Limits struct {
	// MaxPeers is the most clients at once. 1 to 1,000,000, default 4096.
	MaxPeers int
	// MaxJoining is the most connections that are not yet admitted. From a quarter
	// of it on, a client must first prove its address. 4 to 100,000, default 512.
	MaxJoining int
	// MessageRate is how many messages a second one client may send of each kind, with bursts
	// of twice as many. Reliable ones beyond it wait; unreliable ones beyond it end the
	// connection with ErrLimit. 200 to 1,000,000, default 4000.
	MessageRate int
	// MaxTransferSize is the most bytes in a client's transfer; the host holds up to two for each client.
	// Up to the constant of that name, default 4 MiB.
	MaxTransferSize int
	// MaxPerAddress is the most clients from one IPv4 address or IPv6 /64. Loopback and Proxies have no such limit. 1 to 1,000,000, default 256.
	MaxPerAddress int
	// Proxies lists the operator's own proxies and relays, as in "10.0.0.0/8, 2001:db8::1". Over WebSocket,
	// a client's address is then taken from their X-Forwarded-For.
	Proxies string
}

// Counters is a snapshot of a host's link.
type Counters struct {
	Joining int // connections that are not yet admitted
	// Since the host began: clients admitted, attempts turned away, clients dropped for passing a limit,
	// and requests to prove an address. A handshake opens with several packets, and each can count.
	Admitted, Refused, OverLimit, Retried uint64
	// BytesIn and BytesOut are those of all messages since then, without the transport's own.
	BytesIn, BytesOut uint64
	Peers             []PeerCounters // by ID
}

// PeerCounters describes one connection.
type PeerCounters struct {
	ID   PeerID
	Addr string // as it was on joining

	DatagramsIn, DatagramsOut uint64
	ReliableIn, ReliableOut   uint64
	// Dropped counts unreliable messages lost to a full or slow queue, either way. Malformed counts datagrams.
	Dropped, Malformed uint64
	// QueuedIn and QueuedOut are the bytes of reliable messages that are waiting.
	QueuedIn, QueuedOut int
}
