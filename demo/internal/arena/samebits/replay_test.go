// Package samebits_test plays a stored replay of the demo. .ci/processors runs it on each processor, so it links no QUIC.
package samebits_test

import (
	"bytes"
	_ "embed"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebitempo/ebitempo/demo/internal/arena"
	"github.com/ebitempo/ebitempo/netclock/netplay"
)

// Recorded on amd64 by: go run ./demo/server -mode rollback -bots 8 -rate 45 -duration 70s -record FILE
//
//go:embed testdata/amd64.replay
var recorded []byte

func TestAReplayFromAmd64GivesTheSameBitsAtEveryStoredState(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		replay, err := netplay.OpenReplay(arena.Rules(netplay.Rollback), bytes.NewReader(recorded), nil)
		if err != nil {
			t.Fatal(err)
		}
		replay.OnMismatch(func(m netplay.Mismatch) { t.Errorf("tick %d differs at %s", m.Tick, m.Field) })
		crashes := 0
		netplay.OnEffect(replay, func(arena.Crash, time.Duration) { crashes++ })
		for frames := replay.Length()/(time.Second/5) + 2; frames > 0 && err == nil; frames-- {
			time.Sleep(time.Second / 5)
			err = replay.Update()
		}
		if err != nil || replay.Position() < replay.Length() || replay.Length() < time.Minute || crashes < 10 {
			t.Errorf("%v of play with %d crashes, and %v", replay.Length(), crashes, err)
		}
	})
}
