//go:build !js

package traverse

import (
	"context"
	"errors"
	"net"
	"strings"
	"time"

	"github.com/pion/ice/v4"
	"github.com/pion/stun/v4"
	"github.com/pion/transport/v5"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/quicnet"
)

// A quicEnd is QUIC on a path that ICE has found. Its description is ICE's name and password, and its fingerprint.
type quicEnd struct {
	*exchange
	agent  *ice.Agent
	pair   *quicnet.Pair
	dialer relayDialer

	path             *ice.Conn
	isHost           bool
	theirFingerprint string
}

func newQUICEnd(c Config, sockets transport.Net) (End, error) {
	pair, err := quicnet.NewPair(c.Timeout)
	if err != nil {
		return nil, err
	}
	var servers []*stun.URI
	for _, url := range c.servers() {
		server, err := stun.ParseURI(url)
		if err != nil {
			return nil, peers.NewReason(peers.CodeProtocol, "the rendezvous has named no relay")
		}
		server.Username, server.Password = c.Ticket.User, c.Ticket.Password
		servers = append(servers, server)
	}
	e := &quicEnd{exchange: newExchange(c), pair: pair, dialer: newRelayDialer(c.Network)}
	options := []ice.AgentOption{
		ice.WithNet(sockets), ice.WithProxyDialer(e.dialer), ice.WithUrls(servers), ice.WithLoggerFactory(silent),
		ice.WithNetworkTypes([]ice.NetworkType{ice.NetworkTypeUDP4, ice.NetworkTypeUDP6}), ice.WithMulticastDNSMode(ice.MulticastDNSModeDisabled),
		ice.WithSrflxAcceptanceMinWait(0), ice.WithPrflxAcceptanceMinWait(0), ice.WithRelayAcceptanceMinWait(relayWait),
		ice.WithMaxBindingRequests(mostChecks), ice.WithCheckInterval(100 * time.Millisecond),
		ice.WithFailedTimeout(0), // the session has its own
	}
	if c.RelayOnly {
		options = append(options, ice.WithCandidateTypes([]ice.CandidateType{ice.CandidateTypeRelay}), ice.WithRelayAcceptanceMinWait(0))
	}
	if c.isOnOneMachine() {
		options = append(options, ice.WithIncludeLoopback(), ice.WithIPFilter(net.IP.IsLoopback), ice.WithRemoteIPFilter(net.IP.IsLoopback))
	}
	if e.agent, err = ice.NewAgentWithOptions(options...); err != nil {
		return nil, err
	}
	_ = e.agent.OnCandidate(func(found ice.Candidate) { // never fails
		if found != nil {
			e.tell("candidate:" + found.Marshal())
		}
	})
	return e, nil
}

func (e *quicEnd) Offer(context.Context) (string, error) {
	name, password, err := e.agent.GetLocalUserCredentials()
	return name + " " + password + " " + e.pair.Fingerprint(), errors.Join(err, e.agent.GatherCandidates())
}

func (e *quicEnd) Answer(ctx context.Context, offer string) (string, error) {
	e.isHost = true
	if err := e.start(e.agent.StartAccept, offer); err != nil {
		return "", err
	}
	return e.Offer(ctx)
}

func (e *quicEnd) TakeAnswer(_ context.Context, answer string) error {
	return e.start(e.agent.StartDial, answer)
}

func (e *quicEnd) start(checks func(name, password string) (*ice.Conn, error), description string) (err error) {
	words := strings.Fields(description)
	if len(words) != 3 || len(description) > 256 {
		return errDescription
	}
	e.theirFingerprint = words[2]
	e.path, err = checks(words[0], words[1])
	return err
}

func (e *quicEnd) AddCandidate(text string) {
	if text, ok := e.in.pass(text); ok {
		if theirs, err := ice.UnmarshalCandidate(text); err == nil {
			_ = e.agent.AddRemoteCandidate(theirs) // one candidate less
		}
	}
}

func (e *quicEnd) Open(ctx context.Context) (peers.Watched, error) {
	if err := e.agent.AwaitConnect(ctx); err != nil {
		return nil, err
	}
	return e.pair.Open(ctx, e.path, e.theirFingerprint, e.isHost)
}

func (e *quicEnd) Route() Route {
	pair, _ := e.agent.GetSelectedCandidatePair()
	if pair == nil {
		return Route{}
	}
	return routeOf(false, pair.Local.Type() == ice.CandidateTypeRelay, pair.Local.Port(), pair.Remote.Port())
}

func (e *quicEnd) Close() {
	e.dialer.cancel()
	e.pair.Close()
	_ = e.agent.GracefulClose() // nothing is left to lose
}
