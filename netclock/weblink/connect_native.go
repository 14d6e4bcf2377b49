//go:build !js

package weblink

import (
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

func connect(join string, options Options) (netclock.Conn, error) {
	client, err := quiclink.Connect(join, &quiclink.Options{JoinData: options.JoinData, Reconnect: options.Reconnect, Timeout: options.Timeout})
	if err != nil {
		return nil, err
	}
	return client, nil
}
