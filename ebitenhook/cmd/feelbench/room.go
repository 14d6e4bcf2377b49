//go:build !js

package main

import (
	"errors"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/netsim/roomsim"
	"github.com/ebitempo/ebitempo/netclock/roomlink"
)

// newRoom has its host beside the rendezvous, so that a path has the same delays by relay as direct.
func newRoom(isWebRTC bool) (network, error) {
	internet := roomsim.New()
	_, err := internet.Start(nil, nil)
	home := internet.NewHome(roomsim.Easy, nil)
	home.IsBrowser = isWebRTC
	host, hostErr := roomlink.Host("feel", home.Options(nil))
	var clients []*roomlink.Conn
	connect := func(path *netsim.Path) (netclock.Conn, error) {
		client, err := roomlink.Join("feel", host.Code(), internet.NewHome(roomsim.Easy, path).Options(nil))
		if err == nil {
			clients = append(clients, client)
		}
		return client, err
	}
	return network{host, connect, func() {
		for _, client := range clients {
			_ = client.Close() // the match is over
		}
		internet.Close()
	}}, errors.Join(err, hostErr)
}
