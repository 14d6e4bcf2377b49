package ebitenhook_test

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/ebitenhook"
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

func TestAHookThatLacksTheGamesLoopWarnsOnce(t *testing.T) {
	for name, c := range map[string]struct {
		hookFirst, given bool
		warnings         int
	}{
		"left out":                   {warnings: 1},
		"left out of an older hook":  {hookFirst: true, warnings: 1},
		"given, as the manual shows": {given: true},
	} {
		var log strings.Builder
		config := netclock.Config{Logger: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelWarn}))}
		inEngine(t, 60, config, func(e *engine) {
			if c.hookFirst {
				e.attach(nil)
			}
			loop, err := predict.New(e.clock, nil)
			must(e, err)
			_, err = predict.NewInputs[shot](loop, nil)
			must(e, err)
			switch {
			case c.given:
				e.attach(&ebitenhook.Options{Prediction: loop})
			case !c.hookFirst:
				e.attach(nil)
			}
			must(e, e.clock.Start(netclock.Offline()))
			e.play(3*time.Second, 60)
		})
		if strings.Count(log.String(), "\n") != c.warnings || strings.Contains(log.String(), "Prediction") != (c.warnings > 0) {
			t.Errorf("%s: want %d warnings that name the option, got %q", name, c.warnings, log.String())
		}
	}
}

func TestAForgottenStartIsLoggedOnce(t *testing.T) {
	for menu, warnings := range map[time.Duration]int{time.Second: 0, 10 * time.Second: 1} {
		var log strings.Builder
		config := netclock.Config{Logger: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelWarn}))}
		inEngine(t, 60, config, func(e *engine) {
			e.attach(nil)
			e.play(menu, 60)
			must(e, e.clock.Start(netclock.Offline()))
			e.play(5*time.Second, 60)
			e.clock.Stop()
			e.play(5*time.Second, 60)
		})
		if got := strings.Count(log.String(), "call Start"); got != warnings {
			t.Errorf("started after %v: want %d warnings, got %q", menu, warnings, log.String())
		}
	}
}
