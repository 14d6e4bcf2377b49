package main

import (
	"cmp"
	"errors"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/roomlink"
	"github.com/ebitempo/ebitempo/netclock/weblink"
)

// The fields of the page's form.
const nameField, addressField, passwordField = "name", "join", "password"

// A notice tells a player what is wrong and what to do. The zero notice is none.
type notice struct {
	title, advice string
	cause         error  // for whoever runs the host
	isFinal       bool   // nothing more happens until the player acts
	field         string // what the player should change, if anything
}

// trouble returns why the player is out of the match, or nil.
func (p *player) trouble() error { return cmp.Or(p.err, p.game.Err(), p.view.Lost) }

func (p *player) notice() notice {
	hasJoined := p.err == nil && p.connection.conn != nil && p.connection.conn.ID() != netclock.NoPeer
	switch err := p.trouble(); {
	case err != nil && len(p.connection.password) > netclock.MaxJoinDataSize:
		return notice{title: "That password is too long", advice: "Check it with the host. " + howToGivePassword, cause: err, isFinal: true, field: passwordField}
	case err != nil:
		n := explain(err, hasJoined, p.connection.password != "")
		n.cause = err
		return n
	case !hasJoined && p.connection.opensRoom():
		return notice{title: "Opening a room", advice: "Waiting for its code."}
	case !hasJoined:
		return notice{title: "Connecting", advice: "Waiting for the host to answer."}
	case p.scene.Seat < 0:
		return notice{title: "Syncing", advice: "Finding the host's time."}
	}
	return notice{}
}

// explain puts an error in a player's words.
func explain(err error, hasJoined, gavePassword bool) notice {
	final := func(title, advice, field string) notice {
		return notice{title: title, advice: advice, isFinal: true, field: field}
	}
	is := func(target error) bool { return errors.Is(err, target) }
	needsPassword := is(netclock.ErrPassword)
	switch {
	case needsPassword && !gavePassword:
		return final("This match has a password", "Ask the host for it. "+howToGivePassword, passwordField)
	case needsPassword:
		return final("Wrong password", "Check it with the host. "+howToGivePassword, passwordField)
	case is(weblink.ErrAddress), is(roomlink.ErrCode), is(roomlink.ErrUntrusted):
		return final("That is not a match's code or address", "Ask the host for it, and copy all of it.", addressField)
	case is(roomlink.ErrNoRoom):
		return final("No match has that code", "Check it with the host. A code ends with its match.", addressField)
	case is(roomlink.ErrNoServer):
		return final("No server has this game", "Host one yourself, or try again in a while.", "")
	case is(roomlink.ErrOtherGame):
		return final("That code is for another game", "Check it with the host.", addressField)
	case is(roomlink.ErrRendezvous), is(roomlink.ErrBusy):
		return final("The server for codes is out of reach", "Check your connection, or try again in a while.", "")
	case is(weblink.ErrUnsupported), is(errors.ErrUnsupported):
		return final("This browser cannot reach that host", "Try an up-to-date Chrome or Firefox.", "")
	case is(netclock.ErrVersion):
		return final("The host has another version", "Both of you need the same version of the game.", "")
	case is(netclock.ErrFull):
		return final("The match is full", "Try again in a while.", "")
	case is(netclock.ErrRefused):
		return final("The host did not let you in", "Try again in a while.", "")
	case is(netclock.ErrRemoved):
		return final("The host removed you", "Ask the host why.", "")
	case is(netclock.ErrHostLeft):
		return final("The host has left", "The match is over.", "")
	case !hasJoined:
		return final("Cannot reach the host", "Check that it is running, and that the address is right.", "")
	case is(netclock.ErrTimeout) && !is(netclock.ErrGaveUp):
		return notice{title: "Connection lost", advice: "Reconnecting… Your score is kept."}
	}
	return final("Connection lost", "The host is out of reach.", "")
}

func (n notice) detail(howToRetry string) string {
	if !n.isFinal {
		return n.advice
	}
	return n.advice + "\n" + howToRetry + "\n\n(" + n.cause.Error() + ")"
}
