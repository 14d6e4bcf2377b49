//go:build unix

package main

import (
	"strconv"
	"syscall"
	"testing"

	"github.com/ebitempo/ebitempo/demo/internal/long"
)

func TestAReconnectionKeepsTheScore(t *testing.T) {
	long.Only(t)
	web, url, _ := startSite(t, "-bots", "0")
	page := newTab(t, "", url+"#verbose&autopilot&name=Ace")
	// last returns what was last printed.
	last := func() (round string, score int) {
		score, _ = strconv.Atoi(page.eval(`[...printed.matchAll(/^ship "Ace".* score (\d+)/gm)].at(-1)[1]`))
		return page.eval(`[...printed.matchAll(/ round (\d+)/g)].at(-1)[1]`), score
	}
	page.await(`^ship "Ace".* score [3-9]`)
	page.must(web.Process.Signal(syscall.SIGSTOP))
	page.until(`printed.includes("disconnected")`)
	roundBefore, before := last()
	page.eval(`window.stale = printed.match(/^ship "Ace".*/gm).at(-1)`)
	page.must(web.Process.Signal(syscall.SIGCONT))
	page.until(`printed.match(/^ship "Ace".*/gm).at(-1) != stale`)
	if round, after := last(); round != roundBefore || after < before-1 { // a hazard may have cost one
		t.Errorf("the score was %d in round %s, and is %d in round %s:\n%s", before, roundBefore, after, round, page.eval("printed.slice(-1500)"))
	}
}
