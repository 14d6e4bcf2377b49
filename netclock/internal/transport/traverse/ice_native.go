//go:build !js

package traverse

import (
	"context"
	"errors"
	"net"
	"time"

	"github.com/pion/ice/v4"
	"github.com/pion/stun/v4"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/quicnet"
)

const (
	// relayWait is how long a direct path may take before the relay's is taken.
	relayWait = 800 * time.Millisecond
	// mostChecks is how often a pair of addresses is tried. Each new candidate makes all pairs try again.
	mostChecks = 50
)

// A protocol is what two ends speak on a path: QUIC, or WebRTC's data channels.
type protocol interface {
	Fingerprint() string
	Open(ctx context.Context, path net.Conn, theirFingerprint string, isHost bool) (peers.Watched, error)
	Close()
}

// A nativeEnd is a protocol on a path that ICE has found.
type nativeEnd struct {
	*exchange
	agent    *ice.Agent
	protocol protocol
	isWebRTC bool
	dialer   relayDialer

	path             *ice.Conn
	isHost           bool
	theirFingerprint string
}

// New returns an end that has sent nothing yet.
func New(c Config) (_ End, err error) {
	e := &nativeEnd{exchange: newExchange(c), isWebRTC: c.OtherIsBrowser || IsBrowser(c.Network), dialer: newRelayDialer(c.Network)}
	if e.isWebRTC {
		e.protocol, err = newChannels(c.Timeout)
	} else {
		e.protocol, err = quicnet.NewPair(c.Timeout)
	}
	if err != nil {
		return nil, err
	}
	if e.agent, err = newAgent(c, e.dialer); err != nil {
		return nil, err
	}
	_ = e.agent.OnCandidate(func(found ice.Candidate) { // never fails
		if found != nil {
			e.tell("candidate:" + found.Marshal())
		}
	})
	return e, nil
}

func newAgent(c Config, dialer relayDialer) (*ice.Agent, error) {
	sockets, err := c.Network.sockets()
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
	options := []ice.AgentOption{
		ice.WithNet(sockets), ice.WithProxyDialer(dialer), ice.WithUrls(servers), ice.WithLoggerFactory(silent),
		ice.WithNetworkTypes([]ice.NetworkType{ice.NetworkTypeUDP4, ice.NetworkTypeUDP6}),
		ice.WithMulticastDNSMode(ice.MulticastDNSModeDisabled), // a browser in the same home finds us instead
		ice.WithSrflxAcceptanceMinWait(0), ice.WithPrflxAcceptanceMinWait(0), ice.WithRelayAcceptanceMinWait(relayWait),
		ice.WithMaxBindingRequests(mostChecks), ice.WithCheckInterval(100 * time.Millisecond),
		ice.WithFailedTimeout(0), // the session has its own
	}
	if c.RelayOnly {
		options = append(options, ice.WithCandidateTypes([]ice.CandidateType{ice.CandidateTypeRelay}), ice.WithRelayAcceptanceMinWait(0))
	}
	if c.isOnOneMachine() {
		options = append(options, ice.WithIncludeLoopback())
	}
	if c.isOnOneMachine() && !c.OtherIsBrowser { // some browsers send nothing to loopback
		options = append(options, ice.WithIPFilter(net.IP.IsLoopback), ice.WithRemoteIPFilter(net.IP.IsLoopback))
	}
	return ice.NewAgentWithOptions(options...)
}

func (e *nativeEnd) Offer(context.Context) (string, error) {
	name, password, err := e.agent.GetLocalUserCredentials()
	return description{name, password, e.protocol.Fingerprint()}.String(), errors.Join(err, e.agent.GatherCandidates())
}

func (e *nativeEnd) Answer(ctx context.Context, offer string) (string, error) {
	e.isHost = true
	if err := e.start(e.agent.StartAccept, offer); err != nil {
		return "", err
	}
	return e.Offer(ctx)
}

func (e *nativeEnd) TakeAnswer(_ context.Context, answer string) error {
	return e.start(e.agent.StartDial, answer)
}

func (e *nativeEnd) start(checks func(name, password string) (*ice.Conn, error), text string) error {
	theirs, err := parseDescription(text)
	if err == nil {
		e.theirFingerprint = theirs.fingerprint
		e.path, err = checks(theirs.name, theirs.password)
	}
	return err
}

func (e *nativeEnd) AddCandidate(text string) {
	if text, ok := e.in.pass(text); ok {
		if theirs, err := ice.UnmarshalCandidate(text); err == nil {
			_ = e.agent.AddRemoteCandidate(theirs) // one candidate less
		}
	}
}

func (e *nativeEnd) Open(ctx context.Context) (peers.Watched, error) {
	if err := e.agent.AwaitConnect(ctx); err != nil {
		return nil, err
	}
	return e.protocol.Open(ctx, path{e.path, e.dialer}, e.theirFingerprint, e.isHost)
}

// A path may be closed by its protocol, as DTLS does when it fails. That waits for the dial to the relay.
type path struct {
	net.Conn
	dialer relayDialer
}

func (p path) Close() error {
	p.dialer.cancel()
	return p.Conn.Close()
}

func (e *nativeEnd) Route() Route {
	pair, _ := e.agent.GetSelectedCandidatePair()
	if pair == nil {
		return Route{WebRTC: e.isWebRTC}
	}
	return routeOf(e.isWebRTC, pair.Local.Type() == ice.CandidateTypeRelay, pair.Local.Port(), pair.Remote.Port())
}

func (e *nativeEnd) Close() {
	e.dialer.cancel()
	e.protocol.Close()
	_ = e.agent.GracefulClose() // nothing is left to lose
}
