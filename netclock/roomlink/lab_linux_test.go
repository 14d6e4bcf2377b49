package roomlink_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/long"
	"github.com/ebitempo/ebitempo/netclock/internal/natlab"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/rendezvous"
	"github.com/ebitempo/ebitempo/netclock/roomlink"
)

// The page posts what the probe prints. With "hide" in its query, it hides itself once it plays.
const page = `<script src="/wasm_exec.js"></script><script type="module">
const query = new URLSearchParams(location.search), go = new Go();
let posted = Promise.resolve();
console.log = line => {
	posted = posted.then(() => fetch("/log/" + query.get("id"), {method: "POST", body: line}));
	if (query.has("hide") && line.startsWith("playing")) open("about:blank");
};
go.argv = JSON.parse(query.get("args"));
go.run((await WebAssembly.instantiateStreaming(fetch("/probe.wasm"), go.importObject)).instance);
</script>`

// A site is a lab whose server has a rendezvous and the probe's page.
type site struct {
	*testing.T
	*natlab.Lab
	mux    *http.ServeMux
	probes int
}

func onSite(t *testing.T, test func(*site)) {
	long.Only(t)
	natlab.Run(t, func(folder string) {
		build := exec.Command("sh", "-ec", `go build -o "$0/probe" ./testdata/probe; GOOS=js GOARCH=wasm go build -o "$0/probe.wasm" ./testdata/probe
			cp "$(go env GOROOT)/lib/wasm/wasm_exec.js" "$0"`, folder)
		if output, err := build.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
	}, func(lab *natlab.Lab) {
		s := &site{T: t, Lab: lab, mux: http.NewServeMux()}
		server, err := rendezvous.New(natlab.Server, nil)
		linktest.Must(t, err)
		s.mux.Handle("/rendezvous", linktest.CloseLater(t, server))
		s.mux.Handle("/", http.FileServer(http.Dir(lab.Folder)))
		s.mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, page) })
		listener, err := net.Listen("tcp", natlab.Server+":80")
		linktest.Must(t, err)
		web := linktest.CloseLater(t, &http.Server{Handler: s.mux, ReadHeaderTimeout: time.Minute})
		go func() { _ = web.Serve(listener) }()
		test(s)
	})
}

// A probe is the lines that one prints.
type probe struct {
	*testing.T
	lines   chan string
	command *exec.Cmd
}

func (s *site) native(router natlab.Router, args ...string) probe {
	command := exec.Command(filepath.Join(s.Folder, "probe"), append([]string{"http://" + natlab.Server}, args...)...)
	p := probe{s.T, make(chan string, 1000), command}
	out, err := command.StdoutPipe()
	linktest.Must(s, err)
	command.Stderr = os.Stderr
	s.Start(s.Home(router), command)
	go func() {
		for lines := bufio.NewScanner(out); lines.Scan(); {
			p.lines <- lines.Text()
		}
	}()
	return p
}

// inBrowser names no rendezvous, so that it is the page's own site.
func (s *site) inBrowser(browser func(string) *exec.Cmd, router natlab.Router, query string, args ...string) probe {
	p := probe{T: s.T, lines: make(chan string, 1000)}
	s.probes++
	s.mux.HandleFunc(fmt.Sprint("/log/", s.probes), func(_ http.ResponseWriter, r *http.Request) {
		line, _ := io.ReadAll(r.Body)
		p.lines <- string(line)
	})
	argv, _ := json.Marshal(append([]string{"probe", ""}, args...))
	p.command = browser(fmt.Sprintf("http://%s/?id=%d&args=%s&%s", natlab.Server, s.probes, url.QueryEscape(string(argv)), query))
	s.Start(s.Home(router), p.command)
	return p
}

// expect waits for the next line that matches, and returns the pattern's groups.
func (p probe) expect(pattern string) []string {
	p.Helper()
	var others []string
	for deadline := time.After(2 * time.Minute); ; {
		select {
		case line := <-p.lines:
			if groups := regexp.MustCompile(pattern).FindStringSubmatch(line); groups != nil {
				p.Log(line)
				return groups[1:]
			}
			if others = append(others, line); !strings.HasPrefix(line, "failed") {
				continue
			}
		case <-deadline:
		}
		p.Fatalf("never %q, but:\n%s", pattern, strings.Join(others, "\n"))
	}
}

func (p probe) wantRoute(want string) {
	p.Helper()
	if got := p.expect(`^playing (.*)`)[0]; !regexp.MustCompile(want).MatchString(got) {
		p.Errorf("its route is %s, want %s", got, want)
	}
}

func wantOneState(probes ...probe) {
	want := probes[0].expect(`^final (.*)`)[0]
	for _, p := range probes[1:] {
		if got := p.expect(`^final (.*)`)[0]; got != want {
			p.Errorf("one ends in %s, and another in %s", want, got)
		}
	}
}

