//go:build !js

package weblink

import (
	"os/exec"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/long"
	"github.com/ebitempo/ebitempo/netclock/internal/natlab"
)

func TestInFirefox(t *testing.T) {
	long.Only(t)
	natlab.Run(t, nil, func(lab *natlab.Lab) {
		b := newBrowser(t, func(_, url string) *exec.Cmd { return lab.Firefox(url) })
		allowed := HostOptions{Origins: []string{b.origin}}
		b.join("one host", echo(t, allowed, time.Now, "").JoinString(), "", echoed)
		b.join("a host with another key", echo(t, allowed, time.Now, "").JoinString(), "", echoed)
		_, url := echoWithSocket(t, allowed, "")
		b.join("by a WebSocket URL", url, "", echoedOverSocket)
	})
}
