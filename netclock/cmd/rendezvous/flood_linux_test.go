package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/pion/turn/v5"

	"github.com/ebitempo/ebitempo/netclock/internal/long"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
)

const (
	capVariable = "RENDEZVOUS_TEST_CAPPED"
	// A quarter of the default rooms, since each connection is an open file, with all of the relay.
	floodRooms, memoryCap = 2500, 512 << 20
)

func TestMain(m *testing.M) {
	if os.Getenv(capVariable) == "" {
		os.Exit(m.Run())
	}
	if err := syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: memoryCap, Max: memoryCap}); err != nil {
		panic(err)
	}
	main()
}

// A flood comes from loopback, and names other addresses as a proxy would.
type flood struct {
	*testing.T
	url     string
	callers int
}

func (f *flood) dial(from int) *websocket.Conn {
	header := http.Header{"X-Forwarded-For": {fmt.Sprintf("198.18.%d.%d", from>>8, from&255)}}
	socket, _, err := websocket.Dial(f.Context(), f.url, &websocket.DialOptions{HTTPHeader: header}) //nolint:bodyclose // Dial owns the body
	if err != nil {
		return nil
	}
	f.Cleanup(func() { _ = socket.CloseNow() })
	return socket
}

func (f *flood) ask(socket *websocket.Conn, m signal.Message) (answer signal.Message) {
	if m.Version = signal.Version; socket == nil {
		return answer
	}
	ctx, cancel := context.WithTimeout(f.Context(), linktest.Patience)
	defer cancel()
	_ = socket.Write(ctx, websocket.MessageBinary, m.Encode()) // then nothing is read either
	_, data, _ := socket.Read(ctx)
	answer, _ = signal.Decode(data)
	return answer
}

// allocate takes a relayed address, and never gives it back.
func (f *flood) allocate(t signal.Ticket) {
	f.callers++
	socket, err := net.ListenPacket("udp", fmt.Sprintf("127.1.%d.%d:0", f.callers>>8, f.callers&255))
	linktest.Must(f, err)
	defer func() { _ = socket.Close() }()
	client, err := turn.NewClient(&turn.ClientConfig{Conn: socket, TURNServerAddr: t.Relay, Username: t.User, Password: t.Password})
	linktest.Must(f, err)
	defer client.Close()
	linktest.Must(f, client.Listen())
	if relayed, err := client.Allocate(); err == nil {
		f.Cleanup(func() { _ = relayed.Close() })
	}
}

func TestItOutlastsAFloodOfEverythingUnderACapOnMemory(t *testing.T) {
	long.Only(t)
	server := exec.CommandContext(t.Context(), os.Args[0], "127.0.0.1:0", "-listen", "127.0.0.1:0", "-metrics", "127.0.0.1:0", "-rooms", fmt.Sprint(floodRooms))
	server.Env, server.Stderr = append(os.Environ(), capVariable+"=1"), os.Stderr
	out, err := server.StdoutPipe()
	linktest.Must(t, err)
	linktest.Must(t, server.Start())
	var p program
	linktest.Must(t, json.NewDecoder(bufio.NewReader(out)).Decode(&p))
	f := &flood{T: t, url: "ws://" + p.Addr}

	long := strings.Repeat("x", 7000)
	var codes []signal.Code
	for i := range floodRooms + 50 {
		if opened := f.ask(f.dial(i), signal.Message{Kind: signal.Open, Text: long}); opened.Kind == signal.Opened {
			codes = append(codes, opened.Token.Code())
		}
	}
	for i := range 300 { // calls to one room
		f.ask(f.dial(i), signal.Message{Kind: signal.Join, Code: codes[0]})
	}
	for i, code := range codes[1:1100] {
		call := f.ask(f.dial(i), signal.Message{Kind: signal.Join, Code: code})
		for j := 0; j < 8 && call.Kind == signal.Call; j++ {
			f.allocate(call.Ticket)
		}
	}
	for i := range 700 {
		socket := f.dial(i / 20)
		f.ask(socket, signal.Message{Kind: signal.Join, Code: "KD4M-7TWP"})
		f.ask(socket, signal.Message{Text: long + long})
	}
	for i := range floodRooms + 500 { // connections that never finish a message
		if socket := f.dial(i); socket != nil {
			if half, err := socket.Writer(t.Context(), websocket.MessageBinary); err == nil {
				_, _ = half.Write([]byte(long + long[:1100]))
			}
		}
	}

	metrics := get(t, p.Metrics+"/metrics")
	t.Log(regexp.MustCompile(`(?m)^(rendezvous_|process_resident|go_memstats_(stack_inuse|heap_inuse|sys|next_gc)|go_gorou).*`).FindAllString(metrics, -1))
	for _, reason := range []string{"rooms", "calls", "guessing"} {
		if !strings.Contains(metrics, `reason="`+reason+`"`) || len(codes) != floodRooms {
			t.Errorf("the limit %q was not reached, with %d rooms", reason, len(codes))
		}
	}
	linktest.Must(t, server.Process.Signal(syscall.SIGTERM))
	defer time.AfterFunc(linktest.Patience, func() { _ = server.Process.Kill() }).Stop()
	linktest.Must(t, server.Wait())
}
