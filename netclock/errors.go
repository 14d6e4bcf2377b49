package netclock

import (
	"errors"

	"github.com/ebitempo/ebitempo/netclock/internal/core/authority"
	"github.com/ebitempo/ebitempo/netclock/internal/core/setting"
)

// Errors from calling a Clock. Test for them with [errors.Is].
var (
	// ErrConfig is a setting out of range, in any package of this module.
	ErrConfig     = setting.ErrBad
	ErrStarted    = errors.New("netclock: the clock is already started")
	ErrNotStarted = errors.New("netclock: the clock is not started")
	ErrNoLink     = errors.New("netclock: no link")
	ErrLinkInUse  = errors.New("netclock: the link is in use")
	ErrNotHost    = errors.New("netclock: only a started host may do that")
	ErrNoMatch    = authority.ErrNoMatch
	// ErrTooManyChanges means that earlier pauses, single ticks and scales are still to come. Try again shortly.
	ErrTooManyChanges = authority.ErrTooManyChanges
)

// Errors from sending on a Conn, and from closing it.
var (
	ErrNoPeer      = errors.New("netclock: no such peer is connected")
	ErrTooLarge    = errors.New("netclock: message too large")
	ErrQueueFull   = errors.New("netclock: the reliable queue is full")
	ErrUndelivered = errors.New("netclock: reliable messages may not have arrived")
	ErrCanceled    = errors.New("netclock: the transfer was canceled")
)

// Reasons why a connection ended, or never began. Their texts are short and plain, also where the other end wrote them.
var (
	ErrClosed   = errors.New("connection closed")
	ErrTimeout  = errors.New("timed out")
	ErrRemoved  = errors.New("removed by the host")
	ErrRefused  = errors.New("refused by the host")
	ErrTickRate = errors.New("tick rates differ")
	ErrVersion  = errors.New("protocol versions differ")
	ErrProtocol = errors.New("protocol violation")
	ErrLimit    = errors.New("over the host's limit")
	// ErrGaveUp is in the reason why a link that reconnects by itself will try no more.
	ErrGaveUp = errors.New("gave up reconnecting")

	// These three are each an ErrRefused too. A host's Admit may return them.
	ErrFull     error = &narrowError{"the match is full", ErrRefused}
	ErrLocked   error = &narrowError{"the match is locked", ErrRefused}
	ErrPassword error = &narrowError{"wrong password", ErrRefused}
	// ErrHostLeft is an ErrClosed too.
	ErrHostLeft error = &narrowError{"the host has left", ErrClosed}
)

// A narrowError is one case of a wider one, with a text of its own.
type narrowError struct {
	text  string
	wider error
}

func (e *narrowError) Error() string { return e.text }
func (e *narrowError) Unwrap() error { return e.wider }
