//go:build !js

package webnet

import (
	"context"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
	"github.com/quic-go/webtransport-go"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/quicnet"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/web"
)

const (
	// sessionWait is how long a connection may take to open its session.
	sessionWait = 5 * time.Second
	// linger lets the reason for a close reach the browser before the connection goes.
	linger = 100 * time.Millisecond
	// Each copy of that reason leaves in a packet of its own, since any may be lost.
	closeCopies, closeGap = 3, linger / 4
	// Two-way: the request and the session's stream. One-way: HTTP/3's three. The rest is room for any that browsers add.
	maxStreams, maxUniStreams = 4, 8
)

// A guest serves HTTP/3 on a quicnet.Listener: one WebTransport session to a connection.
type guest struct {
	origins      web.Origins
	certificates *certificates // nil if they are the user's
	now          func() time.Time
}

func (g *guest) Prepare(identity quicnet.Identity, config *quic.Config) error {
	config.EnableStreamResetPartialDelivery = true
	config.MaxIncomingStreams, config.MaxIncomingUniStreams = maxStreams, maxUniStreams
	identity.TLS.NextProtos = append(identity.TLS.NextProtos, http3.NextProtoH3)
	if identity.Key == nil {
		return nil
	}
	// Native players check the key alone, so they accept the weekly certificates too.
	g.certificates = &certificates{key: identity.Key, now: g.now}
	identity.TLS.Certificates, identity.TLS.GetCertificate = nil, g.certificates.get
	_, err := g.certificates.upcoming()
	return err
}

func (g *guest) Serve(conn *quic.Conn, serve func(peers.Session)) {
	hangUp := func() { _ = conn.CloseWithError(quic.ApplicationErrorCode(http3.ErrCodeNoError), "") } // always nil
	deadline := time.AfterFunc(sessionWait, hangUp)
	defer deadline.Stop()
	var taken atomic.Bool
	server := &webtransport.Server{H3: &http3.Server{MaxHeaderBytes: 8 << 10}, CheckOrigin: g.allows}
	// Safari refuses a server that states no limits. QUIC's own stay in force.
	server.Config = &webtransport.Config{MaxIncomingStreams: maxStreams, MaxIncomingUniStreams: maxUniStreams, MaxIncomingData: 1 << 20}
	server.H3.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if taken.Swap(true) {
			hangUp() // nothing else limits requests
			return
		}
		opened, err := server.Upgrade(w, r)
		if err != nil {
			w.WriteHeader(http.StatusForbidden)
			deadline.Reset(5 * linger)
			return
		}
		deadline.Stop()
		stream := sync.OnceValues(func() (io.ReadWriter, error) { return opened.AcceptStream(context.Background()) })
		serve(&session{Session: opened, Window: quicnet.WindowOf(conn), conn: conn, stream: stream, hangUp: hangUp})
	})
	if server.ServeQUICConn(conn) != nil {
		hangUp()
	}
	_ = server.Close() // the connection has ended
}
