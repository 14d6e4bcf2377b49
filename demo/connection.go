package main

import (
	"io"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

// reconnectFor is how long a lost host is tried for before the player is asked.
const reconnectFor = 20 * time.Second

// A connection is a player's link to the host.
type connection struct {
	join, password string
	link           netsim.Profile
	path           *netsim.Path

	conn   netclock.Conn
	socket io.Closer
}

// close takes a copy, so that it can run beside the next open.
func (c connection) close() {
	for _, closer := range []io.Closer{c.conn, c.socket} {
		if closer != nil {
			_ = closer.Close() // the host times out a player whose goodbye is lost
		}
	}
}

func (c *connection) setLink(link netsim.Profile) {
	c.link = link
	c.path.Set(link)
}
