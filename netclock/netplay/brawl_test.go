package netplay_test

import (
	"fmt"
	"hash/crc32"
	"log/slog"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/long"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netplay/netplaytest"
)

// The game of these tests: ships fly along a line and shoot.

const shipSpeed, shotSpeed, shotLife, teleport = 100, 300, 40, 20_000

type keys struct {
	Move int8
	Fire bool
}

func (k keys) Repeat() keys { return keys{Move: k.Move} }

type world struct {
	Ticks int // that have run in this match
	Ships []ship
	Shots []shot
	Fired int
	Dice  int
	Notes []note // of who came and went, and of the commands
}

type ship struct {
	Player  netplay.PlayerID
	X       int
	Missing bool
}

type shot struct {
	ID     netplay.ID
	Owner  netplay.PlayerID
	X, Age int
}

type note struct {
	Tick   netclock.Tick
	Player netplay.PlayerID
	Text   string
}

type (
	bang     struct{ Owner netplay.PlayerID }
	knockout struct{ Text string }
	say      struct{ Text string }
	leap     struct{ To int }
)

func (w world) Clone() world {
	w.Ships, w.Shots, w.Notes = slices.Clone(w.Ships), slices.Clone(w.Shots), slices.Clone(w.Notes)
	return w
}

func (w *world) ship(player netplay.PlayerID) *ship {
	if i := slices.IndexFunc(w.Ships, func(s ship) bool { return s.Player == player }); i >= 0 {
		return &w.Ships[i]
	}
	return nil
}

// story returns the texts of a player's notes.
func (w *world) story(player netplay.PlayerID) (texts []string) {
	for _, n := range w.Notes {
		if n.Player == player {
			texts = append(texts, n.Text)
		}
	}
	return texts
}

func step(w *world, t netplay.Turn[keys]) {
	w.Ticks++
	w.Dice = t.Rand.IntN(1000)
	seat(w, t)
	for _, p := range t.Players {
		s := w.ship(p.ID)
		s.X += int(p.Input.Move) * shipSpeed
		s.Missing = p.Missing
		if p.Input.Fire {
			w.Fired++
			w.Shots = append(w.Shots, shot{ID: t.NewID(p.ID), Owner: p.ID, X: s.X})
			netplay.Emit(t, p.ID, bang{p.ID})
		}
	}
	for i := range w.Shots {
		w.Shots[i].X += shotSpeed
		w.Shots[i].Age++
	}
	w.Shots = slices.DeleteFunc(w.Shots, func(s shot) bool { return s.Age > shotLife })
	for from, c := range netplay.Commands[say](t) {
		w.Notes = append(w.Notes, note{t.Tick, from, c.Text})
		netplay.EmitConfirmed(t, knockout(c))
	}
	for from, c := range netplay.Commands[leap](t) {
		if s := w.ship(from); s != nil {
			s.X = c.To
		}
	}
}

func seat(w *world, t netplay.Turn[keys]) {
	for _, id := range t.Left {
		w.Ships = slices.DeleteFunc(w.Ships, func(s ship) bool { return s.Player == id })
		w.Notes = append(w.Notes, note{t.Tick, id, "left"})
	}
	for _, id := range t.Joined {
		w.Ships = append(w.Ships, ship{Player: id})
		w.Notes = append(w.Notes, note{t.Tick, id, "joined"})
	}
	for _, id := range t.Returned {
		w.Notes = append(w.Notes, note{t.Tick, id, "returned"})
	}
}

func blend(from, to world, factor float64) world {
	to.Ships = netplay.Pair(from.Ships, to.Ships, func(s ship) netplay.PlayerID { return s.Player }, func(from, to ship) ship {
		to.X, _ = netplay.Glide(from.X, 0, to.X, 0, factor, teleport)
		return to
	})
	to.Shots = netplay.Pair(from.Shots, to.Shots, func(s shot) netplay.ID { return s.ID }, func(from, to shot) shot {
		to.X = netplay.Lerp(from.X, to.X, factor)
		return to
	})
	return to
}

