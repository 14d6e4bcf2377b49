//go:build !js

// Command web builds the demo for the browser, and serves it on loopback beside a host and a rendezvous.
package main

import (
	"context"
	_ "embed"
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/ebitempo/ebitempo/demo/internal/cli"
	"github.com/ebitempo/ebitempo/demo/internal/serve"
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
	options := weblink.HostOptions{Origins: origins, WebSocketURL: "ws://" + listener.Addr().String() + "/join", Link: hosting.LinkOptions()}
	server, err := serve.New("127.0.0.1:0", options, hosting)
	if err != nil {
		return err
	}
	meeting, err := rendezvous.New("127.0.0.1:0", &rendezvous.Options{Origins: origins})
	if err != nil {
		return err
	}
	defer func() { _ = meeting.Close() }()
	mux := http.NewServeMux()
	mux.Handle("GET /rendezvous", meeting)
	mux.Handle("GET /join", server.Link)
	mux.Handle("GET /", http.FileServer(http.Dir(folder)))
	go serve.HTTP(ctx, listener, mux)
	fmt.Println("Open", origin+"/")
	return server.Run(ctx)
}

func main() { cli.Main("web", run) }
