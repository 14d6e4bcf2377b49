package conformance_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/conformance"
	"github.com/ebitempo/ebitempo/netclock/pipelink"
)

// brokenVariable names the check that a child process runs on its broken transport.
const brokenVariable = "LINKTEST_BROKEN"

// brokenTransports holds, for some of the checks, a run of the suite that must fail there.
var brokenTransports = map[string]func(*testing.T){
	"APipeKeepsMessagesApart": func(t *testing.T) {
		conformance.RunPipes(t, func(context.Context) (client, host pipelink.Pipes, err error) {
			near, far := memoryPipes()
			return pipelink.Pipes{Reliable: truncating{near}}, pipelink.Pipes{Reliable: far}, nil
		})
	},
	"TheHostDecidesWhoJoins": func(t *testing.T) { // netsim's host takes no Admit
		conformance.Run(t, conformance.Transport{Listen: listenNetsim})
	},
	"ReliableMessagesArriveInOrder": withClients(func(c netclock.Conn) netclock.Conn { return dropsEmpty{c} }),
	"ASlowReaderPushesBack":         withClients(func(c netclock.Conn) netclock.Conn { return neverFull{c} }),
}

type truncating struct{ pipelink.Pipe }

func (p truncating) Send(message []byte) error { return p.Pipe.Send(message[:min(len(message), 1500)]) }

type dropsEmpty struct{ netclock.Conn }

func (c dropsEmpty) SendReliable(to netclock.PeerID, data []byte) error {
	if len(data) == 0 {
		return nil
	}
	return c.Conn.SendReliable(to, data)
}

type neverFull struct{ netclock.Conn }

func (c neverFull) SendReliable(to netclock.PeerID, data []byte) error {
	if err := c.Conn.SendReliable(to, data); !errors.Is(err, netclock.ErrQueueFull) {
		return err
	}
	return nil
}

func withClients(wrap func(netclock.Conn) netclock.Conn) func(*testing.T) {
	listen := func(t *testing.T, options conformance.Options) conformance.Network {
		network := listenNetsim(t, options)
		connect := network.Connect
		network.Connect = func(options conformance.Options) (netclock.Conn, error) {
			client, err := connect(options)
			return wrap(client), err
		}
		return network
	}
	return func(t *testing.T) { conformance.Run(t, conformance.Transport{Listen: listen}) }
}

func TestABrokenTransportFails(t *testing.T) {
	if check := os.Getenv(brokenVariable); check != "" {
		brokenTransports[check](t)
		return
	}
	for check := range brokenTransports {
		name := t.Name() + "/" + check
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run", name)
		child.Env = append(os.Environ(), brokenVariable+"="+check)
		output, err := child.CombinedOutput()
		if err == nil || !strings.Contains(string(output), "--- FAIL: "+name) {
			t.Errorf("%s did not fail (%v):\n%s", check, err, output)
		}
	}
}
