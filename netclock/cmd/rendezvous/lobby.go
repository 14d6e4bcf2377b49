//go:build !js

package main

import (
	"container/list"
	"crypto/tls"
	"net"
	"net/http"
	"sync"
)

// mostWaiting is how many connections may have yet to become a WebSocket, from which on the rendezvous's own limits count them.
const mostWaiting = 1024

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
	if l.waiting.Len() > mostWaiting {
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
