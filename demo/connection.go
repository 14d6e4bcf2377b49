package main

import (
	"io"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/ebitempo/ebitempo/demo/internal/cli"
	"github.com/ebitempo/ebitempo/demo/internal/detour"
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/roomlink"
)

// reconnectFor is how long a lost host is tried for before the player is asked.
const reconnectFor = 20 * time.Second

// A connection is a player's link to the host, or a room that the player hosts.
type connection struct {
	join, password string // join is "" to open a room
	meeting        roomlink.Options
	link           netsim.Profile
	path           *netsim.Path
	isDetoured     bool // a room's link goes by path

	opening chan opened // until that has come
	opened
}

type opened struct {
	conn   netclock.Conn
	room   *roomlink.Conn // or nil
	socket io.Closer      // or nil
	err    error
}

func (c *connection) opensRoom() bool { return c.join == "" }

// hosts changes when a room's match goes to another player.
func (c *connection) hosts() bool {
	if c.room == nil {
		return c.opensRoom()
	}
	return c.room.ID() == netclock.HostID
}

// isSimulated is false for a room's own link, which can become the host's.
func (c *connection) isSimulated() bool {
	return isAddress(c.join) || (c.isDetoured && !c.opensRoom())
}

// A role decides which buttons a player has.
type role struct{ hosts, isSimulated bool }

func (c *connection) role() role { return role{c.hosts(), c.isSimulated()} }

// isAddress tells a join string or its URL from a room's code or link.
func isAddress(join string) bool {
	return strings.ContainsAny(join, "@:") && !strings.Contains(join, "#")
}

// open returns at once, since a rendezvous takes some round trips.
func (c *connection) open() {
	c.path, c.opening, c.opened = netsim.NewPath(c.link, rand.Uint64()), make(chan opened, 1), opened{}
	go func(c connection) { c.opening <- c.dial() }(*c)
}

func (c connection) dial() (o opened) {
	options := c.meeting
	options.Admit, options.Limits, options.Reconnect = cli.Admit(c.password), cli.Limits, reconnectFor // any player may come to host
	options.JoinData = []byte(c.password)
	switch {
	case isAddress(c.join):
		return c.dialAddress()
	case c.opensRoom():
		o.room, o.err = roomlink.Host(cli.GameName, &options)
	case strings.EqualFold(c.join, "new"):
		o.room, o.err = roomlink.NewMatch(cli.GameName, &options)
	case strings.EqualFold(c.join, "quick"):
		o.room, o.err = roomlink.QuickPlay(cli.GameName, &options)
	default:
		o.room, o.err = roomlink.Join(cli.GameName, c.join, &options)
	}
	if o.err == nil {
		if o.conn = o.room; c.isSimulated() {
			o.conn = detour.Wrap(o.room, c.path)
		}
	}
	return o
}

// settle takes the outcome of open, and is false if there is none to take.
func (c *connection) settle(mayWait bool) bool {
	if c.opening == nil || (!mayWait && len(c.opening) == 0) {
		return false
	}
	c.opened, c.opening = <-c.opening, nil
	return true
}

// close takes a copy, so that it can run beside the next open.
func (c connection) close() {
	c.settle(true)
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

// String says what kind of link it is.
func (c *connection) String() string {
	switch {
	case c.room != nil && c.hosts():
		return "hosting " + c.room.Code()
	case c.link.Name != "" && c.isSimulated():
		return c.link.Name
	case c.room != nil:
		if route, ok := c.room.Route(netclock.HostID); ok {
			return route.String()
		}
	}
	return "real link"
}
