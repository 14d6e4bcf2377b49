package netplay_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netplay/netplaytest"
)

// broken names the function that panics. Methods can be told in no other way.
var broken atomic.Value

func mayPanic(function string) {
	if broken.Load() == function {
		panic("the secret of " + function)
	}
}

type (
	brittle       struct{ Ticks uint8 }
	brittleKeys   struct{ Move, Tap bool }
	brittleEffect struct{}
)

func (b brittle) Clone() brittle { mayPanic("Clone"); return b }

func (b brittle) AppendBinary(data []byte) ([]byte, error) {
	mayPanic("AppendBinary")
	return append(data, b.Ticks), nil
}

func (b *brittle) UnmarshalBinary(data []byte) error {
	mayPanic("UnmarshalBinary")
	b.Ticks = data[0]
	return nil
}

func (k brittleKeys) Repeat() brittleKeys { mayPanic("Repeat"); return brittleKeys{Move: k.Move} }

func (brittleEffect) VisibleTo(netplay.PlayerID) bool { mayPanic("VisibleTo"); return true }

func brittleRules(mode netplay.Mode) netplay.Rules[brittle, brittleKeys] {
	r := netplay.Rules[brittle, brittleKeys]{
		Name: "brittle", Mode: mode,
		Step: func(w *brittle, t netplay.Turn[brittleKeys]) {
			mayPanic("Step")
			w.Ticks++
			netplay.EmitConfirmed(t, brittleEffect{})
		},
		Start: func() brittle { mayPanic("Start"); return brittle{} },
		Blend: func(_, to brittle, _ float64) brittle { mayPanic("Blend"); return to },
		Legal: func(brittleKeys) bool { mayPanic("Legal"); return true },
		Bot:   func(*brittle, netplay.PlayerID) brittleKeys { mayPanic("Bot"); return brittleKeys{} },
	}
	if mode == netplay.Snapshots {
		r.Hide = func(*brittle, netplay.PlayerID) { mayPanic("Hide") }
	}
	return r
}

func readBrittle() brittleKeys { mayPanic("read"); return brittleKeys{true, true} }

func TestAPanicInAnyFunctionOfTheGamesBecomesItsErrWithTheStack(t *testing.T) {
	t.Parallel()
	defer broken.Store("")
	onHost := []string{"Step", "Start", "Legal", "Bot", "Hide", "AppendBinary", "Repeat", "VisibleTo", "Control"}
	for _, function := range append(onHost, "Blend", "Clone", "UnmarshalBinary", "read", "handler") {
		for i, mode := range append(modes, modes...) {
			if function == "Hide" && mode != netplay.Snapshots {
				continue
			}
			s := netplaytest.Setup[brittleKeys]{Config: quiet, Options: netplay.Options{Bots: 1}}
			if i >= len(modes) {
				s.HostInput = readBrittle
			}
			broken.Store("")
			t.Run(fmt.Sprint(function, " ", mode, " host plays ", s.HostInput != nil), func(t *testing.T) {
				netplaytest.Run(t, brittleRules(mode), s, func(t *testing.T, m *netplaytest.Match[brittle, brittleKeys]) {
					p := m.Join("lan", readBrittle)
					netplay.OnEffect(p.Game, func(brittleEffect, time.Duration) { mayPanic("handler") })
					m.Play(time.Second)
					m.Host.MayFail, p.MayFail = true, true
					broken.Store(function)
					m.Play(time.Second)
					_ = m.Host.Game.Control(func(h netclock.HostControls) { mayPanic("Control"); _ = h.StartMatch(0) }) // it may have stopped
					m.Play(time.Second)
					failed := p
					if slices.Contains(onHost, function) && (function != "Repeat" || !errors.Is(p.Game.Err(), netplay.ErrPanic)) {
						failed = m.Host
					}
					wantError(t, failed.Game.Err(), netplay.ErrPanic, "the secret of "+function, "panics_test.go")
					if err := p.Game.Err(); err == nil || (!errors.Is(err, netplay.ErrPanic) && strings.Contains(err.Error(), "secret")) {
						t.Errorf("the client was told: %v", err)
					}
				})
			})
		}
	}
}

func TestAPanicInLegalOnTheLinksGoroutineEndsThatGameAlone(t *testing.T) {
	t.Parallel()
	for _, mode := range modes {
		host := tallying(mode, nil)
		host.Legal = func(c clicker) bool { return []bool{true}[c.Press] }
		playTally(t, host, tallySetup{}, func(t *testing.T, m *tallyMatch) {
			var keys clicker
			m.Host.MayFail, m.JoinWith(named(t, "lan"), keys.read, tallying(mode, nil), netplay.Options{}).MayFail = true, true
			m.Play(time.Second)
			keys.Press = 7
			m.Play(time.Second)
			wantError(t, m.Host.Game.Err(), netplay.ErrPanic, "index out of range [7]")
		})
	}
}

type panickingFile struct{}

func (panickingFile) Write([]byte) (int, error) { panic("no disk") }

func TestAPanicEndsARecordingOrAReplayAndNothingElse(t *testing.T) {
	t.Parallel()
	var file bytes.Buffer
	netplaytest.Run(t, brittleRules(netplay.Snapshots), netplaytest.Setup[brittleKeys]{Config: quiet}, func(t *testing.T, m *netplaytest.Match[brittle, brittleKeys]) {
		recording, err := m.Host.Game.Record(panickingFile{})
		must(t, err)
		m.Play(time.Second)
		wantError(t, recording.Close(), netplay.ErrPanic, "no disk")
		recording, err = m.Host.Game.Record(&file)
		must(t, err)
		m.Play(time.Second)
		must(t, recording.Close())
	})
	defer broken.Store("")
	for _, function := range []string{"Step", "Blend", "Clone", "VisibleTo", "handler"} {
		synctest.Test(t, func(t *testing.T) {
			broken.Store(function)
			r, err := netplay.OpenReplay(brittleRules(netplay.Snapshots), bytes.NewReader(file.Bytes()), nil)
			must(t, err)
			netplay.OnEffect(r, func(brittleEffect, time.Duration) { mayPanic("handler") })
			for range 10 {
				time.Sleep(7 * ms)
				r.View()
				err = r.Update()
			}
			wantError(t, err, netplay.ErrPanic, "the secret of "+function)
		})
	}
}
