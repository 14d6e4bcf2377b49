//go:build !js

package matchserver_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/long"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/matchserver"
	"github.com/ebitempo/ebitempo/netclock/rendezvous/redisstore"
	"github.com/ebitempo/ebitempo/netclock/roomlink"
)

// With childVariable, the test binary is a server that registers there. It prints each code.
const childVariable = "MATCHSERVER_TEST_RENDEZVOUS"

func serveIfChild() {
	if list := os.Getenv(childVariable); list != "" {
		fmt.Println(matchserver.Serve(context.Background(), rules(nil), func(m *match) error {
			fmt.Println(m.Code)
			return forFour(m)
		}, &matchserver.Options{Listen: "127.0.0.1:0", Rendezvous: list}))
		os.Exit(0)
	}
}

type process struct {
	output logBook
	kill   func()
}

func start(t *testing.T, program string, variable string, args ...string) *process {
	p, command := &process{}, exec.Command(program, args...)
	command.Env, command.Stdout, command.Stderr, command.Dir = append(os.Environ(), "RENDEZVOUS_SECRET="+secret, variable), &p.output, &p.output, t.TempDir()
	linktest.Must(t, command.Start())
	p.kill = sync.OnceFunc(func() { _, _ = command.Process.Kill(), command.Wait() })
	t.Cleanup(func() {
		if p.kill(); t.Failed() {
			t.Logf("%s:\n%s", filepath.Base(program), &p.output)
		}
	})
	return p
}

func (p *process) await(t *testing.T, text string) *process {
	t.Helper()
	linktest.Until(t, text, func() bool { return strings.Contains(p.output.String(), text) })
	return p
}

// freePorts are below those that the system gives out by itself, so that they stay free while their programs restart.
func freePorts(t *testing.T, count int) (ports []string) {
	for port := 20_000 + os.Getpid()%10_000; len(ports) < count && port < 32_000; port++ {
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			ports = append(ports, fmt.Sprint(port))
			linktest.Must(t, listener.Close())
		}
	}
	return ports
}

func awaitMetric(t *testing.T, port, line string) {
	t.Helper()
	linktest.Until(t, line, func() bool {
		time.Sleep(50 * time.Millisecond)
		response, err := http.Get("http://127.0.0.1:" + port + "/metrics")
		linktest.Must(t, err)
		defer func() { _ = response.Body.Close() }()
		body, _ := io.ReadAll(response.Body)
		return strings.Contains(string(body), line+"\n")
	})
}

func findRedis(t *testing.T) string {
	redis, err := exec.LookPath("redis-server")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("needs redis-server, version 7 or later")
	}
	linktest.Must(t, err)
	return redis
}

func TestAWrongPasswordForTheStoreIsAnErrorAtOnce(t *testing.T) {
	ports := freePorts(t, 2)
	start(t, findRedis(t), "", "--bind", "127.0.0.1", "--port", ports[0], "--save", "", "--requirepass", "sesame").await(t, "Ready to accept")
	for url, isRefused := range map[string]bool{
		"127.0.0.1:" + ports[0]: true, "redis://:barley@127.0.0.1:" + ports[0]: true, "redis://:sesame@127.0.0.1:" + ports[0]: false, "127.0.0.1:" + ports[1]: false,
	} {
		store, err := redisstore.Open(url)
		if errors.Is(err, netclock.ErrConfig) != isRefused || (err != nil && strings.Contains(err.Error(), "barley")) {
			t.Errorf("%s: %v", url, err)
		}
		if err == nil {
			linktest.Must(t, store.Close())
		}
	}
}

