package main

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/demo/internal/long"
	"github.com/ebitempo/ebitempo/demo/internal/stage"
)

// Both processes stamp their ticks with the machine's clock, which the library never reads.
func TestTwoWindowsAgreeOnTheTick(t *testing.T) {
	long.Only(t)
	display, program := stage.NewDisplay(t), stage.Build(t, ".")
	host := display.Run(program, "-host", "127.0.0.1:0", "-verbose")
	join := host.Expect(`-join (\S+)`)[0]
	host.Expect(`^tick 60 `) // a client that counted from its own start would be far behind
	client := display.Run(program, "-join", join, "-verbose")

	// A busy machine makes a tick late, never early: so each one's earliest shows its clock.
	origin := func(p *stage.Process) time.Duration {
		var origins []time.Duration
		for range 20 { // of which a busy machine runs few on time
			line := p.Expect(`^tick (\d+) at (\d+)`)
			tick, _ := strconv.ParseInt(line[0], 10, 64)
			at, _ := strconv.ParseInt(line[1], 10, 64)
			origins = append(origins, time.Duration(at)*time.Microsecond-time.Duration(tick)*time.Second/30)
		}
		return slices.Min(origins)
	}
	apart := origin(client) - origin(host)
	if t.Log("apart by", apart); apart.Abs() > time.Second/30 {
		t.Error("that is more than a tick")
	}
}

func TestRealKeysMoveAShipThatAnotherProcessSees(t *testing.T) {
	long.Only(t)
	program := stage.Build(t, ".")
	watcher := stage.NewDisplay(t).Run(program, "-host", "127.0.0.1:0", "-bots", "0", "-verbose")
	display, join := stage.NewDisplay(t), watcher.Expect(`-join (\S+)`)[0]
	watcher.Expect(`^ship "Player"`) // has taken the first seat
	display.Run(program, "-join", ` "`+join+`" `, "-name", "Keys\x1b\n")
	watcher.Expect(`^ship "Keys" x 595 y 235 shots 0`) // at home in the second seat
	display.Do("mousemove", "640", "360", "sleep", "1", "key", "space", "keydown", "s")
	watcher.Expect(`^ship "Keys" x 595 y (4\d\d|[23][4-9]\d) shots 1`)
}

func TestTwoShareAKeyboardAndHaveTheirShipsBackAfterACrash(t *testing.T) {
	long.Only(t)
	program := stage.Build(t, ".")
	watcher := stage.NewDisplay(t).Run(program, "-host", "127.0.0.1:0", "-bots", "0", "-verbose")
	display, join := stage.NewDisplay(t), watcher.Expect(`-join (\S+)`)[0]
	game := display.Run(program, "-join", join, "-name", "Keys", "-two", "-verbose")
	game.Expect(`^ship "Keys 2"`)
	display.Do("mousemove", "640", "360", "sleep", "1", "key", "--delay", "1000", "space", "Return", "Return")
	watcher.Expect(`^ship "Keys 2" .* shots 2 `)
	_ = game.Process.Kill()
	_, _ = game.Process.Wait() // until then, it is a window that is open
	start := time.Now()
	game = display.Run(program, "-join", join, "-name", "Keys", "-two", "-verbose")
	game.Expect(`^ship "Keys" .* shots 1 `)
	t.Log("it is back after", time.Since(start))
	display.Do("sleep", "1", "key", "--delay", "1000", "space", "Return")
	watcher.Expect(`^ship "Keys" .* shots 2 `)
	watcher.Expect(`^ship "Keys 2" .* shots 3 `)
	display.Run(program, "-join", join, "-name", "Other")
	watcher.Expect(`^ship "Other"`)
}

