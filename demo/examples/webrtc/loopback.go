package main

import (
	"context"
	"errors"
	"net"

	"github.com/pion/ice/v4"
	"github.com/pion/webrtc/v4"

	"github.com/ebitempo/ebitempo/netclock/pipelink"
)

// An end is a peer connection with a reliable channel and an unreliable one. One goroutine sets it up.
type end struct {
	conn                 *webrtc.PeerConnection
	reliable, unreliable *webrtc.DataChannel
	opened               chan struct{} // gets a value for each channel
}

// pair connects two ends within this process. A game would pass the two descriptions through its signalling server.
func pair(ctx context.Context) (client, host pipelink.Pipes, err error) {
	var near, far end
	defer func() {
		if err != nil {
			err = errors.Join(err, near.close(), far.close())
		}
	}()
	if err := errors.Join(near.open(), far.open()); err != nil {
		return client, host, err
	}
	offer, err := near.conn.CreateOffer(nil)
	if err != nil {
		return client, host, err
	}
	if err := near.describe(ctx, offer, &far); err != nil {
		return client, host, err
	}
	answer, err := far.conn.CreateAnswer(nil)
	if err != nil {
		return client, host, err
	}
	if err := far.describe(ctx, answer, &near); err != nil {
		return client, host, err
	}
	client, err = near.pipes(ctx)
	if err != nil {
		return client, host, err
	}
	host, err = far.pipes(ctx)
	return client, host, err
}

// open uses loopback alone: no STUN, no TURN and no mDNS.
func (e *end) open() (err error) {
	var settings webrtc.SettingEngine
	settings.DetachDataChannels()
	settings.EnableDataChannelBlockWrite(true) // or else pion queues without limit for a peer that does not read
	settings.SetICEMulticastDNSMode(ice.MulticastDNSModeDisabled)
	settings.SetNetworkTypes([]webrtc.NetworkType{webrtc.NetworkTypeUDP4})
	settings.SetIncludeLoopbackCandidate(true)
	settings.SetIPFilter(net.IP.IsLoopback)
	e.conn, err = webrtc.NewAPI(webrtc.WithSettingEngine(settings)).NewPeerConnection(webrtc.Configuration{})
	if err != nil {
		return err
	}
	e.opened = make(chan struct{}, 2)
	e.reliable, err = e.channel(0, webrtc.DataChannelInit{})
	if err != nil {
		return err
	}
	e.unreliable, err = e.channel(1, webrtc.DataChannelInit{Ordered: new(false), MaxRetransmits: new(uint16(0))})
	return err
}

func (e *end) channel(id uint16, options webrtc.DataChannelInit) (*webrtc.DataChannel, error) {
	options.ID = &id
	options.Negotiated = new(true)
	channel, err := e.conn.CreateDataChannel("ebitempo", &options)
	if err != nil {
		return nil, err
	}
	channel.OnOpen(func() { e.opened <- struct{}{} })
	return channel, nil
}

// describe gives the other end this one's description, with its candidates.
func (e *end) describe(ctx context.Context, description webrtc.SessionDescription, other *end) error {
	gathered := webrtc.GatheringCompletePromise(e.conn)
	if err := e.conn.SetLocalDescription(description); err != nil {
		return err
	}
	if err := await(ctx, gathered); err != nil {
		return err
	}
	return other.conn.SetRemoteDescription(*e.conn.LocalDescription())
}

func (e *end) pipes(ctx context.Context) (p pipelink.Pipes, err error) {
	if err := errors.Join(await(ctx, e.opened), await(ctx, e.opened)); err != nil {
		return p, err
	}
	p.Reliable, err = newPipe(e.conn, e.reliable)
	if err != nil {
		return p, err
	}
	p.Unreliable, err = newPipe(e.conn, e.unreliable)
	return p, err
}

func (e *end) close() error {
	if e.conn == nil {
		return nil
	}
	return e.conn.Close()
}

func await(ctx context.Context, done <-chan struct{}) error {
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
