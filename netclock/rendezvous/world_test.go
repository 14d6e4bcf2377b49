package rendezvous_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/traverse"
	"github.com/ebitempo/ebitempo/netclock/netsim/roomsim"
	"github.com/ebitempo/ebitempo/netclock/rendezvous"
)

// A world is a rendezvous in virtual time.
type world struct {
	*testing.T
	internet *roomsim.Internet
	server   *rendezvous.Server
}

func inWorld(t *testing.T, limits rendezvous.Limits, test func(world)) {
	synctest.Test(t, func(t *testing.T) {
		internet := roomsim.New()
		t.Cleanup(func() {
			internet.Close()
			time.Sleep(time.Hour) // lets the last packets land
		})
		server, err := internet.Start(&rendezvous.Options{Limits: limits, Logger: quiet}, nil)
		linktest.Must(t, err)
		test(world{t, internet, server})
	})
}

func (w world) home() *roomsim.Home { return w.internet.NewHome(roomsim.Easy, nil) }

func (w world) dial(from *roomsim.Home) (*traverse.Line, error) {
	o := from.Options(nil)
	line, err := traverse.Dial(w.Context(), o.Network, o.Rendezvous)
	if err == nil {
		w.Cleanup(line.Close)
	}
	return line, err
}

// ask begins a line with a message, and returns the answer.
func (w world) ask(from *roomsim.Home, m signal.Message) (*traverse.Line, signal.Message) {
	w.Helper()
	line, err := w.dial(from)
	linktest.Must(w, err)
	m.Version = signal.Version
	line.Send(m)
	return line, next(line)
}

// next is the zero message if none comes.
func next(line *traverse.Line) signal.Message {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	m, _ := line.Receive(ctx)
	return m
}

// want checks the answer to a message, where the cause "" is any but a refusal.
func (w world) want(from *roomsim.Home, m signal.Message, cause signal.Cause) signal.Message {
	w.Helper()
	_, answer := w.ask(from, m)
	if answer.Kind == "" || answer.Cause != cause {
		w.Fatalf("got %+v, want the cause %q", answer, cause)
	}
	return answer
}
