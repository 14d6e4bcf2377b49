//go:build !js

package traverse

import (
	"context"
	"net"
	"testing"
	"time"

	"github.com/pion/transport/v5/stdnet"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
)

// All is on loopback, to which an end with such a relay keeps.
func TestAHandshakeThatFailsDoesNotWaitForTheDialToTheRelay(t *testing.T) {
	silentRelay, err := net.ListenPacket("udp", "127.0.0.1:0")
	linktest.Must(t, err)
	sockets, err := stdnet.NewNet()
	linktest.Must(t, err)
	hanging := func(ctx context.Context, _, _ string) (net.Conn, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	ticket := signal.Ticket{Relay: linktest.CloseLater(t, silentRelay).LocalAddr().String(), User: "user", Password: "password"}
	var ends [2]End
	for i := range ends {
		ends[i], err = New(Config{Network: NewNetwork(sockets, hanging, nil, true), Ticket: ticket})
		linktest.Must(t, err)
		defer ends[i].Close()
	}
	offer, err := ends[0].Offer(t.Context())
	linktest.Must(t, err)
	answer, err := ends[1].Answer(t.Context(), offer)
	linktest.Must(t, err)
	linktest.Must(t, ends[0].TakeAnswer(t.Context(), answer))
	ends[0].AddCandidate(<-ends[1].Candidates())
	ends[1].AddCandidate(<-ends[0].Candidates())

	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	failed := make(chan error, 1)
	go func() {
		_, err := ends[1].Open(ctx) // and the other end never does
		failed <- err
	}()
	linktest.Until(t, "the end of the handshake", func() bool { return len(failed) > 0 })
	if <-failed == nil {
		t.Error("it has opened")
	}
}
