//go:build !js

package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/web"
	"github.com/ebitempo/ebitempo/netclock/roomlink"
)

type output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(data)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

type program struct {
	Addr, Metrics string
	out           output
	stop          func() error
}

func start(t *testing.T) *program {
	ctx, cancel := context.WithCancel(context.Background())
	p, ended := &program{}, make(chan error)
	go func() {
		ended <- run(ctx, []string{"127.0.0.1:0", "-listen", "127.0.0.1:0", "-metrics", "127.0.0.1:0"}, &p.out)
	}()
	p.stop = sync.OnceValue(func() error {
		cancel()
		return <-ended
	})
	t.Cleanup(func() { _ = p.stop() })
	linktest.Until(t, "the first line", func() bool { return json.Unmarshal([]byte(p.out.String()), p) == nil })
	return p
}

func get(t *testing.T, address string) string {
	response, err := http.Get("http://" + address)
	linktest.Must(t, err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	linktest.Must(t, err)
	return string(body)
}

func TestItServesCountsAndStopsWithNoSecretInItsLog(t *testing.T) {
	p := start(t)
	options := &roomlink.Options{Rendezvous: p.Addr}
	host, err := roomlink.Host("game", options)
	linktest.Must(t, err)
	linktest.CloseLater(t, host)
	player, err := roomlink.Join("game", host.Link(), options)
	linktest.Must(t, err)
	linktest.Next(t, linktest.CloseLater(t, player), netclock.PeerJoined)
	if _, err := roomlink.Join("other", host.Code(), options); !errors.Is(err, roomlink.ErrOtherGame) {
		t.Error(err)
	}

	metrics := get(t, p.Metrics+"/metrics")
	for _, want := range []string{"\nrendezvous_rooms 1\n", `rendezvous_refusals_total{reason="other_game"} 1`, "go_goroutines"} {
		if !strings.Contains(metrics, want) {
			t.Errorf("no %q in:\n%s", want, metrics)
		}
	}
	if health, public := get(t, p.Addr+"/healthz"), get(t, p.Addr+"/metrics"); health != "ok\n" || strings.Contains(public, "rendezvous_") {
		t.Errorf("the public port says %q and %.80q", health, public)
	}

	linktest.Must(t, p.stop())
	log := strings.ToLower(p.out.String())
	_, secret, _ := strings.Cut(host.Link(), host.Code()+".")
	if !strings.Contains(log, `"msg":"stopped","rooms":1`) || strings.Contains(log, strings.ToLower(host.Code()[:4])+"-") || strings.Contains(log, secret) {
		t.Errorf("its log, for %s:\n%s", host.Link(), log)
	}
	linktest.Must(t, host.SendReliable(player.ID(), []byte("we play on")))
	linktest.Next(t, player, netclock.PeerMessage)
}

func TestConnectionsThatSayNothingKeepNobodyOut(t *testing.T) {
	p := start(t)
	var silent []net.Conn
	for range web.MostWaiting + 10 {
		conn, err := net.Dial("tcp", p.Addr)
		linktest.Must(t, err)
		silent = append(silent, linktest.CloseLater(t, conn))
	}
	linktest.Must(t, silent[0].SetReadDeadline(time.Now().Add(5*time.Second))) // sooner than its timeout
	if _, err := silent[0].Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("the oldest: %v", err)
	}
	host, err := roomlink.Host("game", &roomlink.Options{Rendezvous: p.Addr})
	linktest.Must(t, err)
	linktest.Must(t, host.Close())
}

func TestTheAddressChoosesHowToListen(t *testing.T) {
	for args, want := range map[string]string{
		"play.example.com":                     "play.example.com :443",
		"https://Play.Example.com/rendezvous":  "play.example.com :443",
		"play.example.com:5000 -proxied":       "play.example.com:5000 127.0.0.1:4434 plain",
		"203.0.113.7":                          "203.0.113.7 :4434 plain",
		"-cert a.pem -listen :8443 192.0.2.10": "192.0.2.10 :8443",
		"localhost":                            "localhost 127.0.0.1:4434 plain",
	} {
		s, err := parse(strings.Fields(args), io.Discard)
		got := s.address + " " + s.listen
		if s.isPlain {
			got += " plain"
		}
		if err != nil || got != want {
			t.Errorf("%s: got %q and %v, want %q", args, got, err, want)
		}
	}
}

func TestAMistakeGetsOneLine(t *testing.T) {
	for args, want := range map[string]string{
		"":                           "public name or IPv4 address",
		"-room 1 localhost":          "not defined: -room",
		"0.0.0.0":                    "is no name or IPv4 address",
		"127.0.0.1:0 -rooms -1":      "Limits.Rooms",
		"127.0.0.1:0 -cert none.pem": "none.pem",
		"127.0.0.1:0 -listen 127.0.0.1:0 -redis 127.0.0.1:1 -url junk://": "junk://",
		"127.0.0.1:0 -listen 4434":                                        "-listen",
		"127.0.0.1:0 -origins ftp:/oops":                                  "ftp:/oops",
	} {
		if err := run(t.Context(), strings.Fields(args), io.Discard); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}
