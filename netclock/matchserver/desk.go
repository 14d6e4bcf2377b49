//go:build !js

package matchserver

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/coder/websocket"

	"github.com/ebitempo/ebitempo/netclock/internal/core/wire"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/webnet"
)

const deskWait = 5 * time.Second

// A desk is the rendezvous of a server that stands alone. It sends every player to that server, which judges their code.
type desk struct {
	game   string
	front  *webnet.Host
	meters *meters
}

// isForDesk tells a rendezvous's WebSocket from a player's link, which names a protocol.
func isForDesk(r *http.Request) bool {
	return strings.EqualFold(r.Header.Get("Upgrade"), "websocket") && r.Header.Get("Sec-WebSocket-Protocol") == ""
}

func (d desk) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(context.Background(), deskWait)
	defer cancel()
	if r.Header.Get("Origin") != "" && !d.front.Allows(r) {
		d.meters.refusals.WithLabelValues("origin").Inc()
		http.Error(w, "this origin is not allowed", http.StatusForbidden)
		return
	}
	if _, ok := d.front.BeginJoin(ctx); !ok {
		d.meters.refusals.WithLabelValues("busy").Inc()
		http.Error(w, "too many connections", http.StatusTooManyRequests)
		return
	}
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true}) // of the origin, which is checked
	if err != nil {                                                                           // Accept has answered
		return
	}
	defer socket.CloseNow() //nolint:errcheck // it may be closed already
	socket.SetReadLimit(signal.MaxSize)
	if _, data, err := socket.Read(ctx); err == nil && socket.Write(ctx, websocket.MessageBinary, d.answer(data).Encode()) == nil {
		_, _, _ = socket.Read(ctx) // until the player hangs up, because closing first could destroy the answer
	}
}

func (d desk) answer(data []byte) signal.Message {
	switch first, err := signal.Decode(data); {
	case err != nil:
		return signal.Refuse(signal.Malformed, "")
	case first.Version != signal.Version || first.Link != wire.Version:
		return signal.Refuse(signal.OtherVersion, fmt.Sprintf("%d on the host, %d on the client", wire.Version, first.Link))
	case first.Kind != signal.Join && first.Kind != signal.Seek:
		return signal.Refuse(signal.Busy, "this is a dedicated server, at which only it hosts")
	case first.Game != d.game && first.Kind == signal.Seek:
		return signal.Refuse(signal.NoServer, fmt.Sprintf("this one has %q", d.game))
	case first.Game != d.game:
		return signal.Refuse(signal.OtherGame, fmt.Sprintf("the server has %q", d.game))
	}
	return signal.Message{Kind: signal.Direct, Text: d.front.JoinString()}
}
