package rendezvous_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
	"github.com/ebitempo/ebitempo/netclock/rendezvous"
)

var (
	quiet   = slog.New(slog.DiscardHandler)
	opening = signal.Message{Kind: signal.Open, Pass: []byte("a pass")}
	guess   = signal.Message{Kind: signal.Join, Code: "KD4M-7TWP"}
)

func joining(opened signal.Message) signal.Message {
	return signal.Message{Kind: signal.Join, Code: opened.Token.Code()}
}

func TestRoomsAreLimitedForEachAddressAndInAll(t *testing.T) {
	inWorld(t, rendezvous.Limits{Rooms: 5, RoomsPerAddress: 3}, func(w world) {
		first, second := w.home(), w.home()
		line, _ := w.ask(first, opening)
		for range 2 {
			w.want(first, opening, "")
			w.want(second, opening, "")
		}
		w.want(second, opening, signal.Busy)
		line.Send(signal.Message{Kind: signal.Close})
		time.Sleep(time.Second)
		w.want(second, opening, "")
	})
	inWorld(t, rendezvous.Limits{RoomsPerAddress: 1}, func(w world) {
		home := w.home()
		w.want(home, opening, "")
		w.want(home, opening, signal.Busy)
		w.want(w.home(), opening, "")
	})
}

func TestConnectionsAreLimitedAndASilentOneEnds(t *testing.T) {
	inWorld(t, rendezvous.Limits{Rooms: 2, RoomsPerAddress: 1}, func(w world) {
		for _, want := range []int{4, 6} {
			home := w.home()
			for range 10 {
				_, _ = w.dial(home)
			}
			if got := w.server.Stats().Connections; got != want {
				w.Errorf("%d connections, want %d", got, want)
			}
		}
		if time.Sleep(6 * time.Second); w.server.Stats().Connections != 0 {
			w.Errorf("%+v", w.server.Stats())
		}
	})
}

func TestGuessingIsLimitedForEachAddressAndInAllButLinksStillWork(t *testing.T) {
	inWorld(t, rendezvous.Limits{WrongCodes: 15}, func(w world) {
		first, second, friend := w.home(), w.home(), w.home()
		opened := w.want(w.home(), opening, "")
		for range 20 {
			w.want(first, joining(opened), "") // a right code costs nothing
		}
		for range 10 {
			w.want(first, guess, signal.NoRoom)
		}
		w.want(first, joining(opened), signal.Busy) // or else it could tell a hit from a miss
		w.want(friend, joining(opened), "")
		for range 5 {
			w.want(second, guess, signal.NoRoom)
		}
		w.want(friend, joining(opened), signal.Busy)

		byLink := joining(opened)
		byLink.Pass = []byte("another")
		w.want(first, byLink, signal.NoRoom) // so a made-up pass finds no room out
		byLink.Pass = opening.Pass
		w.want(first, byLink, "")
		time.Sleep(10 * time.Second)
		w.want(first, joining(opened), "")
	})
}

func TestAnAddressCannotAskWithoutEnd(t *testing.T) {
	inWorld(t, rendezvous.Limits{RoomsPerAddress: 2}, func(w world) {
		home, opened := w.home(), w.want(w.home(), opening, "")
		for range 8 {
			line, _ := w.ask(home, joining(opened))
			line.Close()
			time.Sleep(time.Millisecond)
		}
		w.want(home, joining(opened), signal.Busy)
	})
}

func TestACallerCanSayOnlySoMuch(t *testing.T) {
	for want, m := range map[int]signal.Message{
		signal.MaxPerCall: {Kind: signal.Candidate},
		2:                 {Kind: signal.Offer, Text: strings.Repeat("x", 7000)},
		0:                 {Kind: signal.Offer, Text: strings.Repeat("x", signal.MaxSize)},
	} {
		inWorld(t, rendezvous.Limits{}, func(w world) {
			host, opened := w.ask(w.home(), opening)
			caller, _ := w.ask(w.home(), joining(opened))
			next(host)
			for range 100 {
				caller.Send(m)
			}
			got := 0
			for got <= 100 && next(host).Kind != "" {
				got++
			}
			if host.Send(signal.Message{Kind: signal.Ping}); got != want || next(host).Kind != signal.Ping {
				w.Errorf("%d were passed on, want %d, and the host to stay", got, want)
			}
		})
	}
}

func TestAHostReachesOnlyItsOwnCallers(t *testing.T) {
	inWorld(t, rendezvous.Limits{}, func(w world) {
		host, opened := w.ask(w.home(), opening)
		stranger, _ := w.ask(w.home(), opening)
		caller, _ := w.ask(w.home(), joining(opened))
		call := next(host).Call
		stranger.Send(signal.Message{Kind: signal.Answer, Call: call, Text: "the stranger's"})
		time.Sleep(time.Second)
		host.Send(signal.Message{Kind: signal.Answer, Call: call, Text: "the host's"})
		if got := next(caller).Text; got != "the host's" {
			w.Errorf("got %q", got)
		}
	})
}

func TestOnlyTheListedPagesMayConnect(t *testing.T) {
	inWorld(t, rendezvous.Limits{}, func(w world) {
		server, err := w.internet.Start(&rendezvous.Options{Origins: []string{"https://*.example.com"}, Logger: quiet}, nil)
		linktest.Must(w, err)
		for origin, isAllowed := range map[string]bool{"https://play.example.com": true, "": true, "https://example.org": false, "http://play.example.com": false} {
			request, answer := httptest.NewRequest(http.MethodGet, "/", nil), httptest.NewRecorder()
			request.Header = http.Header{"Upgrade": {"websocket"}, "Origin": {origin}}
			if server.ServeHTTP(answer, request); (answer.Code != http.StatusForbidden) != isAllowed {
				w.Errorf("%q gets %d", origin, answer.Code)
			}
		}
	})
}
