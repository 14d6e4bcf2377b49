//go:build !js

package main

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/ebitempo/ebitempo/demo/internal/long"
	"github.com/ebitempo/ebitempo/demo/internal/stage"
)

// startSite runs the command, and returns it with its page's URL and its join string.
func startSite(t *testing.T, args ...string) (web *stage.Process, url, join string) {
	stage.Need(t, "chromium")
	web = stage.Run(t, nil, stage.Build(t, "."), args...)
	join = web.Expect(`"join":"([^"]+)"`)[0]
	return web, web.Expect(`^Open (\S+)`)[0], join
}

// frames waits until the game has surely seen an event, however slowly it runs.
func (t tab) frames() {
	t.eval(`window.framesSeen = 0, (function count() { if (++window.framesSeen < 8) requestAnimationFrame(count) })()`)
	t.until(`window.framesSeen >= 8`)
}

// touch sets the fingers that are down.
func (t tab) touch(kind input.DispatchTouchEventType, fingers ...*input.TouchPoint) {
	_, err := chromedp.Call(t.ctx, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: kind, TouchPoints: append([]*input.TouchPoint{}, fingers...)})
	t.must(err)
	t.frames()
}

func (t tab) tap(x, y float64) {
	t.touch("touchStart", &input.TouchPoint{X: x, Y: y})
	t.touch("touchEnd")
}

// press reports whether the browser would still act on the key.
func (t tab) press(code, key string, ctrl bool) (isTheBrowsers bool) {
	event := func(kind string) string {
		defer t.frames()
		return t.eval(fmt.Sprintf(`document.querySelector("canvas").dispatchEvent(
			new KeyboardEvent(%q, {code: %q, key: %q, ctrlKey: %v, bubbles: true, cancelable: true}))`, kind, code, key, ctrl))
	}
	defer event("keyup")
	return event("keydown") == "true"
}

// await waits for a new line that matches.
func (t tab) await(pattern string) {
	t.Helper()
	t.eval(`printed = ""`)
	t.until("/" + pattern + "/m.test(printed)")
}

func (t tab) asks(title string) {
	t.Helper()
	t.until(fmt.Sprintf(`document.querySelector("dialog[open] h1")?.textContent == %q`, title))
}

func (t tab) submit(field, value string) {
	t.eval(fmt.Sprintf(`document.forms[0].elements[%q].value = %q, document.querySelector("button[value=join]").click()`, field, value))
	t.frames()
}

func (t tab) resize(width, height int64) {
	_, err := chromedp.Call(t.ctx, emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{Width: width, Height: height, DeviceScaleFactor: 1, Mobile: true})
	t.must(err)
}

func TestFingersCanPlay(t *testing.T) {
	long.Only(t)
	web, url, _ := startSite(t, "-bots", "0")
	page := newTab(t, "", "about:blank")
	page.resize(390, 756)
	_, err := chromedp.Call(page.ctx, emulation.SetTouchEmulationEnabled, emulation.SetTouchEmulationEnabledParams{Enabled: true})
	page.must(err)
	page.must(chromedp.Do(page.ctx, chromedp.Navigate(url+"#verbose&name=Thumb%20Walker")))
	page.await(`^ship "Thumb Walker" x 108 y 83 shots 0`)

	stick := &input.TouchPoint{X: 150, Y: 250, ID: new(1.0)}
	page.touch("touchStart", stick)
	stick.Y -= 60
	page.touch("touchMove", stick)
	page.touch("touchStart", stick, &input.TouchPoint{X: 306, Y: 636, ID: new(2.0)})
	page.until(`/^ship "Thumb Walker" x 108 y [1-6]\d shots [1-9]/m.test(printed)`)
	page.screenshot("touch")
	stick.X, stick.Y = stick.X-60, stick.Y+60
	page.touch("touchMove", stick)
	page.await(`^ship "Thumb Walker" x [12]?\d `)
	stick.X += 120
	page.touch("touchMove", stick)
	page.touch("touchCancel")
	page.await(`^ship "Thumb Walker" x (\d|\d\d|[1-5]\d\d) [^]*x \1 [^]*x \1 `) // at rest, before the far wall
	page.tap(320, 375)                                                          // opens the panel
	for range 4 {
		page.tap(195, 400) // 200 ms each way
	}
	page.await(`ping [4-9]\d\d$`)
	page.screenshot("touch-panel")
	page.resize(720, 390)
	page.frames()
	page.screenshot("wide-panel")
	page.press("KeyT", "t", false)
	page.must(web.Process.Signal(syscall.SIGINT))
	page.asks("The host has left")
	if top := page.eval(`title.getBoundingClientRect().top >= 0 && dialog.scrollHeight <= dialog.clientHeight`); top != "true" {
		t.Error("the form is cut off")
	}
	page.screenshot("wide-form")
	page.eval(`dialog.close()`)
	page.frames()
	page.screenshot("wide-notice")
	page.tap(360, 200)
	page.asks("Cannot reach the host")
}

