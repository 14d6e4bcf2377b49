package main

import (
	"errors"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/netsim/quicsim"
	"github.com/ebitempo/ebitempo/netclock/netsim/tcpsim"
	"github.com/ebitempo/ebitempo/netclock/pipelink"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

// joinTime is enough for a handshake and a hello, with no loss.
const joinTime = 10 * time.Second

// A transport connects a pair over a path, in virtual time.
type transport func(*netsim.Path) (pair, error)

func overSimulatedQUIC(path *netsim.Path) (pair, error) {
	return simulate(quicsim.NewHost, &quiclink.Options{Timeout: time.Hour}, path)
}

func overSimulatedTCP(path *netsim.Path) (pair, error) {
	return simulate(tcpsim.NewHost, &pipelink.Options{Timeout: time.Hour}, path)
}

// A simulatedHost is quicsim's or tcpsim's.
type simulatedHost[Options any, Client netclock.Conn] interface {
	netclock.Conn
	Connect(*netsim.Path, Options) (Client, error)
}

func simulate[O any, C netclock.Conn, H simulatedHost[O, C]](newHost func(O) (H, error), options O, path *netsim.Path) (pair, error) {
	host, err := newHost(options)
	if err != nil {
		return pair{}, err
	}
	client, err := host.Connect(path, options)
	if err != nil {
		return pair{}, errors.Join(err, host.Close())
	}
	time.Sleep(joinTime)
	return pair{host: host, client: client, path: path}, nil
}

// over returns a function that runs a trial on a transport with congestion control. It joins at the
// trial's own delay, since such a transport keeps the round trips that it has measured.
func over[R any](connect transport, run func(pair) (R, error)) func(trial) (R, error) {
	return func(t trial) (R, error) {
		return onPair(t, func(path *netsim.Path) (pair, error) {
			path.Set(withoutLoss(t.profile))
			return connect(path)
		}, run)
	}
}

// withoutLoss keeps only the floor of a profile's delays.
func withoutLoss(p netsim.Profile) netsim.Profile {
	return netsim.Profile{Up: netsim.Direction{Delay: p.Up.Delay}, Down: netsim.Direction{Delay: p.Down.Delay}}
}

// closeAll ignores errors: the measurement is over.
func closeAll(closers ...func() error) {
	for _, closer := range closers {
		_ = closer()
	}
}
