//go:build !js

package serve

import (
	"context"
	"expvar"
	"fmt"
	"net"
	"net/http"
	"time"
)

// ServeStatus serves the health, the counters and the join string over HTTP, until ctx ends. Call it once.
func (s *Server) ServeStatus(ctx context.Context, addr string) error {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return err
	}
	expvar.Publish("link", expvar.Func(func() any { return s.Link.Counters() }))
	mux := http.NewServeMux()
	mux.Handle("GET /join", s.Link)
	mux.HandleFunc("GET /healthz", s.health)
	// Not expvar's own handler, which would publish the command line and the password in it.
	mux.HandleFunc("GET /debug/vars", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"link":%v,"memstats":%v}`, expvar.Get("link"), expvar.Get("memstats"))
	})
	s.log.Info("status", "url", "http://"+listener.Addr().String())
	go HTTP(ctx, listener, mux)
	return nil
}

func (s *Server) health(w http.ResponseWriter, _ *http.Request) {
	if last := s.lastTurn.Load(); last == nil || time.Since(*last) > time.Second {
		http.Error(w, "the tick loop is not running", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

// HTTP serves until ctx ends.
func HTTP(ctx context.Context, listener net.Listener, handler http.Handler) {
	server := &http.Server{Handler: handler, ReadTimeout: 10 * time.Second, WriteTimeout: 5 * time.Minute}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	_ = server.Serve(listener) // returns once closed
}
