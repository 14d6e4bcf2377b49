package conformance

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
)

// A world is one check's host and clients. It belongs to the check's goroutine.
type world struct {
	*testing.T
	transport Transport
	network   Network
	host      netclock.Conn
}

func (w *world) listen(options Options) {
	w.network = w.transport.Listen(w.T, options)
	w.host = linktest.CloseLater(w, w.network.Host)
}

func (w *world) needOptions() {
	if w.transport.IgnoresOptions {
		w.Skip("the transport ignores options")
	}
}

func (w *world) connect(options Options) netclock.Conn {
	w.Helper()
	client, err := w.network.Connect(options)
	linktest.Must(w, err)
	return linktest.CloseLater(w, client)
}

// join returns a client that both ends have announced.
func (w *world) join(options Options) netclock.Conn {
	w.Helper()
	client := w.connect(options)
	w.wantJoined(client)
	return client
}

func (w *world) wantJoined(client netclock.Conn) {
	w.Helper()
	w.next(client, netclock.PeerJoined, netclock.HostID)
	w.next(w.host, netclock.PeerJoined, client.ID())
}

func (w *world) next(at netclock.Conn, kind netclock.LinkEventKind, from netclock.PeerID) netclock.LinkEvent {
	w.Helper()
	event := linktest.Next(w, at, kind)
	if event.Peer != from {
		w.Fatalf("got an event of peer %d, want one of peer %d", event.Peer, from)
	}
	return event
}

func (w *world) wantReliable(at netclock.Conn, from netclock.PeerID, want []byte) netclock.LinkEvent {
	w.Helper()
	event := w.next(at, netclock.PeerMessage, from)
	if !event.Reliable || !bytes.Equal(event.Data, want) {
		w.Fatalf("got %d bytes (%.8x, reliable: %t), want the reliable message of %d bytes (%.8x)",
			len(event.Data), event.Data, event.Reliable, len(want), want)
	}
	return event
}

func (w *world) wantLeft(at netclock.Conn, from netclock.PeerID, reason error, text string) {
	w.Helper()
	err := w.next(at, netclock.PeerLeft, from).Err
	if !errors.Is(err, reason) || !strings.Contains(err.Error(), text) {
		w.Fatalf("peer %d left with %q, want %q and the text %q", from, err, reason, text)
	}
}

func (w *world) wantError(what string, got, want error) {
	w.Helper()
	if !errors.Is(got, want) {
		w.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// wantWorking checks that a client is still heard.
func (w *world) wantWorking(client netclock.Conn) {
	w.Helper()
	linktest.Must(w, client.SendReliable(netclock.HostID, []byte("still here")))
	w.wantReliable(w.host, client.ID(), []byte("still here"))
}

// bothWays calls check from the client to the host, and then back.
func (w *world) bothWays(client netclock.Conn, check func(from, to netclock.Conn)) {
	check(client, w.host)
	check(w.host, client)
}

// noise returns bytes that differ for each seed.
func noise(seed, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(data) // never fails
	return data
}
