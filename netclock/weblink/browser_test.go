//go:build !js

package weblink

import (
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

	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
)

// The page posts each outcome, and gets its next job in the answer.
const page = `<script src="wasm_exec.js"></script><script type="module">
const go = new Go();
go.run((await WebAssembly.instantiateStreaming(fetch("probe.wasm"), go.importObject)).instance);
for (let outcome = "ready"; ; ) {
	const [join, password] = (await (await fetch("next", {method: "POST", body: outcome})).text()).split(" ");
	outcome = await new Promise(done => probe(join, password, done));
}
</script>`

// A browser is headless Chromium on a page with the probe.
type browser struct {
	*testing.T
	origin         string
	jobs, outcomes chan string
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

func newBrowser(t *testing.T, flags ...string) *browser {
	chromium, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("needs chromium, which is not on the PATH")
	}
	linktest.Must(t, err)
	wasm := filepath.Join(t.TempDir(), "probe.wasm")
	goTool(t, "build", "-o", wasm, "./testdata/probe")

	b, mux := &browser{T: t, jobs: make(chan string), outcomes: make(chan string, 1)}, http.NewServeMux()
	mux.Handle("/wasm_exec.js", http.FileServer(http.Dir(filepath.Join(goTool(t, "env", "GOROOT"), "lib", "wasm"))))
	mux.HandleFunc("/probe.wasm", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, wasm) })
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, page) })
	mux.HandleFunc("/next", func(w http.ResponseWriter, r *http.Request) {
		outcome, _ := io.ReadAll(r.Body)
		b.outcomes <- string(outcome)
		select {
		case job := <-b.jobs:
			fmt.Fprint(w, job)
		case <-r.Context().Done():
		}
	})
	site := httptest.NewServer(mux)
	t.Cleanup(site.Close)
	b.origin = site.URL

	profile, err := os.MkdirTemp("", "chromium") // not TempDir: its helpers may still be writing at the end
	linktest.Must(t, err)
	flags = append(flags, "--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1", "--user-data-dir="+profile, "--remote-debugging-port=0")
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox")
	}
	process := exec.Command(chromium, append(flags, site.URL)...)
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
	b.jobs <- join + " " + password
	b.want(what, want)
}
