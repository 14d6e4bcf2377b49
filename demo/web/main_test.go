//go:build !js

package main

import (
	"bytes"
	"context"
	"fmt"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/ebitempo/ebitempo/demo/internal/long"
	"github.com/ebitempo/ebitempo/demo/internal/stage"
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/weblink"
)

// A tab is a page in headless Chromium, which slows hidden tabs as a user's browser does.
type tab struct {
	testing.TB
	ctx context.Context
}

func (t tab) must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newTab(tb testing.TB, prelude, url string) tab {
	ctx, cancel := context.WithTimeout(context.Background(), 4*time.Minute)
	tb.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, chromedp.ExecPath(stage.Need(tb, "chromium")), chromedp.Headless, chromedp.NoFirstRun,
		chromedp.WindowSize(660, 760), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND , EXCLUDE 127.0.0.1"),
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-sync", true),
		chromedp.Flag("disable-popup-blocking", true), chromedp.Flag("enable-unsafe-swiftshader", true))
	tb.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	tb.Cleanup(cancel)
	t := tab{tb, ctx}
	_, err := chromedp.Call(ctx, cdppage.AddScriptToEvaluateOnNewDocument, cdppage.AddScriptToEvaluateOnNewDocumentParams{
		Source: `window.printed = ""; console.log = line => printed += line + "\n"; console.error = line => sessionStorage.errors += line + "\n";` + prelude,
	})
	t.must(err)
	tb.Cleanup(func() {
		if errors := t.eval("sessionStorage.errors ?? ''"); errors != "" {
			tb.Errorf("the console has: %s", errors)
		}
	})
	t.must(chromedp.Do(ctx, chromedp.Navigate(url)))
	return t
}

func (t tab) eval(expression string) string {
	t.Helper()
	text, err := chromedp.Run(t.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	t.must(err)
	return text
}

func (t tab) until(condition string) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); t.eval("!!("+condition+")") != "true"; time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never %s; the page has:\n%s", condition, t.eval("printed.slice(-1500) + document.body.innerText"))
		}
	}
}

// screenshot also saves the picture, if SCREENSHOTS names a folder. It returns the share of it that is brightly lit.
func (t tab) screenshot(name string) (lit float64) {
	data, err := chromedp.Run(t.ctx, chromedp.CaptureScreenshot())
	t.must(err)
	if folder := os.Getenv("SCREENSHOTS"); folder != "" {
		t.must(os.WriteFile(filepath.Join(folder, name+".png"), data, 0o666))
	}
	picture, err := png.Decode(bytes.NewReader(data))
	t.must(err)
	size := picture.Bounds().Size()
	for i := range size.X * size.Y {
		if red, green, _, _ := picture.At(i%size.X, i/size.X).RGBA(); red > 0xc000 && green < 0x8000 { // a hazard's colour
			lit++
		}
	}
	return lit / float64(size.X*size.Y)
}

func TestTheDemoInABrowser(t *testing.T) {
	long.Only(t)
	display := stage.NewDisplay(t)
	_, url, join := startSite(t, "-bots", "0", "-password", "sesame")
	t.Run("without WebTransport", func(t *testing.T) {
		newTab(t, "delete window.WebTransport", url+"#verbose").until(`printed.includes("disconnected: wrong password")`)
	})

	page := newTab(t, "", url+"#verbose&password=sesame&name=Browser")
	page.until(`printed.includes('ship "Browser"')`)
	native := display.Run(stage.Build(t, ".."), "-join", join, "-password", "sesame", "-name", "Native", "-verbose")
	page.until(`printed.includes('ship "Native"')`)
	native.Expect(`^ship "Browser" x 108 y 83`)
	page.must(chromedp.Do(page.ctx, chromedp.MouseClickXY(300, 200)))
	_, err := chromedp.Call(page.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Code: "KeyW", Key: "w", WindowsVirtualKeyCode: 'W'})
	page.must(err)
	native.Expect(`^ship "Browser" x 108 y [1-6]\d `)
	if lit := page.screenshot("playing"); lit < 0.0005 {
		t.Errorf("hazards cover %v of the screen", lit)
	}
	_ = native.Process.Kill()

	page.eval(`window.other = window.open("about:blank")`)
	page.until(`document.hidden`)
	page.eval(`printed = ""`)
	time.Sleep(15 * time.Second)
	page.eval(`other.close()`)
	page.until(`/jump[^]*tick[^]*tick/.test(printed)`)
	if got := page.eval(`printed.match(/^(jump|disconnected).*/gm)`); got != "jump: stall" {
		t.Errorf("after 15 s hidden: %s", got)
	}
}

// BenchmarkClockError takes a minute. Each frame spins for 8 ms beside its rendering, which holds up the pongs.
func BenchmarkClockError(b *testing.B) {
	folder := b.TempDir()
	if err := build(b.Context(), folder); err != nil {
		b.Fatal(err)
	}
	if err := os.Rename(stage.Build(b, "./testdata/probe", "GOOS=js", "GOARCH=wasm"), filepath.Join(folder, "demo.wasm")); err != nil {
		b.Fatal(err)
	}
	site := httptest.NewServer(http.FileServer(http.Dir(folder)))
	defer site.Close()
	host, err := weblink.Listen("127.0.0.1:0", &weblink.HostOptions{Origins: []string{site.URL}})
	if err != nil {
		b.Fatal(err)
	}
	defer func() { _ = host.Close() }()
	clock, _ := netclock.New(netclock.Config{})
	_ = clock.Start(host) // pongs need no frames
	defer clock.Stop()
	clock.Advance()
	origin := float64(time.Now().Add(-clock.TimeIn(0)).UnixMicro()) / 1000

	page := newTab(b, "", fmt.Sprintf("%s#join=%s&name=%f", site.URL, host.JoinString(), origin))
	page.until(`printed.includes("p99")`)
	p99, _ := strconv.ParseFloat(page.eval(`printed.match(/p99 (\S+)/)[1]`), 64)
	frames, _ := strconv.ParseFloat(page.eval(`printed.match(/frames (\S+)/)[1]`), 64)
	b.ReportMetric(p99, "p99-ms")
	b.ReportMetric(frames/40, "frames/s")
	if p99 > 2 {
		b.Errorf("the p99 error is %.2f ms, target 2", p99)
	}
}
