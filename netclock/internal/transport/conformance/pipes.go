package conformance

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/pipelink"
)

// A Pair opens a new connection, and returns both of its ends. Any goroutine may call it.
type Pair func(ctx context.Context) (client, host pipelink.Pipes, err error)

// RunPipes tests a transport for package pipelink. It is [Run], with further subtests of what a
// Pipe promises, and of clients that break the rules: silent, deaf, flooding or sending too much.
func RunPipes(t *testing.T, pair Pair) {
	for _, check := range []struct {
		name string
		run  func(*pipeWorld)
	}{
		{"APipeKeepsMessagesApart", aPipeKeepsMessagesApart},
		{"CloseEndsAReceive", closeEndsAReceive},
		{"ASilentConnectionIsClosed", aSilentConnectionIsClosed},
		{"AClientThatNeverReadsIsClosed", aClientThatNeverReadsIsClosed},
		{"AnOversizedMessageIsRefused", anOversizedMessageIsRefused},
		{"AnOversizedFrameIsRefused", anOversizedFrameIsRefused},
		{"AFloodOfNothingIsRefused", aFloodOfNothingIsRefused},
		{"UnfinishedJoinsAreFew", unfinishedJoinsAreFew},
	} {
		t.Run(check.name, func(t *testing.T) { check.run(&pipeWorld{t, pair}) })
	}
	Run(t, Transport{Listen: pair.listen})
}

func (pair Pair) listen(t *testing.T, options Options) Network {
	host, err := pipelink.NewHost(&options)
	linktest.Must(t, err)
	var down atomic.Bool
	dial := func(ctx context.Context) (pipelink.Pipes, error) {
		if down.Load() {
			return pipelink.Pipes{}, errors.New("the network is down")
		}
		near, far, err := pair(ctx)
		if err != nil {
			return pipelink.Pipes{}, err
		}
		host.Serve(withOutages(far, &down))
		return withOutages(near, &down), nil
	}
	return Network{
		Host:    host,
		Connect: func(options Options) (netclock.Conn, error) { return pipelink.Connect(dial, &options) },
		SetDown: down.Store,
	}
}

func withOutages(p pipelink.Pipes, down *atomic.Bool) pipelink.Pipes {
	p.Reliable = outagePipe{p.Reliable, down}
	if p.Unreliable != nil {
		p.Unreliable = outagePipe{p.Unreliable, down}
	}
	return p
}

// An outagePipe loses all that is sent while the network is down.
type outagePipe struct {
	pipelink.Pipe
	down *atomic.Bool
}

func (p outagePipe) Send(message []byte) error {
	if p.down.Load() {
		return nil
	}
	return p.Pipe.Send(message)
}
