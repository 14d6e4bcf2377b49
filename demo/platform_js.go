package main

import (
	"errors"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/weblink"
)

func (c *connection) open() (err error) {
	c.conn, err = weblink.Connect(c.join, &weblink.Options{JoinData: []byte(c.password), Reconnect: reconnectFor})
	return err
}

func listen(string, settings) (netclock.Conn, string, error) {
	return nil, "", errors.New("a browser cannot host; give a join string")
}
