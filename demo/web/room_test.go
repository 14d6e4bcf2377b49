//go:build !js

package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/ebitempo/ebitempo/demo/internal/long"
	"github.com/ebitempo/ebitempo/demo/internal/stage"
	"github.com/ebitempo/ebitempo/netclock/rendezvous"
)

// buildAll fetches every module, for a test that is offline.
func buildAll(t *testing.T) {
	stage.Build(t, "..")
	if err := build(t.Context(), t.TempDir()); err != nil {
		t.Fatal(err)
	}
}

func TestAPageHostsAGameThatATabAndAWindowJoin(t *testing.T) {
	long.Only(t)
	stage.Offline(t, func() { buildAll(t) }, func() {
		_, url, _ := startSite(t, "-bots", "0")
		host := newTab(t, "", url+"#verbose&name=Host")
		host.await(`^ship "Host"`)
		host.screenshot("before-hosting")
		host.eval(`corner.click()`)
		host.until(`invite.open && qr.naturalWidth > 100`)
		host.screenshot("invite")
		code, link := host.eval(`code.textContent`), host.eval(`link.value`)
		if !strings.HasPrefix(link, url+"#join="+code+".") {
			t.Fatalf("the link is %s, for %s", link, code)
		}
		host.eval(`invite.close()`)

		guest := newTab(t, "", link+"&verbose&name=Guest")
		guest.await(`^ship "Host"`)
		guest.press("Space", " ", false)
		host.await(`^ship "Guest" .* shots [1-9]`)
		guest.must(chromedp.Do(guest.ctx, chromedp.Reload()))
		guest.await(`^ship "Guest" .* shots [1-9]`)
		guest.screenshot("guest")
		guest.press("KeyN", "n", false)
		guest.submit("join", "kd4m 7twp")
		guest.asks("No match has that code")
		guest.screenshot("wrong-code")

		native := stage.NewDisplay(t).Run(stage.Build(t, ".."), "-join", link, "-name", "Native", "-verbose")
		native.Expect(`^ship "Host"`)
		host.await(`^ship "Native"`)
		host.press("Space", " ", false)
		native.Expect(`^ship "Host" .* shots [1-9]`)
		host.screenshot("hosting")
		host.press("KeyH", "h", false)
		host.until(`printed.includes("Native hosts now")`)
		host.screenshot("handed-over")
		host.must(chromedp.Do(host.ctx, chromedp.Reload()))
		host.await(`^ship "Host" .* shots [1-9]`)
		_ = native.Process.Kill()
		host.until(`printed.includes("You host now")`)
	})
}

func TestTabsMeetByQuickPlayOverEitherTransport(t *testing.T) {
	long.Only(t)
	web, url, _ := startSite(t, "-bots", "0")
	first := newTab(t, "", url+"#verbose&join=quick&name=First")
	first.await(`^ship "First"`)
	second := newTab(t, "delete window.WebTransport", url+"#verbose&join=quick&name=Second")
	second.await(`^ship "First"`)
	first.press("Space", " ", false)
	second.await(`^ship "First" .* shots 1`)
	first.must(chromedp.Do(first.ctx, chromedp.Reload()))
	first.await(`^ship "First" .* shots 1`)
	first.must(web.Process.Signal(syscall.SIGTERM))
	web.Expect(`"draining","matches":1`)
	second.frames()
	second.screenshot("draining")
}

func TestATabComesBackToItsRoomAndItsSeat(t *testing.T) {
	long.Only(t)
	probe := func() string { return stage.Build(t, "./testdata/roomer", "GOOS=js", "GOARCH=wasm") }
	stage.Offline(t, func() { buildAll(t); probe() }, func() {
		folder := t.TempDir()
		meeting, err := rendezvous.New("127.0.0.1:0", nil)
		if err := errors.Join(err, build(t.Context(), folder), os.Rename(probe(), filepath.Join(folder, "demo.wasm"))); err != nil {
			t.Fatal(err)
		}
		defer func() { _ = meeting.Close() }()
		mux := http.NewServeMux()
		mux.Handle("/rendezvous", meeting)
		mux.Handle("/", http.FileServer(http.Dir(folder)))
		site := httptest.NewServer(mux)
		defer site.Close()

		page := newTab(t, "", site.URL+"/")
		link := func(players string) string {
			page.await(`^\S+ is 1 of ` + players + `$`)
			return page.eval(`printed.match(/^(\S+) is 1 of/m)[1]`)
		}
		lonely := link("1")
		page.must(chromedp.Do(page.ctx, chromedp.Reload()))
		room := link("1")
		if room == lonely {
			t.Error("a room with nobody in it has outlived its tab")
		}
		open := fmt.Sprintf(`void (window.friend = window.open(%q))`, strings.Replace(room, "#", "?friend#", 1))
		page.eval(open)
		link("1 2")
		page.eval(`friend.close()`)
		link("1 2-away")
		page.eval(open)
		link("1 2")
		page.eval(`friend.close()`)
		link("1 2-away")
		crashing, cancel := chromedp.NewContext(page.ctx)
		defer cancel()
		page.must(chromedp.Do(crashing, chromedp.Navigate(room)))
		link("1 2")
		soon, stop := context.WithTimeout(crashing, time.Second)
		defer stop()
		_, _ = chromedp.Call(soon, cdppage.Crash, cdp.Empty{}) // it never answers
		link("1 2-away")
		page.eval(open)
		page.until(`friend.hasWorld`) // which the host's list cannot tell
		page.must(chromedp.Do(page.ctx, chromedp.Reload()))
		if again := link("1 2"); again != room {
			t.Errorf("the reloaded host is in %s, and its friend in %s", again, room)
		}
	})
}
