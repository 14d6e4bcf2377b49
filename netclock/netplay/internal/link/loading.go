package link

import (
	"encoding/binary"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// loadingNotice goes before each transfer, so that a client can tell it from the game's own. A size of 0 calls it off.
func loadingNotice(to netclock.PeerID, m mark, size int) wire.Letter {
	return wire.Letter{To: to, Data: binary.AppendUvarint(append(m[:], byte(wire.Loading)), uint64(size))}
}

// loading is the large state that is on its way to a client.
type loading struct {
	size, arrived int
}

// take is given each of netplay's messages, with its mark.
func (l *loading) take(message []byte) {
	if r := (wire.Reader{Rest: message[wire.MarkSize:]}); wire.Kind(r.Byte()) == wire.Loading {
		*l = loading{size: r.Count(netclock.MaxTransferSize)}
	} else if len(message) == l.size {
		*l = loading{}
	}
}

// Loading returns how much of a large state has come to a client, below 1. It is for the goroutine that polls.
func (l *Lane) Loading() (progress float64, isLoading bool) {
	if l.loading.size == 0 {
		return 0, false
	}
	if link, ok := l.Conn.(netclock.Transferrer); ok {
		if transfer, ok := link.Incoming(netclock.HostID); ok {
			if arrived, total := transfer.Progress(); total == l.loading.size {
				l.loading.arrived = min(arrived, total-1)
			}
		}
	}
	return float64(l.loading.arrived) / float64(l.loading.size), true
}