func TestAHiddenTabHostsBrowsersAndANativePlayerBehindRealNATs(t *testing.T) {
	onSite(t, func(s *site) {
		host := s.inBrowser(s.Chromium, natlab.Easy, "hide", "play", "4")
		invitation := host.expect(`^code (\S+) (\S+)`)
		for range 10 { // a tab that is held back has a gap of a second, and a busy machine one of far less
			if gap, _ := strconv.Atoi(host.expect(`^hidden, .* (\d+)`)[0]); gap > 300 {
				t.Fatalf("alone and hidden, the host steps every %d ms", gap)
			}
		}
		chromium := s.inBrowser(s.Chromium, natlab.DirectOnly, "", "play", "4", strings.ToLower(invitation[0]))
		chromium.wantRoute("^WebRTC, direct$")
		native := s.native(natlab.Hard, "play", "4", invitation[0])
		native.wantRoute("^WebRTC, by relay")
		firefox := s.inBrowser(s.Firefox, natlab.NoUDP, "", "play", "4", invitation[1])
		firefox.wantRoute("^WebRTC, by relay over TCP$")
		wantOneState(chromium, native, firefox)
	})
}

func TestANativeHostTakesEveryKindBehindRealNATs(t *testing.T) {
	onSite(t, func(s *site) {
		host := s.native(natlab.Easy, "play", "5")
		code := host.expect(`^code (\S+)`)[0]
		near := s.native(natlab.DirectOnly, "play", "5", code)
		near.wantRoute("^QUIC, direct$")
		far := s.native(natlab.NoUDP, "play", "5", code)
		far.wantRoute("^QUIC, by relay over TCP$")
		chromium := s.inBrowser(s.Chromium, natlab.NoUDP, "", "play", "5", code)
		chromium.wantRoute("^WebRTC, by relay over TCP$")
		firefox := s.inBrowser(s.Firefox, natlab.DirectOnly, "", "play", "5", code)
		firefox.wantRoute("^WebRTC, direct$")
		wantOneState(host, near, far, chromium, firefox)
	})
}

func TestATabAndANativePlayerPlayOnWhenTheHostingTabIsKilled(t *testing.T) {
	onSite(t, func(s *site) {
		host := s.inBrowser(s.Chromium, natlab.Easy, "", "play", "3")
		code := host.expect(`^code (\S+)`)[0]
		tab := s.inBrowser(s.Chromium, natlab.Easy, "", "play", "3", code)
		tab.expect("^playing")
		native := s.native(natlab.Hard, "play", "3", code)
		wantOneState(host, tab, native)
		linktest.Must(t, host.command.Process.Kill())
		const outcome = `^outlived (\{\[0 30 60 60\] \d+\}) hosts: (\w+)`
		if tabs, natives := tab.expect(outcome), native.expect(outcome); tabs[0] != natives[0] || tabs[1] == natives[1] {
			t.Errorf("the tab has %v, and the native player %v", tabs, natives)
		}
	})
}

func TestFirefoxHostsANativePlayer(t *testing.T) {
	onSite(t, func(s *site) {
		host := s.inBrowser(s.Firefox, natlab.Easy, "", "play", "2")
		wantOneState(s.native(natlab.Easy, "play", "2", host.expect(`^code (\S+)`)[0]), host)
	})
}

// It prints the ages of messages in ms, at the median and p99, of which the network takes 50. It has no target, since it runs in real time.
func TestHowFreshChromiumsMessagesAre(t *testing.T) {
	loss, err := strconv.ParseFloat(os.Getenv("LOSS"), 64)
	if err != nil {
		t.Skip("a measurement: set LOSS to a percentage")
	}
	onSite(t, func(s *site) {
		s.Slow(50*time.Millisecond, loss/100)
		chromium := s.inBrowser(s.Chromium, natlab.Easy, "", "flood", "2")
		native := s.native(natlab.DirectOnly, "flood", "2", chromium.expect(`^code (\S+)`)[0])
		t.Log("from Chromium:", native.expect(`^ages (.*)`), "to it:", chromium.expect(`^ages (.*)`))
	})
}

// This is in a lab for the sake of its fixed ports.
func TestHostsWithNoRendezvousRunOneThemselves(t *testing.T) {
	natlab.Run(t, nil, func(*natlab.Lab) {
		must := func(conn *roomlink.Conn, err error) *roomlink.Conn {
			linktest.Must(t, err)
			return linktest.CloseLater(t, conn)
		}
		first, second := must(roomlink.Host(game, nil)), must(roomlink.Host(game, nil))
		linktest.Next(t, must(roomlink.Join(game, second.Code(), nil)), netclock.PeerJoined)
		outside := &roomlink.Options{Rendezvous: natlab.Server, Insecure: true}
		if _, err := roomlink.Join(game, first.Code(), outside); !errors.Is(err, roomlink.ErrRendezvous) {
			t.Errorf("from beyond loopback: %v", err)
		}
		linktest.Must(t, first.Close())
		linktest.Until(t, "the second host's own", func() bool {
			player, err := roomlink.Join(game, second.Code(), nil)
			return err == nil && player.Close() == nil
		})
		linktest.Must(t, second.Close())

		open := must(roomlink.Host(game, &roomlink.Options{OwnAddress: natlab.Server}))
		linktest.Next(t, must(roomlink.Join(game, open.Code(), outside)), netclock.PeerJoined)
		linktest.Next(t, must(roomlink.Join(game, open.Link(), nil)), netclock.PeerJoined)
	})
}
