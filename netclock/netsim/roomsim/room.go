//go:build !js

package roomsim

import (
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/roomlink"
)

// A Room is one on an Internet of its own, for the Network of a netplaytest.Setup. The zero value is ready. It belongs to the test's goroutine.
type Room struct {
	// These are for the next that connects.
	Router    Router
	IsBrowser bool
	Options   roomlink.Options

	// Internet and Code are set by the first Connect.
	Internet *Internet
	Code     string
	homes    map[*netsim.Path]*Home
}

// Connect opens the room, or joins it if it is open. Those who are given the same path share a machine.
func (r *Room) Connect(path *netsim.Path) (netclock.Conn, error) {
	const game = "roomsim"
	if r.Internet == nil {
		r.Internet, r.homes = New(), map[*netsim.Path]*Home{}
		if _, err := r.Internet.Start(nil, nil); err != nil {
			return nil, err
		}
	}
	if r.homes[path] == nil {
		r.homes[path] = r.Internet.NewHome(r.Router, path)
	}
	r.homes[path].IsBrowser = r.IsBrowser
	options := r.homes[path].Options(&r.Options)
	if r.Code != "" {
		return asConn(roomlink.Join(game, r.Code, options))
	}
	conn, err := roomlink.Host(game, options)
	if err == nil {
		r.Code = conn.Code()
	}
	return asConn(conn, err)
}

func asConn(conn *roomlink.Conn, err error) (netclock.Conn, error) {
	if err != nil {
		return nil, err
	}
	return conn, nil
}

// Close ends the Internet. Close the Conns first.
func (r *Room) Close() error {
	if r.Internet != nil {
		r.Internet.Close()
	}
	return nil
}