type (
	rules = netplay.Rules[world, keys]
	setup = netplaytest.Setup[keys]
	match = netplaytest.Match[world, keys]
	peer  = netplaytest.Peer[world, keys]
	view  = netplay.View[world]
)

func brawl() rules {
	return rules{Name: "brawl 1", Step: step, Blend: blend, Bot: func(w *world, _ netplay.PlayerID) keys {
		return keys{Move: int8(w.Ticks/50%3 - 1), Fire: w.Ticks%45 == 0}
	}}
}

var quiet = netclock.Config{TickRate: 60, Logger: slog.New(slog.DiscardHandler), SuppressOfflineWarning: true}

// play runs a test at 60 ticks a second, with no log.
func play(t *testing.T, r rules, s setup, test func(t *testing.T, m *match)) {
	t.Helper()
	s.Config.Logger = quiet.Logger
	if s.Config.TickRate == 0 {
		s.Config.TickRate = quiet.TickRate
	}
	netplaytest.Run(t, r, s, test)
}

func idle() keys  { return keys{} }
func right() keys { return keys{Move: 1} }

// A pad is keys that a test presses.
type pad struct{ keys }

func (p *pad) read() keys {
	k := p.keys
	p.Fire = false
	return k
}

// restless turns about three times a second and fires twice.
func restless(seed uint64) func() keys {
	random := rand.New(rand.NewPCG(seed, 1))
	var move int8
	return func() keys {
		if random.IntN(20) == 0 {
			move = int8(random.IntN(3) - 1)
		}
		return keys{move, random.IntN(30) == 0}
	}
}

// gather returns a list that each effect of one type is added to.
func gather[E any](stage netplay.Stage) *[]E {
	var got []E
	netplay.OnEffect(stage, func(e E, _ time.Duration) { got = append(got, e) })
	return &got
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func pause(h netclock.HostControls) error {
	_, err := h.Pause()
	return err
}

func wantStory(t *testing.T, w world, player netplay.PlayerID, want ...string) {
	t.Helper()
	if got := w.story(player); !slices.Equal(got, want) {
		t.Errorf("player %d: %q, want %q", player, got, want)
	}
}

var (
	modes      = []netplay.Mode{netplay.Snapshots, netplay.Rollback, netplay.Lockstep}
	inputModes = modes[1:]
)

func brawlIn(mode netplay.Mode) rules {
	r := brawl()
	r.Mode = mode
	return r
}

// inEachSetup runs a test in each mode.
func inEachSetup(t *testing.T, s setup, test func(t *testing.T, m *match)) {
	t.Helper()
	inModes(t, modes, s, test)
}

func withSnapshots(t *testing.T, s setup, test func(t *testing.T, m *match)) {
	t.Helper()
	inModes(t, modes[:1], s, test)
}

// someOf leaves each test one of its modes, unless the long tests run too. Its name decides which.
func someOf(t *testing.T, modes []netplay.Mode) []netplay.Mode {
	i := int(crc32.ChecksumIEEE([]byte(t.Name()))>>1) % len(modes)
	return long.Or(modes, modes[i:i+1])
}

// firstOf returns every case for the long run, and the first few for the quick one.
func firstOf[T any](few int, cases ...T) []T { return long.Or(cases, cases[:few]) }

// inModes runs a test with a dedicated server and with a host that plays.
func inModes(t *testing.T, modes []netplay.Mode, s setup, test func(t *testing.T, m *match)) {
	t.Helper()
	for _, mode := range someOf(t, modes) {
		for _, s.HostInput = range []func() keys{nil, idle} {
			t.Run(fmt.Sprint(mode, ", host plays ", s.HostInput != nil), func(t *testing.T) { play(t, brawlIn(mode), s, test) })
		}
	}
}
