//go:build !js

package roomlink_test

import (
	"bufio"
	"bytes"
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
	"github.com/ebitempo/ebitempo/netclock/netsim/roomsim"
	"github.com/ebitempo/ebitempo/netclock/roomlink"
)

// pipeWriter lets a handler take over one end of a pipe.
type pipeWriter struct {
	*httptest.ResponseRecorder
	conn net.Conn
}

func (p pipeWriter) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	return p.conn, bufio.NewReadWriter(bufio.NewReader(p.conn), bufio.NewWriter(p.conn)), nil
}

// direct is an http.RoundTripper that calls a handler.
type direct struct {
	handler http.Handler
	from    string
}

func (d direct) RoundTrip(r *http.Request) (*http.Response, error) {
	ours, theirs := net.Pipe()
	w := pipeWriter{httptest.NewRecorder(), theirs}
	r.RemoteAddr = d.from
	d.handler.ServeHTTP(w, r)
	return &http.Response{StatusCode: w.Code, Header: w.Header(), Body: ours}, nil
}

// meddle restarts the rendezvous as one that changes every message that it gets, and every Call that it sends.
func (w *world) meddle(change func(*signal.Message)) {
	var turn sync.Mutex
	pass := func(from, to *websocket.Conn, isInbound bool) {
		ctx := context.Background()
		for kind, data, err := from.Read(ctx); err == nil; kind, data, err = from.Read(ctx) {
			m, _ := signal.Decode(data)
			if isInbound || m.Kind == signal.Call {
				turn.Lock()
				change(&m)
				turn.Unlock()
			}
			_ = to.Write(ctx, kind, m.Encode())
		}
		_ = to.CloseNow()
	}
	w.start(nil, func(honest http.Handler) http.Handler {
		return http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
			options := &websocket.DialOptions{HTTPClient: &http.Client{Transport: direct{honest, r.RemoteAddr}}}
			inner, _, err := websocket.Dial(context.Background(), "ws://inside", options) //nolint:bodyclose // Dial owns the body
			if err != nil {
				return
			}
			if outer, err := websocket.Accept(rw, r, nil); err == nil {
				go pass(inner, outer, false)
				pass(outer, inner, true)
			}
		})
	})
}

// otherFingerprint changes the last word of an offer or an answer.
func otherFingerprint(m *signal.Message) {
	i := strings.LastIndex(m.Text, " ") + 1
	m.Text = m.Text[:i] + map[bool]string{true: "b", false: "a"}[m.Text[i] == 'a'] + m.Text[i+1:]
}

func TestARendezvousThatSwapsFingerprintsGetsIntoNoMatchOfALink(t *testing.T) {
	for name, attack := range map[string]struct {
		kind     signal.Kind
		unseals  bool
		reflects bool
	}{
		"the offer": {kind: signal.Offer}, "the answer": {kind: signal.Answer},
		"the offer, as if typed": {kind: signal.Offer, unseals: true}, "the answer, with no seal": {kind: signal.Answer, unseals: true},
		"the answer, by the offer and its seal": {kind: signal.Answer, reflects: true},
	} {
		t.Run(name, func(t *testing.T) {
			inBoth(t, func(w *world) {
				var offer signal.Message
				w.meddle(func(m *signal.Message) {
					if m.Kind == signal.Offer {
						offer = *m
					}
					switch {
					case m.Kind != attack.kind:
					case attack.reflects:
						m.Text, m.Seal = offer.Text, offer.Seal
					case attack.unseals:
						m.Seal = nil
						fallthrough
					default:
						otherFingerprint(m)
					}
				})
				host := w.host(w.home(roomsim.Easy), nil)
				w.wantRefusal(game, host.Link(), w.home(roomsim.Easy).Options(nil), roomlink.ErrUntrusted)
				if time.Sleep(time.Minute); host.Counters().Admitted != 0 || host.Counters().Joining != 0 {
					w.Errorf("%+v", host.Counters())
				}
			})
		})
	}
}

// The seal is worth only as much as the check of the certificate against it.
func TestEachEndChecksTheOthersCertificate(t *testing.T) {
	for _, kind := range []signal.Kind{signal.Offer, signal.Answer} {
		inBoth(t, func(w *world) {
			w.meddle(func(m *signal.Message) {
				if m.Kind == kind {
					otherFingerprint(m)
				}
			})
			host := w.host(w.home(roomsim.Easy), nil)
			player, err := roomlink.Join(game, host.Code(), w.home(roomsim.Easy).Options(nil))
			linktest.Must(w, err)
			linktest.Next(w, linktest.CloseLater(w, player), netclock.PeerLeft)
			if host.Counters().Admitted != 0 {
				w.Errorf("a player is in, with another fingerprint in the %s", kind)
			}
		})
	}
}

func TestTheRendezvousNeverLearnsALinksSecret(t *testing.T) {
	inWorld(t, false, func(w *world) {
		var seen []byte
		w.meddle(func(m *signal.Message) { seen = append(append(append(seen, m.Encode()...), m.Pass...), m.Seal...) })
		host := w.host(w.home(roomsim.Easy), &roomlink.Options{Page: "https://example.com/game#old"})
		player := w.join(host, host.Link(), w.home(roomsim.Easy), nil)
		secret, ok := strings.CutPrefix(host.Link(), "https://example.com/game#join="+host.Code()+".")
		if time.Sleep(time.Second); !ok || player.Link() != host.Link() || len(secret) < 26 {
			w.Fatalf("the links are %s and %s", host.Link(), player.Link())
		}
		w.Stop()
		if !bytes.Contains(seen, []byte(host.Code())) || bytes.Contains(bytes.ToLower(seen), []byte(secret)) {
			w.Errorf("it has seen %s", seen)
		}
	})
}

func TestWithRelayOnlyNeitherEndIsToldTheOthersAddress(t *testing.T) {
	for _, isTheHosts := range []bool{true, false} {
		inBoth(t, func(w *world) {
			told := make(chan string, 1000)
			w.meddle(func(m *signal.Message) { told <- m.Text + m.From })
			hosts, players := w.home(roomsim.Open), w.home(roomsim.Open)
			host := w.host(hosts, &roomlink.Options{RelayOnly: isTheHosts})
			player := w.join(host, host.Code(), players, &roomlink.Options{RelayOnly: !isTheHosts})
			all := host.Counters().Peers[0].Addr
			for range len(told) {
				all += " " + <-told + " "
			}
			for _, address := range []string{hosts.Address().String(), players.Address().String(), " 10."} {
				if strings.Contains(all, address) || !strings.Contains(all, "typ relay") {
					w.Errorf("%s is in %s", address, all)
				}
			}
			if route, _ := player.Route(netclock.HostID); !route.Relayed {
				w.Error(route)
			}
		})
	}
}

func TestNoRendezvousTalksAnEndOutOfRelayOnly(t *testing.T) {
	inBoth(t, func(w *world) {
		w.meddle(func(m *signal.Message) { m.RelayOnly = false })
		host := w.host(w.home(roomsim.Open), nil)
		player := w.join(host, host.Code(), w.home(roomsim.Open), &roomlink.Options{RelayOnly: true})
		if route, _ := player.Route(netclock.HostID); !route.Relayed {
			w.Error(route)
		}
	})
}
