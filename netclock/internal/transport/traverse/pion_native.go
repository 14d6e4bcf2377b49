//go:build !js

package traverse

import (
	"context"
	"errors"
	"time"

	"github.com/pion/datachannel"
	"github.com/pion/ice/v4"
	"github.com/pion/interceptor"
	"github.com/pion/transport/v5"
	"github.com/pion/webrtc/v4"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/pipes"
)

// A pionEnd is a native end of WebRTC.
type pionEnd struct {
	*exchange
	conn     *webrtc.PeerConnection
	channels [2]*webrtc.DataChannel // the reliable one first
	opened   chan struct{}
	dialer   relayDialer
	timeout  time.Duration
}

func pionSettings(c Config, sockets transport.Net, dialer relayDialer) webrtc.SettingEngine {
	s := webrtc.SettingEngine{LoggerFactory: silent}
	s.DetachDataChannels()
	s.SetNet(sockets)
	s.SetICEProxyDialer(dialer)
	s.SetNetworkTypes([]webrtc.NetworkType{webrtc.NetworkTypeUDP4, webrtc.NetworkTypeUDP6})
	s.SetICEMulticastDNSMode(ice.MulticastDNSModeDisabled) // a browser in the same home finds us instead
	s.SetIncludeLoopbackCandidate(c.isOnOneMachine())
	s.SetSrflxAcceptanceMinWait(0)
	s.SetPrflxAcceptanceMinWait(0)
	s.SetRelayAcceptanceMinWait(relayWait)
	if c.RelayOnly {
		s.SetRelayAcceptanceMinWait(0)
	}
	s.SetICEMaxBindingRequests(mostChecks)
	s.SetICETimeouts(5*time.Second, 0, 2*time.Second) // never failed: the session has its own timeout
	s.SetDTLSInsecureSkipHelloVerify(true)            // ICE has shown that the address is true
	s.SetDTLSRetransmissionInterval(200 * time.Millisecond)
	// SCTP answers loss by holding up both channels. The session's own window protects the link instead.
	s.SetSCTPMinCwnd(32_000)
	s.SetSCTPRTOMin(200 * time.Millisecond)
	s.SetSCTPRTOMax(time.Second)
	return s
}

func newPionEnd(c Config, sockets transport.Net) (_ End, err error) {
	e := &pionEnd{exchange: newExchange(c), opened: make(chan struct{}, 2), dialer: newRelayDialer(c.Network), timeout: c.Timeout}
	config := webrtc.Configuration{ICEServers: []webrtc.ICEServer{{URLs: c.servers(), Username: c.Ticket.User, Credential: c.Ticket.Password}}}
	if c.RelayOnly {
		config.ICETransportPolicy = webrtc.ICETransportPolicyRelay
	}
	api := webrtc.NewAPI(webrtc.WithSettingEngine(pionSettings(c, sockets, e.dialer)),
		webrtc.WithMediaEngine(&webrtc.MediaEngine{}), webrtc.WithInterceptorRegistry(&interceptor.Registry{}))
	if e.conn, err = api.NewPeerConnection(config); err != nil {
		return nil, err
	}
	e.conn.OnICECandidate(func(found *webrtc.ICECandidate) {
		if found != nil {
			e.tell(found.ToJSON().Candidate)
		}
	})
	for i, init := range []webrtc.DataChannelInit{{}, {Ordered: new(false), MaxRetransmits: new(uint16(0))}} {
		init.Negotiated, init.ID = new(true), new(uint16(i))
		if e.channels[i], err = e.conn.CreateDataChannel("", &init); err != nil {
			e.Close()
			return nil, err
		}
		e.channels[i].OnOpen(func() { e.opened <- struct{}{} })
	}
	return e, nil
}

func (e *pionEnd) Offer(context.Context) (string, error) { return e.describe(e.conn.CreateOffer(nil)) }

func (e *pionEnd) Answer(_ context.Context, offer string) (string, error) {
	if err := e.take(webrtc.SDPTypeOffer, offer); err != nil {
		return "", err
	}
	return e.describe(e.conn.CreateAnswer(nil))
}

func (e *pionEnd) TakeAnswer(_ context.Context, answer string) error {
	return e.take(webrtc.SDPTypeAnswer, answer)
}

func (e *pionEnd) describe(ours webrtc.SessionDescription, err error) (string, error) {
	if err != nil {
		return "", err
	}
	return ours.SDP, e.conn.SetLocalDescription(ours)
}

func (e *pionEnd) take(kind webrtc.SDPType, sdp string) error {
	sdp, err := dataOnly(sdp)
	if err != nil || e.conn.SetRemoteDescription(webrtc.SessionDescription{Type: kind, SDP: sdp}) != nil {
		return errDescription
	}
	return nil
}

func (e *pionEnd) AddCandidate(text string) {
	if text, ok := e.in.pass(text); ok {
		_ = e.conn.AddICECandidate(webrtc.ICECandidateInit{Candidate: text}) // one candidate less
	}
}

func (e *pionEnd) Open(ctx context.Context) (peers.Watched, error) {
	for range e.channels {
		select {
		case <-e.opened:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	reliable, reliableErr := e.channels[0].DetachWithDeadline()
	unreliable, unreliableErr := e.channels[1].DetachWithDeadline()
	if err := errors.Join(reliableErr, unreliableErr); err != nil {
		return nil, err
	}
	return pipes.NewSession(pipes.Messages(channel{reliable}), pipes.Messages(channel{unreliable}), e.timeout), nil
}

// A channel's Close only ends its reading. pion's own would wait for the other end.
type channel struct {
	datachannel.ReadWriteCloserDeadliner
}

func (c channel) Close() error { return c.SetReadDeadline(time.Now()) }

func (e *pionEnd) Route() Route {
	pair, _ := e.conn.SCTP().Transport().ICETransport().GetSelectedCandidatePair()
	if pair == nil {
		return Route{WebRTC: true}
	}
	return routeOf(true, pair.Local.Typ == webrtc.ICECandidateTypeRelay, int(pair.Local.Port), int(pair.Remote.Port))
}

func (e *pionEnd) Close() {
	e.dialer.cancel()
	_ = e.conn.GracefulClose() // nothing is left to lose
}