func TestTheDefaultWindowAndTheExamplesRun(t *testing.T) {
	long.Only(t)
	display := stage.NewDisplay(t)
	game := display.Run(stage.Build(t, "."), "-verbose")
	game.Expect(`^ship "(Left|Right)"`)
	display.Do("mousemove", "640", "360", "key", "--delay", "150", "o", "g", "i", "p", "1", "2", "3", "7", "9", "c", "z", "x", "z", "r")
	game.Expect(`INFO left .*name=Left`)
	game.Expect(`INFO joined .*name=Left`)
	_ = game.Process.Kill()

	hello := stage.Build(t, "./examples/hello")
	display.Run(hello, display.Run(hello).Expect(`^(\S+@\S+)`)[0]).Expect("synced")
	display.Run(stage.Build(t, "./examples/predict")).Expect("synced")
}

func TestAJoinerTakesTheHostsModeAndCanWatchWhatItRecorded(t *testing.T) {
	long.Only(t)
	display, program, file := stage.NewDisplay(t), stage.Build(t, "."), filepath.Join(t.TempDir(), "match.replay")
	host := stage.Run(t, nil, stage.Build(t, "./server"), "-listen", "127.0.0.1:0", "-mode", "Lockstep")
	client := display.Run(program, "-join", host.Expect(`"join":"([^"]+)"`)[0], "-name", "Star", "-record", file, "-verbose")
	for range 4 {
		client.Expect(`^ship "Star"`)
	}
	_ = client.Process.Kill() // as a crash would
	display.Run(program, "-replay", file, "-verbose").Expect(`^ship "Star"`)
}

func TestTheNetplayExampleIsAlmostAllRulesAndDrawing(t *testing.T) {
	source, err := os.ReadFile("examples/netplay/main.go")
	if err != nil {
		t.Fatal(err)
	}
	_, rest, _ := strings.Cut(string(source), "// The rest.")
	if lines := len(regexp.MustCompile(`(?m)^.+$`).FindAllString(rest, -1)); lines == 0 || lines > 40 {
		t.Errorf("%d lines are neither rules nor drawing", lines)
	}
	if call := regexp.MustCompile(`IsHost|OnMessage|Send`).Find(source); call != nil {
		t.Errorf("it calls %s", call)
	}
}

func TestWithNoDisplayTheMessagePointsToTheServer(t *testing.T) {
	long.Only(t)
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can lack a display")
	}
	stage.Run(t, []string{"DISPLAY=", "WAYLAND_DISPLAY="}, stage.Build(t, ".")).Expect(`^demo: cannot open a window .*go run ./demo/server$`)
}

func TestAMistakeGetsOneClearLine(t *testing.T) {
	for want, args := range map[string][]string{
		"not defined: -joint; -h lists": {"-joint", "x"},
		`"oops" belongs to no flag`:     {"oops"},
		"not both":                      {"-host", "a", "-join", "b"},
		"-room goes with neither":       {"-room", "-join", "b"},
		"no code has a '0'":             {"-join", "KD4M-7TW0"},
		"-bots is 9":                    {"-bots", "9"},
		"-tps is -1":                    {"-tps", "-1"},
		"there are lan, broadband":      {"-link", "wlan"},
		"was it copied whole":           {"-join", "abc@127.0.0.1:1"},
		"the modes are snapshots":       {"-mode", "ggpo"},
		"-replay goes with none":        {"-replay", "a", "-join", "b"},
		"does not begin as a replay":    {"-replay", "main.go"},
		"would replace":                 {"-record", "main.go"},
		"is not host:port":              {"-host", "4433"},
	} {
		if err := run(args); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%v: got %v, want %s", args, err, want)
		}
	}
}

func TestAWrappedGameSeesEachRealPressOnce(t *testing.T) {
	long.Only(t)
	display := stage.NewDisplay(t)
	game := display.Run(stage.Build(t, "./examples/wrap"))
	game.Expect("ready")
	display.Do("mousemove", "640", "360", "sleep", "0.5")
	for range 10 { // one at a time, since Ebitengine takes two in one slow frame for one
		display.Do("key", "space", "sleep", "0.1")
		game.Expect("^press ")
	}
	display.Do("key", "Escape")
	if presses := game.Expect(`^(\d+) presses`)[0]; presses != "10" {
		t.Errorf("saw %s of 10 presses", presses)
	}
}
