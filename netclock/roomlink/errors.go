package roomlink

import (
	"errors"
	"fmt"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/traverse"
)

// Why Host or Join has failed, beside netclock's ErrFull, ErrVersion, ErrTimeout and ErrConfig. The texts are for players to read.
var (
	// ErrCode is a text that could be no room's code or link.
	ErrCode = signal.ErrCode
	// ErrNoRoom is a wrong code or link, or one whose room has closed.
	ErrNoRoom    = peers.ErrNoRoom
	ErrOtherGame = errors.New("this code is for another game, or another version of it")
	// ErrLinkOnly is a typed code, for a room with Options.LinksOnly.
	ErrLinkOnly = errors.New("this room takes only its link, not a typed code")
	// ErrUntrusted means that somebody stands between the two ends of a link.
	ErrUntrusted  = errors.New("the link's secret is not this host's")
	ErrRendezvous = traverse.ErrRendezvous
	// ErrBusy is one of the rendezvous's limits, or a host that has too many joins under way.
	ErrBusy = errors.New("try again later")
	// ErrNoServer is a rendezvous at which no dedicated server has this game.
	ErrNoServer = errors.New("no server has this game")
)

var (
	errHostAway    = peers.NewReason(peers.CodeTimeout, "the host has lost its connection")
	errHostChanges = peers.NewReason(peers.CodeTimeout, "the room is between two hosts")
	errNoAnswer    = peers.NewReason(peers.CodeTimeout, "no answer from the host")
	errNoPath      = peers.NewReason(peers.CodeTimeout, "no path to the host was found, and none through the relay")
)

// explain returns the error for any message but the one that was awaited.
func explain(m signal.Message) error {
	text := peers.NewReason(0, m.Text).Detail // as plain text
	if m.Kind == signal.Direct {
		return servedError{m}
	}
	switch m.Cause {
	case signal.NoRoom:
		return ErrNoRoom
	case signal.OtherGame:
		if text != "" {
			return fmt.Errorf("%w: %s", ErrOtherGame, text)
		}
		return ErrOtherGame
	case signal.OtherVersion:
		return peers.NewReason(peers.CodeVersion, text)
	case signal.HostAway:
		return errHostAway
	case signal.HostChanges:
		return errHostChanges
	case signal.NoServer:
		return fmt.Errorf("%w: %s", ErrNoServer, text)
	case signal.Busy, signal.Unsettled:
		return fmt.Errorf("%w: %s", ErrBusy, text)
	case signal.Full:
		return netclock.ErrFull
	case signal.LinkOnly:
		return ErrLinkOnly
	case signal.WrongSeal:
		return ErrUntrusted
	default:
		return peers.NewReason(peers.CodeProtocol, "the rendezvous or the host has not understood this game")
	}
}