func TestMatchesAndCodesOutliveAnInstanceAServerAndTheStore(t *testing.T) {
	long.Only(t)
	redis := findRedis(t)
	program, ports := filepath.Join(t.TempDir(), "rendezvous"), freePorts(t, 5)
	if output, err := exec.Command("go", "build", "-o", program, "../cmd/rendezvous").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	self, err := os.Executable()
	linktest.Must(t, err)
	startStore := func() *process {
		return start(t, redis, "", "--bind", "127.0.0.1", "--port", ports[0], "--save", "").await(t, "Ready to accept")
	}
	startInstance := func(i int) (*process, *roomlink.Options) {
		at := "127.0.0.1:" + ports[i]
		p := start(t, program, "", "127.0.0.1:0", "-listen", at, "-metrics", "127.0.0.1:"+ports[i+2], "-redis", "127.0.0.1:"+ports[0], "-rooms-per-address", "1000")
		return p.await(t, "listening"), &roomlink.Options{Rendezvous: at}
	}
	both, must := &roomlink.Options{Rendezvous: "127.0.0.1:" + ports[1] + ",127.0.0.1:" + ports[2]}, mustOpen(t)

	// Both servers and a player's own room are at the instance that will be killed.
	store := startStore()
	doomedInstance, first := startInstance(1)
	doomed, survivor := start(t, self, childVariable+"="+both.Rendezvous).await(t, "registered"), start(t, self, childVariable+"="+both.Rendezvous).await(t, "registered")
	host := must(roomlink.Host(gameName, both))
	_, second := startInstance(2)
	awaitMetric(t, ports[4], "rendezvous_servers 2")
	linktest.Next(t, must(roomlink.Join(gameName, host.Code(), second)), netclock.PeerJoined)

	players, lost, orphan := map[string]*player{}, "", (*player)(nil)
	for i := range 20 {
		sides := []*roomlink.Options{first, second, first}[i%2:]
		conn := must(roomlink.NewMatch(gameName, sides[0]))
		linktest.Must(t, must(roomlink.Join(gameName, conn.Code(), sides[1])).Close())
		p := play(t, conn, nil).awaitSeat(t)
		if strings.Contains(survivor.output.String(), conn.Code()) {
			players[conn.Code()] = p
		} else {
			lost, orphan = conn.Code(), p
		}
	}
	if len(players) < 7 || len(players) > 13 {
		t.Errorf("one server has %d of the 20 matches", len(players))
	}
	var quick [2]*roomlink.Conn
	var asking sync.WaitGroup
	for i, side := range []*roomlink.Options{first, second} {
		asking.Go(func() { quick[i], _ = roomlink.QuickPlay(gameName, side) })
	}
	if asking.Wait(); quick[0] == nil || quick[1] == nil || must(quick[0], nil).Code() != must(quick[1], nil).Code() {
		t.Errorf("two who ask at once have %v", quick)
	}

	everyJoinSucceeds := func(when string) {
		var joining sync.WaitGroup
		try := func(what string, join func() (*roomlink.Conn, error)) {
			joining.Go(func() {
				if conn, err := join(); err != nil {
					t.Errorf("%s, %s: %v", when, what, err)
				} else {
					_ = conn.Close()
				}
			})
		}
		for code := range players {
			try("a match's code", func() (*roomlink.Conn, error) { return roomlink.Join(gameName, code, both) })
			try("a new match", func() (*roomlink.Conn, error) { return roomlink.NewMatch(gameName, both) })
		}
		try("quick play", func() (*roomlink.Conn, error) { return roomlink.QuickPlay(gameName, both) })
		try("a player's code", func() (*roomlink.Conn, error) { return roomlink.Join(gameName, host.Code(), both) })
		joining.Wait()
	}
	doomedInstance.kill()
	doomed.kill()
	everyJoinSucceeds("after the kills")
	awaitMetric(t, ports[4], "rendezvous_servers 1")
	if _, err := roomlink.Join(gameName, lost, both); !errors.Is(err, roomlink.ErrNoRoom) {
		t.Errorf("a code of the killed server: %v", err)
	}
	_, first = startInstance(1)
	store.kill()
	startStore()
	everyJoinSucceeds("after the store's restart")
	for code, p := range players {
		linktest.Must(t, must(roomlink.Join(gameName, code, first)).Close())
		p.wantEveryTick(t)
	}

	_, port, _ := strings.Cut(strings.Fields(strings.Split(doomed.output.String(), "listening addr=")[1])[0], ":")
	listen(t, matchserver.Options{Listen: "127.0.0.1:" + port, WebSocket: "127.0.0.1:0"})
	linktest.Until(t, "the end of a lost match", func() bool { return orphan.look().err != nil })
	if err := orphan.look().err; !errors.Is(err, roomlink.ErrNoRoom) {
		t.Errorf("with a new server at the address of its own: %v", err)
	}
}
