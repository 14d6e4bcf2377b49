//go:build !js

// Command web builds the demo for the browser, and serves it on loopback beside a host and a rendezvous.
package main

import (
	"context"
	"crypto/rand"
	_ "embed"
	"flag"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/ebitempo/ebitempo/demo/internal/arena"
	"github.com/ebitempo/ebitempo/demo/internal/cli"
	"github.com/ebitempo/ebitempo/demo/internal/serve"
	"github.com/ebitempo/ebitempo/netclock/matchserver"
	"github.com/ebitempo/ebitempo/netclock/rendezvous"
	"github.com/ebitempo/ebitempo/netclock/weblink"
)

//go:embed index.html
var page []byte

// build writes the three files of the site into a folder.
func build(ctx context.Context, folder string) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	compile := exec.CommandContext(ctx, "go", "build", "-o", filepath.Join(folder, "demo.wasm"), "github.com/ebitempo/ebitempo/demo")
	compile.Env, compile.Stderr = append(os.Environ(), "GOOS=js", "GOARCH=wasm"), os.Stderr
	if err := compile.Run(); err != nil {
		return fmt.Errorf("cannot build the demo; run this inside the checkout: %w", err)
	}
	root, err := exec.CommandContext(ctx, "go", "env", "GOROOT").Output()
	if err != nil {
		return err
	}
	loader, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(root)), "lib", "wasm", "wasm_exec.js"))
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(folder, "wasm_exec.js"), loader, 0o666); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, "index.html"), page, 0o666)
}

func run(args []string) error {
	var hosting cli.Hosting
	flags := flag.NewFlagSet("web", flag.ContinueOnError)
	hosting.Register(flags, 3)
	port := flags.Uint("port", 0, "the page's port on loopback; 0 for any")
	out := flags.String("out", "", "write the site into this `folder` instead of serving it")
	if err := hosting.Parse(flags, args); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	fmt.Println("Building the demo for the browser…")
	if *out != "" {
		return build(ctx, *out)
	}
	folder, err := os.MkdirTemp("", "ebitempo-web")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	if err := build(ctx, folder); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", *port))
	if err != nil {
		return err
	}
	origin := "http://" + listener.Addr().String()
	origins := []string{origin, strings.Replace(origin, "127.0.0.1", "localhost", 1)}
	secret := rand.Text()
	meeting, err := rendezvous.New("127.0.0.1:0", &rendezvous.Options{Origins: origins, Secret: secret})
	if err != nil {
		return err
	}
	defer func() { _ = meeting.Close() }()
	mux := http.NewServeMux()
	mux.Handle("GET /rendezvous", meeting)
	mux.Handle("GET /", http.FileServer(http.Dir(folder)))
	site := &http.Server{Handler: mux, ReadTimeout: 10 * time.Second}
	go func() { _ = site.Serve(listener) }() // returns once closed
	defer func() { _ = site.Close() }()
	options := matchserver.Options{Listen: "127.0.0.1:0", Game: cli.GameName, Rendezvous: origin, Secret: secret, Logger: slog.New(slog.NewJSONHandler(os.Stdout, nil))}
	options.Host = weblink.HostOptions{Origins: origins, WebSocketURL: "ws://" + listener.Addr().String() + "/join"}
	options.Host.Link.Admit = cli.Admit(hosting.Password)
	server, err := matchserver.Listen(arena.Rules(hosting.Mode), serve.Setup(hosting), &options)
	if err != nil {
		return err
	}
	mux.Handle("GET /join", server)
	fmt.Println("Open", origin+"/")
	return server.Run(ctx)
}

func main() { cli.Main("web", run) }
