package web

import (
	"container/list"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"
)

// MostWaiting is how many connections may have yet to become a WebSocket, from which on a handler's own limits count them.
const MostWaiting = 1024

// NewServer returns an HTTP server that strangers may reach, for a handler that takes WebSockets and gives short answers.
func NewServer(handler http.Handler) *http.Server {
	server := &http.Server{
		Handler: handler, ReadTimeout: 10 * time.Second, WriteTimeout: 10 * time.Second, MaxHeaderBytes: 16 << 10, ConnState: newLobby().note,
		ErrorLog: slog.NewLogLogger(slog.DiscardHandler, 0), // any stranger can cause its lines, and they have addresses
	}
	server.SetKeepAlivesEnabled(false)
	return server
}

// A lobby makes room for a new connection by closing the one that has waited longest. A player's waits for only a few round trips.
type lobby struct {
	mu      sync.Mutex
	waiting list.List
	places  map[net.Conn]*list.Element
}

func newLobby() *lobby { return &lobby{places: map[net.Conn]*list.Element{}} }

func (l *lobby) note(conn net.Conn, state http.ConnState) {
	if secure, ok := conn.(*tls.Conn); ok { // whose own Close may wait
		conn = secure.NetConn()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	switch state {
	case http.StateNew:
		l.places[conn] = l.waiting.PushBack(conn)
	case http.StateHijacked, http.StateClosed:
		l.forget(conn)
	default:
	}
	if l.waiting.Len() > MostWaiting {
		oldest, _ := l.waiting.Front().Value.(net.Conn)
		l.forget(oldest)
		_ = oldest.Close() // it has asked for nothing
	}
}

func (l *lobby) forget(conn net.Conn) {
	if place := l.places[conn]; place != nil {
		l.waiting.Remove(place)
		delete(l.places, conn)
	}
}
