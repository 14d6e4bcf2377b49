//go:build !js

package main

import (
	"io"

	"github.com/ebitempo/ebitempo/netclock/cmd/bench"

	"github.com/ebitempo/ebitempo/netclock/netsim/roomsim"
)

// A room has its host beside the rendezvous, so that a path has the same delays by relay as direct.
func init() {
	for _, name := range []string{"room", "webrtc"} {
		transports = append(transports, transport{name, func() *network {
			room := &roomsim.Room{Router: roomsim.Easy, IsBrowser: name == "webrtc"}
			return &network{bench.Get(room.Connect(nil)).(hostLink), room.Connect, []io.Closer{room}}
		}})
	}
}