func TestThePageAsksForWhatItLacks(t *testing.T) {
	long.Only(t)
	web, url, join := startSite(t, "-bots", "0", "-password", "se+same")
	page := newTab(t, "", url+"#verbose&join=hello")
	page.asks("That is not a match's code or address")
	cut, _, _ := strings.Cut(join, "/")
	for address, cause := range map[string]string{url: "is a web page", cut: "cut short"} {
		page.submit("join", address)
		page.asks("That is not a match's code or address")
		page.until(fmt.Sprintf(`cause.textContent.includes(%q)`, cause))
	}

	page.eval(`location.hash = "verbose"`)
	page.asks("This match has a password")
	page.screenshot("password")
	page.submit("password", "barley")
	page.asks("Wrong password")
	page.submit("password", strings.Repeat("x", 1025))
	page.asks("That password is too long")
	page.eval(`location.hash = "verbose&password=se+same"`)
	page.await(`^ship "Pilot \d{3}"`)
	// A headless window has the focus only by chance, and one without it rightly shows the hint.
	_, err := chromedp.Call(page.ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	page.must(err)
	const showsHint = `getComputedStyle(document.getElementById("keys")).display != "none"`
	page.until("!(" + showsHint + ")")
	page.eval(`corner.focus()`)
	page.until(showsHint)
	page.eval(`document.querySelector("canvas").focus()`)

	page.eval(`printed = ""`)
	for _, key := range [][2]string{{"KeyR", "r"}, {"Digit0", "0"}, {"F5", "F5"}, {"F12", "F12"}, {"Tab", "Tab"}} {
		if !page.press(key[0], key[1], len(key[1]) == 1) {
			t.Errorf("the game took the shortcut with %s", key[1])
		}
	}
	if page.press("Space", " ", false) {
		t.Error("the browser would scroll on Space")
	}

	page.press("KeyN", "n", false)
	page.asks("Join a match")
	page.submit("name", "太郎")
	page.asks("That name cannot be drawn")
	page.submit("name", "Taro")
	page.await(`^ship "Taro"`)

	page.must(web.Process.Signal(syscall.SIGINT))
	page.asks("The host has left")
	page.submit("name", "Taro")
	page.asks("Cannot reach the host")
	_ = web.Wait()
	startSite(t, "-bots", "0", "-password", "se+same", "-port", url[strings.LastIndex(url, ":")+1:len(url)-1])
	page.until(`!dialog.open`)
	page.await(`^ship "Taro"`)
}

func TestAReloadKeepsThePlayerAndASecondTabIsAnother(t *testing.T) {
	long.Only(t)
	for name, script := range map[string]string{"WebTransport": "", "WebSocket": "delete window.WebTransport"} {
		t.Run(name, func(t *testing.T) {
			web, url, _ := startSite(t, "-bots", "0", "-password", "sesame")
			page := newTab(t, script, url+"#verbose")
			page.asks("This match has a password")
			page.eval(`fields.password.value = "sesame"`)
			page.submit("name", "Taro")
			page.await(`^ship "Taro"`)
			page.press("Space", " ", false)
			page.await(`^ship "Taro" .* shots 1 `)
			page.must(chromedp.Do(page.ctx, chromedp.Reload()))
			page.await(`^ship "Taro" .* shots 1 `)
			page.press("Space", " ", false)
			page.await(`^ship "Taro" .* shots 2 `)
			if name := page.eval(`document.forms[0].elements.name.value`); !strings.Contains(name, "Taro") {
				t.Errorf("the page's name is %s", name)
			}
			page.eval(`void window.open(location.href + "&name=Jiro&password=sesame")`) // which gets a copy of this tab's storage
			web.Expect(`"msg":"joined".*"name":"Jiro"`)
		})
	}
}

func TestWithoutWebGL2ThePageSaysSo(t *testing.T) {
	long.Only(t)
	_, url, _ := startSite(t)
	newTab(t, "HTMLCanvasElement.prototype.getContext = () => null", url).until(`document.body.innerText.includes("needs WebGL 2")`)
}
