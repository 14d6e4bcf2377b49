package main

import (
	"context"
	"errors"
	"net"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

// A contender is a host and a client that are syncing by some method.
type contender struct {
	frame func() reading
	stop  func()
}

type starter func(p pair, clientNow func() time.Time) (contender, error)

// A reading is both simulation clocks at one instant, in seconds.
type reading struct {
	host, client float64
	ticking      bool
	stats        netclock.Stats
}

// startClocks starts a clock on each end. The timeout only matters to a link that goes silent.
func startClocks(p pair, config netclock.Config, clientNow func() time.Time) (host, client *netclock.Clock, err error) {
	config.Timeout = time.Hour
	host, err = netclock.New(config)
	if err != nil {
		return nil, nil, err
	}
	config.Now = clientNow
	client, err = netclock.New(config)
	if err != nil {
		return nil, nil, err
	}
	return host, client, errors.Join(host.Start(p.host), client.Start(p.client))
}

func startOurs(p pair, clientNow func() time.Time) (contender, error) {
	host, client, err := startClocks(p, netclock.Config{}, clientNow)
	return contender{
		stop: func() { client.Stop(); host.Stop() },
		frame: func() reading {
			host.Advance()
			client.Advance()
			for {
				// In real time the process can be interrupted between two readings.
				before, ours, after := host.TimeIn(0), client.TimeIn(0), host.TimeIn(0)
				if after-before < 10*time.Microsecond {
					return reading{((before + after) / 2).Seconds(), ours.Seconds(), client.Tick() > 0, client.Stats()}
				}
			}
		},
	}, err
}

// A condition is what happens to the client during a run, beside its link.
type condition struct {
	name      string
	drift     float64       // of its crystal, in ppm
	driftStep float64       // added at eventTime
	silence   time.Duration // from eventTime
	allowance float64       // times the link's target
}

const eventTime = 60 * time.Second

// A record holds one run's frames from the first tick on.
type record struct {
	at, err, speed, bound []float64 // seconds, but for speed: the share by which the client is faster
	drift                 float64   // as last estimated
}

func measure(start starter, c condition) func(pair) (record, error) {
	return func(p pair) (record, error) {
		var crystal netsim.Clock
		crystal.SetDrift(c.drift * 1e-6)
		both, err := start(p, crystal.Now)
		if err != nil {
			return record{}, err
		}
		defer both.stop()
		defer time.AfterFunc(eventTime, func() {
			crystal.SetDrift((c.drift + c.driftStep) * 1e-6)
			p.path.Cut(c.silence)
		}).Stop()
		var r record
		var last reading
		frames(runLength, func(elapsed time.Duration) {
			now := both.frame()
			if now.ticking {
				speed := 0.0
				if last.ticking && now.host > last.host {
					speed = (now.client-last.client)/(now.host-last.host) - 1
				}
				r.at, r.err = append(r.at, elapsed.Seconds()), append(r.err, now.client-now.host)
				r.speed, r.bound = append(r.speed, speed), append(r.bound, now.stats.ErrorBound.Seconds())
			}
			last = now
		})
		r.drift = last.stats.Drift
		if len(r.at) == 0 {
			return r, errors.New("the client never ticked")
		}
		return r, nil
	}
}

// overQUIC connects through real sockets on loopback.
func overQUIC(path *netsim.Path) (pair, error) {
	host, err := quiclink.Listen("127.0.0.1:0", nil)
	if err != nil {
		return pair{}, err
	}
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		return pair{}, errors.Join(err, host.Close())
	}
	socket = path.Wrap(socket)
	client, err := quiclink.Dial(context.Background(), host.JoinString(), &quiclink.Options{PacketConn: socket})
	if err != nil {
		return pair{}, errors.Join(err, socket.Close(), host.Close())
	}
	return pair{host: host, client: client, path: path, closers: []func() error{socket.Close}}, nil
}
