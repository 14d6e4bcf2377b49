//go:build !js

package weblink

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/natlab"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
)

// The page posts each outcome, and gets its next job in the answer. A job's quirk makes the browser act as another does.
const page = `<script src="wasm_exec.js"></script><script type="module">
let job, latest;
class Transport extends WebTransport {
	constructor(url, options) {
		super(url, options);
		latest = this;
	}
}
const datagrams = WebTransportDatagramDuplexStream.prototype;
const realLimit = Object.getOwnPropertyDescriptor(datagrams, "maxDatagramSize").get;
Object.defineProperty(datagrams, "maxDatagramSize", {get() { return job.Quirk ? 1024 : realLimit.call(this); }});
const realWrite = WritableStreamDefaultWriter.prototype.write;
WritableStreamDefaultWriter.prototype.write = function(data) {
	const isFullDatagram = data.length == 1101 && data[0] == 2;
	const isLost = job.Quirk == "small datagrams" && isFullDatagram;
	return isLost ? Promise.resolve() : realWrite.call(this, data);
};
const go = new Go();
go.run((await WebAssembly.instantiateStreaming(fetch("probe.wasm"), go.importObject)).instance);
for (let outcome = "ready"; ; ) {
	job = await (await fetch("next", {method: "POST", body: outcome})).json();
	window.WebTransport = job.Quirk == "no WebTransport" ? undefined : Transport;
	outcome = await new Promise(done => probe(job.Join, job.Password, done));
	outcome += "; max age " + latest?.datagrams.outgoingMaxAge;
}
</script>`

type job struct{ Join, Password, Quirk string }

// A browser is a headless one, on a page with the probe.
type browser struct {
	*testing.T
	origin   string
	jobs     chan job
	outcomes chan string
}

func goTool(t *testing.T, args ...string) string {
	command := exec.Command("go", args...)
	command.Env = append(os.Environ(), "GOOS=js", "GOARCH=wasm")
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("go %v: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

func newChromium(t *testing.T, flags ...string) *browser {
	chromium := natlab.Need(t, "chromium")
	return newBrowser(t, func(profile, url string) *exec.Cmd {
		flags = append(flags, "--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking", "--disable-component-update",
			"--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1", "--user-data-dir="+profile, "--remote-debugging-port=0")
		if os.Geteuid() == 0 {
			flags = append(flags, "--no-sandbox")
		}
		return exec.Command(chromium, append(flags, url)...)
	})
}

func newBrowser(t *testing.T, command func(profile, url string) *exec.Cmd) *browser {
	wasm := filepath.Join(t.TempDir(), "probe.wasm")
	goTool(t, "build", "-o", wasm, "./testdata/probe")

	b, mux := &browser{T: t, jobs: make(chan job), outcomes: make(chan string, 1)}, http.NewServeMux()
	mux.Handle("/wasm_exec.js", http.FileServer(http.Dir(filepath.Join(goTool(t, "env", "GOROOT"), "lib", "wasm"))))
	mux.HandleFunc("/probe.wasm", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, wasm) })
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, page) })
	mux.HandleFunc("/next", func(w http.ResponseWriter, r *http.Request) {
		outcome, _ := io.ReadAll(r.Body)
		b.outcomes <- string(outcome)
		select {
		case job := <-b.jobs:
			_ = json.NewEncoder(w).Encode(job)
		case <-r.Context().Done():
		}
	})
	site := httptest.NewServer(mux)
	t.Cleanup(site.Close)
	b.origin = site.URL

	profile, err := os.MkdirTemp("", "browser") // not TempDir: its helpers may still be writing at the end
	linktest.Must(t, err)
	process := command(profile, site.URL)
	linktest.Must(t, process.Start())
	t.Cleanup(func() {
		_, _ = process.Process.Kill(), process.Wait()
		site.CloseClientConnections()
		_ = os.RemoveAll(profile)
	})
	b.want("the page", "ready")
	return b
}

func (b *browser) want(what, want string) {
	b.Helper()
	select {
	case got := <-b.outcomes:
		if !strings.Contains(got, want) {
			b.Errorf("%s: got %q, want %q", what, got, want)
		}
	case <-time.After(3 * linktest.Patience):
		b.Fatalf("%s: no word from the browser", what)
	}
}

func (b *browser) join(what, join, password, want string) {
	b.Helper()
	b.jobs <- job{Join: join, Password: password}
	b.want(what, want)
}

func (b *browser) joinWithQuirk(quirk, join, want string) {
	b.Helper()
	b.jobs <- job{Join: join, Quirk: quirk}
	b.want("with "+quirk, want)
}
