//go:build !js

package weblink

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/pipes"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

// Messages on a pipe: a kind, a mark and the payload.
const (
	helloMessage    = "\x01\x00\x00\x00\x00" + "\x01\x00\x00\x00\x0c\x02\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"
	datagramMessage = "\x02\x00\x00\x00\x00" + "\x02"
)

// A rawClient is a WebSocket that keeps to no rules.
type rawClient struct {
	*websocket.Conn
	ctx context.Context
}

func dialRaw(t *testing.T, url string) rawClient {
	ctx, cancel := context.WithTimeout(t.Context(), linktest.Patience)
	t.Cleanup(cancel)
	socket, _, err := websocket.Dial(ctx, url, nil) //nolint:bodyclose // Dial owns the body
	linktest.Must(t, err)
	t.Cleanup(func() { _ = socket.CloseNow() })
	return rawClient{socket, ctx}
}

// send ignores errors, since the host may have hung up already.
func (c rawClient) send(message string, times int) {
	for range times {
		_ = c.Write(c.ctx, websocket.MessageBinary, []byte(message))
	}
}

func (c rawClient) readUntilClosed() {
	for {
		if _, _, err := c.Read(c.ctx); err != nil {
			return
		}
	}
}

func TestAClientThatBreaksALimitIsDroppedQuickly(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		act  func(*testing.T, *Host, rawClient)
		want error
	}{
		"a flood": {func(_ *testing.T, _ *Host, c rawClient) {
			c.send(datagramMessage, 2000)
		}, netclock.ErrLimit},
		"an oversized frame": {func(_ *testing.T, _ *Host, c rawClient) {
			c.send(datagramMessage+string(make([]byte, pipes.MaxMessageSize)), 1)
		}, netclock.ErrLimit},
		"a text frame": {func(t *testing.T, _ *Host, c rawClient) {
			linktest.Must(t, c.Write(c.ctx, websocket.MessageText, []byte(datagramMessage)))
		}, netclock.ErrProtocol},
		"a flood of WebSocket pings": {func(_ *testing.T, _ *Host, c rawClient) {
			go func() {
				c.readUntilClosed()
				_ = c.CloseNow() // or else Ping would wait on
			}()
			for range 2 * 100 {
				_ = c.Ping(c.ctx) // the host may have hung up already
			}
		}, netclock.ErrLimit},
		"a slow reader": {func(t *testing.T, host *Host, _ rawClient) {
			// Three fit the queue. A fourth does once the writer has taken a few bytes, which may be at any time.
			refused := 0
			for range 8 {
				if errors.Is(host.SendReliable(netclock.Everyone, make([]byte, netclock.MaxReliableSize)), netclock.ErrQueueFull) {
					refused++
				}
			}
			if refused != 4 && refused != 5 {
				t.Errorf("of 8 MiB, %d were refused", refused)
			}
		}, netclock.ErrTimeout},
	} {
		t.Run(name, func(t *testing.T) {
			link := quiclink.Options{Timeout: time.Second, Limits: netclock.Limits{MessageRate: 200}}
			host, url := hostWithSocket(t, "", HostOptions{Link: link})
			client := dialRaw(t, url)
			client.send(helloMessage, 1)
			linktest.Next(t, host, netclock.PeerJoined)
			begun := time.Now()
			c.act(t, host, client)
			var event netclock.LinkEvent
			linktest.Until(t, "the client to be dropped", func() bool {
				event, _ = host.Poll()
				return event.Kind == netclock.PeerLeft
			})
			client.readUntilClosed()
			if took := time.Since(begun); !errors.Is(event.Err, c.want) || took > 4*time.Second {
				t.Errorf("dropped after %v with %v, want %v", took, event.Err, c.want)
			}
		})
	}
}

func TestSilentConnectionsAreFewAndShortLived(t *testing.T) {
	t.Parallel()
	const places = 4
	link := quiclink.Options{Timeout: time.Second, Limits: netclock.Limits{MaxJoining: places}}
	host, url := hostWithSocket(t, "", HostOptions{Link: link})
	begun := time.Now()
	var silent []rawClient
	for range places {
		silent = append(silent, dialRaw(t, url))
	}
	linktest.Until(t, "every place to be taken", func() bool { return host.Counters().Joining == places })
	dialRaw(t, url).readUntilClosed()
	if c := host.Counters(); c.Refused == 0 || c.Joining > places {
		t.Errorf("with one too many: %+v", c)
	}
	for _, client := range silent {
		client.readUntilClosed()
	}
	if took := time.Since(begun); took > 4*time.Second {
		t.Errorf("they were closed after %v", took)
	}
	joinOver(t, WebSocket, url, nil)
}
