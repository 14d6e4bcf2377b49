package netplay_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netplay/netplaytest"
)

// Each folder of testdata holds replays that a release has recorded, and what they gave when that release played them.
// The game in this file recorded them, so it must not change.

var storeIn = flag.String("store", "", "record the replays of a new release into this folder")

type (
	journal struct {
		Ticks   int
		Places  map[netplay.PlayerID]float32
		Entries []journalEntry
	}
	journalEntry struct {
		Tick   netclock.Tick
		Player netplay.PlayerID
		Text   string
		ID     netplay.ID
		Dice   uint64
		Saw    float32
	}
	journalKeys struct {
		Move  int8
		Write bool
	}
	dictation struct{ Text string }
	scribble  struct{ ID netplay.ID }
)

func (k journalKeys) Repeat() journalKeys { return journalKeys{Move: k.Move} }

func stepJournal(w *journal, t netplay.Turn[journalKeys]) {
	write := func(player netplay.PlayerID, text string) {
		e := journalEntry{t.Tick, player, text, t.NewID(player), t.Rand.Uint64(), netplay.Seen(t, w, player).Places[1]}
		w.Entries = append(w.Entries, e)
		netplay.Emit(t, player, scribble{e.ID})
	}
	w.Ticks++
	for i, players := range [][]netplay.PlayerID{t.Joined, t.Returned, t.Left} {
		for _, id := range players {
			write(id, []string{"joined", "returned", "left"}[i])
		}
	}
	for _, p := range t.Players {
		w.Places[p.ID] += float32(p.Input.Move) / 4
		if p.Input.Write {
			write(p.ID, p.Name)
		}
	}
	for from, d := range netplay.Commands[dictation](t) {
		write(from, d.Text)
	}
}

func journalRules(mode netplay.Mode) netplay.Rules[journal, journalKeys] {
	r := netplay.Rules[journal, journalKeys]{
		Name: "journal", Mode: mode, Step: stepJournal,
		Start: func() journal { return journal{Places: map[netplay.PlayerID]float32{1: 0}} },
		Bot:   func(w *journal, _ netplay.PlayerID) journalKeys { return journalKeys{-1, w.Ticks%97 == 50} },
	}
	if mode == netplay.Snapshots {
		r.Hide = func(*journal, netplay.PlayerID) {} // so that the random numbers have a secret
	}
	return r
}

func writingEvery(ticks int) func() journalKeys {
	read := 0
	return func() journalKeys {
		read++
		return journalKeys{1, read%ticks == 0}
	}
}

// recordJournal plays two matches, with a player who drops out, returns and leaves.
func recordJournal(t *testing.T, mode netplay.Mode) []byte {
	var file bytes.Buffer
	s := netplaytest.Setup[journalKeys]{Config: quiet, HostInput: writingEvery(61), Options: netplay.Options{PlayerName: "Zoë", Bots: 1}}
	s.Config.TickRate = 20
	netplaytest.Run(t, journalRules(mode), s, func(t *testing.T, m *netplaytest.Match[journal, journalKeys]) {
		recording, err := m.Host.Game.Record(&file)
		must(t, err)
		far, near := m.Join("far", writingEvery(7)), m.Join("wifi", writingEvery(43))
		m.Play(3 * time.Second)
		must(t, netplay.Command(far.Game, dictation{"grüß"}))
		near.Path.Cut(12 * time.Second)
		must(t, netplay.Command(near.Game, dictation{"through the cut"}))
		m.Play(18 * time.Second)
		near.Leave()
		m.Play(time.Second)
		must(t, m.Host.Game.Control(func(h netclock.HostControls) { _ = h.StartMatch(0) }))
		m.Play(2 * time.Second)
		must(t, netplay.Command(m.Host.Game, dictation{"again"}))
		m.Play(time.Second)
		m.Settle()
		must(t, recording.Close())
	})
	return file.Bytes()
}

// transcribe plays a replay, and returns each effect and the world of each second.
func transcribe(t *testing.T, file []byte) string {
	var text strings.Builder
	synctest.Test(t, func(t *testing.T) {
		r, err := netplay.OpenReplay(journalRules(netplay.Snapshots), bytes.NewReader(file), nil)
		must(t, err)
		r.OnMismatch(func(m netplay.Mismatch) { t.Errorf("the replay differs: %v", m) })
		netplay.OnEffect(r, func(s scribble, _ time.Duration) { fmt.Fprintln(&text, "effect", s.ID) })
		fmt.Fprintln(&text, "length", r.Length(), "by", r.View().Me)
		written := 0
		for range r.Length()/time.Second + 1 {
			for range 10 {
				time.Sleep(100 * time.Millisecond)
				must(t, r.Update())
			}
			w := r.View().Predicted
			if len(w.Entries) < written {
				written = 0
			}
			fmt.Fprintln(&text, "world", w.Ticks, w.Places, w.Entries[written:])
			written = len(w.Entries)
		}
	})
	return text.String()
}

func TestTheReplaysOfEveryReleasePlayAsTheyDid(t *testing.T) {
	t.Parallel()
	if *storeIn != "" {
		for _, mode := range modes {
			file, name := recordJournal(t, mode), filepath.Join(*storeIn, mode.String())
			must(t, os.WriteFile(name+".replay", file, 0o644))
			must(t, os.WriteFile(name+".txt", []byte(transcribe(t, file)), 0o644))
		}
	}
	names, err := filepath.Glob("testdata/*/*.replay")
	if err != nil || len(names) < len(modes) {
		t.Fatal("found only", names, err)
	}
	for _, name := range names {
		file, err := os.ReadFile(name)
		must(t, err)
		want, err := os.ReadFile(strings.TrimSuffix(name, "replay") + "txt")
		must(t, err)
		if got := transcribe(t, file); got != string(want) {
			t.Errorf("%s gives:\n%s", name, got)
		}
	}
}
