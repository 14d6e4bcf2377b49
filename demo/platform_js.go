package main

import (
	"errors"

	"github.com/ebitempo/ebitempo/demo/internal/detour"
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/weblink"
)

func (c connection) dialAddress() opened {
	conn, err := weblink.Connect(c.join, &weblink.Options{JoinData: []byte(c.password), Reconnect: reconnectFor})
	if err != nil {
		return opened{err: err}
	}
	return opened{conn: detour.Wrap(conn, c.path)}
}

func listen(string, settings) (netclock.Conn, string, error) {
	return nil, "", errors.New("a browser has no address to host on; give -room")
}
