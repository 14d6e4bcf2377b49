// Command peer is one end of a match. It is built against each release and against today's
// code, so it may use only names that the oldest release has.
//
//	peer host IDENTITY-FILE
//	peer join JOIN-STRING
//	peer trace FILE
//
// A host or a client answers each line of its input with its status, as JSON, and ends with its input.
package main

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/predict"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

// A status is described where the test decodes it.
type status struct {
	JoinString, Fingerprint string
	Synced, Paused          bool
	Matches                 int
	Tick, PauseTick         netclock.Tick
	Scale                   float64
	Messages                []string
	Inputs                  map[netclock.Tick]serial
}

// A serial is an input that differs in every tick.
type serial uint32

func (s serial) AppendBinary(b []byte) ([]byte, error) {
	return binary.BigEndian.AppendUint32(b, uint32(s)), nil
}

func (s *serial) UnmarshalBinary(data []byte) error {
	_, err := binary.Decode(data, binary.BigEndian, s)
	return err
}

type peer struct {
	clock  *netclock.Clock
	loop   *predict.Loop
	conn   netclock.Conn
	status status
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func newPeer() *peer {
	// A busy machine must not cause a jump.
	clock := must(netclock.New(netclock.Config{TickRate: 60, StallThreshold: time.Minute}))
	p := &peer{clock: clock, loop: must(predict.New(clock, nil))}
	clock.OnMatchStarted(func(netclock.MatchStart) {
		p.status.Matches++
		p.status.Inputs = map[netclock.Tick]serial{}
	})
	clock.OnMessage(func(m netclock.Message) {
		if m.Reliable {
			p.status.Messages = append(p.status.Messages, string(m.Data))
		}
	})
	clock.OnPeerLeft(func(d netclock.Departure) { log.Print("the other end left: ", d.Err) })
	return p
}

func (p *peer) host(identityFile string) {
	host := must(quiclink.Listen("127.0.0.1:0", &quiclink.Options{IdentityFile: identityFile}))
	p.conn = host
	p.status.JoinString = host.JoinString()
	p.status.Fingerprint = host.Fingerprint()
	inputs := must(predict.NewInputs[serial](p.loop, nil))
	client := netclock.NoPeer
	p.clock.OnClientSynced(func(id netclock.PeerID) {
		client = id
		p.status.Synced = true
	})
	p.clock.OnTick(func(s netclock.Step) { p.record(s.Tick, inputs.From(client, s.Tick)) })
}

func (p *peer) join(joinString string) {
	p.conn = must(quiclink.Connect(joinString, nil))
	var last serial
	inputs := must(predict.NewInputs(p.loop, func(consume bool) serial {
		if consume {
			last++
		}
		return last
	}))
	p.clock.OnSynced(func() { p.status.Synced = true })
	p.clock.OnDisconnected(check)
	p.loop.OnStep(func(s predict.Timing) {
		if !s.Partial {
			p.record(s.Tick, inputs.Own(s.Tick))
		}
	})
}

func (p *peer) record(tick netclock.Tick, input predict.Input[serial]) {
	if !input.Missing {
		p.status.Inputs[tick] = input.Value
	}
}

func (p *peer) do(line string) {
	host := p.clock.Host()
	command, argument, _ := strings.Cut(line, " ")
	switch command {
	case "status":
	case "send":
		check(p.conn.SendReliable(netclock.Everyone, []byte(argument)))
	case "scale":
		check(host.SetScale(must(strconv.ParseFloat(argument, 64))))
	case "pause":
		p.status.PauseTick = must(host.Pause())
	case "resume":
		check(host.Resume())
	case "match":
		check(host.StartMatch(netclock.Tick(must(strconv.Atoi(argument)))))
	default:
		check(fmt.Errorf("no command %q", command))
	}
	p.status.Tick = p.clock.Tick()
	p.status.Paused = p.clock.Paused()
	p.status.Scale = p.clock.Scale()
	check(json.NewEncoder(os.Stdout).Encode(p.status))
}

func (p *peer) run() {
	check(p.clock.Start(p.conn))
	lines := make(chan string)
	go func() {
		defer close(lines)
		for input := bufio.NewScanner(os.Stdin); input.Scan(); {
			lines <- input.Text()
		}
	}()
	frames := time.Tick(4 * time.Millisecond)
	for {
		select {
		case <-frames:
			p.clock.Advance()
		case line, open := <-lines:
			if !open {
				p.clock.Stop()
				check(p.conn.Close())
				return
			}
			p.do(line)
		}
	}
}

func main() {
	mode, argument := os.Args[1], os.Args[2]
	p := newPeer()
	switch mode {
	case "host":
		p.host(argument)
		p.run()
	case "join":
		p.join(argument)
		p.run()
	case "trace":
		printTrace(argument)
	}
}
