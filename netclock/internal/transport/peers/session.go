// Package peers is what every transport shares: the hello, peer IDs, queues and
// limits. A transport supplies Sessions and gets a netclock.Conn.
package peers

import (
	"context"
	"errors"
	"io"
	"strings"
	"time"
	"unicode"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/succession"
)

// A Session is one connection of a transport: datagrams, and one reliable stream.
// Its reads and writes may block, until Close. After the other end's Close,
// their errors are that end's Reason.
type Session interface {
	io.ReadWriter
	SendDatagram(data []byte) error
	ReceiveDatagram(ctx context.Context) ([]byte, error)
	// Close ends the session at once, and only the first reason counts. It may then wait up to 200 ms for
	// the reason to leave, so call it with no lock held, and never from a method that must not block.
	Close(reason Reason)
}

// Windowed is for a Session that can tell how much would leave at once. It is then given little more,
// so that stale datagrams are dropped and not queued inside it.
type Windowed interface {
	// Room returns those bytes, or 0 or less. While it is above 0, SendDatagram does not block.
	Room() int
	// OnRoom sets the function to call, with no lock held, whenever Room may have grown.
	OnRoom(call func())
	// Capacity returns how many bytes a second the session would carry now, or 0 if it cannot tell.
	Capacity() int
}

// Watched is a Session that its owner can watch from outside.
type Watched interface {
	Session
	Windowed
	// Gone is closed once the session has no more use for its connection.
	Gone() <-chan struct{}
	// Silence returns for how long nothing has come. If it is called often, that stays under a second and a round trip on a link that works.
	Silence() time.Duration
}

// A Conn has all that every link of this module offers.
type Conn = succession.Conn

// A Code is the kind of a Reason, on the wire.
type Code uint8

// The codes. An unknown one counts as CodeClosed.
const (
	CodeClosed   Code = iota
	CodeFarewell      // answers a bye, and confirms that everything before it was read
	CodeTimeout
	CodeRemoved
	CodeRefused
	CodeTickRate
	CodeVersion
	CodeProtocol
	CodeLimit
	// These are cases of the others.
	CodeFull
	CodeLocked
	CodePassword
	CodeHostLeft
	CodeNoRoom
)

// Unreachable marks a failure to dial that may be temporary, such as a network that is down.
func Unreachable(err error) error { return unreachableError{err} }

type unreachableError struct{ error }

func (e unreachableError) Unwrap() error { return e.error }

// ErrBusy is a host that has too many joins under way.
var ErrBusy = NewReason(CodeRefused, "it takes no more connections just now")

// ErrNoRoom is roomlink.ErrNoRoom.
var ErrNoRoom = errors.New("no room has this code")

// IsTemporary reports whether trying again could succeed.
func IsTemporary(err error) bool {
	_, unreachable := errors.AsType[unreachableError](err)
	return unreachable || errors.Is(err, netclock.ErrTimeout) || errors.Is(err, ErrBusy)
}

var sentinels = [...]error{
	CodeClosed:   netclock.ErrClosed,
	CodeFarewell: netclock.ErrClosed,
	CodeTimeout:  netclock.ErrTimeout,
	CodeRemoved:  netclock.ErrRemoved,
	CodeRefused:  netclock.ErrRefused,
	CodeTickRate: netclock.ErrTickRate,
	CodeVersion:  netclock.ErrVersion,
	CodeProtocol: netclock.ErrProtocol,
	CodeLimit:    netclock.ErrLimit,
	CodeFull:     netclock.ErrFull,
	CodeLocked:   netclock.ErrLocked,
	CodePassword: netclock.ErrPassword,
	CodeHostLeft: netclock.ErrHostLeft,
	CodeNoRoom:   ErrNoRoom,
}

// maxDetail is the most bytes of text in a Reason.
const maxDetail = 256

// A Reason says why a connection ended, in a form that both ends can hold.
type Reason struct {
	Code   Code
	Detail string
}

// NewReason returns a Reason whose detail is short, plain text, whoever wrote it.
func NewReason(code Code, detail string) Reason {
	detail = strings.ToValidUTF8(detail[:min(len(detail), maxDetail)], "")
	return Reason{code, strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}, detail)}
}

// ReasonFor turns any error into a Reason, under fallback if it wraps none of netclock's.
func ReasonFor(err error, fallback Code) Reason {
	if err == nil {
		return Reason{Code: fallback}
	}
	for i := range sentinels {
		code := (int(CodeFull) + i) % len(sentinels) // the narrow ones first
		if errors.Is(err, sentinels[code]) {
			detail := strings.TrimPrefix(err.Error(), sentinels[code].Error())
			return NewReason(Code(code), strings.TrimPrefix(detail, ": "))
		}
	}
	return NewReason(fallback, err.Error())
}

func (r Reason) Error() string {
	if r.Detail == "" {
		return r.Unwrap().Error()
	}
	return r.Unwrap().Error() + ": " + r.Detail
}

func (r Reason) Unwrap() error {
	if int(r.Code) < len(sentinels) {
		return sentinels[r.Code]
	}
	return netclock.ErrClosed
}
