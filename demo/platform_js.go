package main

import (
	"errors"
	"math/rand/v2"

	"github.com/ebitempo/ebitempo/demo/internal/detour"
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/weblink"
)

func (c *connection) open() error {
	c.path = netsim.NewPath(c.link, rand.Uint64())
	conn, err := weblink.Connect(c.join, &weblink.Options{JoinData: []byte(c.password), Reconnect: reconnectFor})
	if err != nil {
		return err
	}
	c.conn = detour.Wrap(conn, c.path)
	return nil
}

func listen(string, settings) (netclock.Conn, string, error) {
	return nil, "", errors.New("a browser cannot host; give a join string")
}
