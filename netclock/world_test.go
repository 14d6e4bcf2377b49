package netclock_test

import (
	"log/slog"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const ms = time.Millisecond

var must = linktest.Must

func rtt(d time.Duration) netsim.Profile { return netsim.Symmetric(netsim.Direction{Delay: d / 2}) }

// A world is a host and its clients in virtual time.
type world struct {
	*testing.T
	link    *netsim.Host
	host    *player
	players []*player
	each    func() // after every frame
}

// A player is a clock, with a record of all that it has reported.
type player struct {
	*netclock.Clock
	conn    netclock.Conn
	path    *netsim.Path
	crystal netsim.Clock
	log     strings.Builder

	hertz     float64 // 0 while frozen
	nextFrame time.Time

	ticks        []netclock.Tick
	mostPerFrame int
	jumps        []netclock.Jump
	panics       []time.Duration
	errors       []error
	events       []string
}

// inWorld starts a host. Its link outlasts any clock's timeout.
func inWorld(t *testing.T, config netclock.Config, test func(*world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		t.Cleanup(func() { time.Sleep(time.Minute) }) // lets the packets in flight land
		w := &world{T: t, link: linktest.CloseLater(t, netsim.NewHost())}
		w.link.Timeout = time.Hour
		w.host = w.add(config, w.link)
		test(w)
	})
}

func (w *world) add(config netclock.Config, conn netclock.Conn) *player {
	p := &player{conn: conn, hertz: 60}
	config.Now, config.Logger = p.crystal.Now, slog.New(slog.NewTextHandler(&p.log, nil))
	p.Clock = linktest.Start(w, config, conn)
	note := func(event string) { p.events = append(p.events, event) }
	p.OnTick(func(s netclock.Step) { p.ticks = append(p.ticks, s.Tick) })
	p.OnJump(func(j netclock.Jump) { p.jumps = append(p.jumps, j) })
	p.Synchronizer().OnPanic(func(d time.Duration) { p.panics = append(p.panics, d) })
	p.Synchronizer().OnInitialSync(func() { note("initial") })
	p.OnSynced(func() { note("synced") })
	p.OnDisconnected(func(err error) { note("disconnected"); p.errors = append(p.errors, err) })
	p.OnMatchStarted(func(netclock.MatchStart) { note("start") })
	p.OnMatchEnded(func() { note("end") })
	p.OnPeerJoined(func(netclock.PeerID) { note("joined") })
	p.OnPeerLeft(func(netclock.Departure) { note("left") })
	p.OnClientSynced(func(netclock.PeerID) { note("client") })
	p.OnTickRateMismatch(func(netclock.Mismatch) { note("mismatch") })
	w.players = append(w.players, p)
	return p
}

func (w *world) join(config netclock.Config, profile netsim.Profile) *player {
	path := netsim.NewPath(profile, uint64(len(w.players)))
	p := w.add(config, linktest.CloseLater(w, w.link.Connect(path)))
	p.path = path
	return p
}

// play runs every player's frames for d.
func (w *world) play(d time.Duration) {
	for end := time.Now().Add(d); ; {
		var next *player
		for _, p := range w.players {
			if p.hertz > 0 && (next == nil || p.nextFrame.Before(next.nextFrame)) {
				next = p
			}
		}
		if next == nil || next.nextFrame.After(end) {
			time.Sleep(time.Until(end))
			return
		}
		time.Sleep(time.Until(next.nextFrame))
		synctest.Wait()
		next.frame()
		if w.each != nil {
			w.each()
		}
	}
}

func (p *player) frame() {
	before := len(p.ticks)
	p.nextFrame = time.Now().Add(time.Duration(math.Ceil(1e9 / p.hertz)))
	p.Advance()
	p.mostPerFrame = max(p.mostPerFrame, len(p.ticks)-before)
}

// freeze plays on for d with no frame for p.
func (w *world) freeze(p *player, d time.Duration) {
	hertz := p.hertz
	p.hertz = 0
	w.play(d)
	p.hertz = hertz
}

// errorOf returns a client's simulation time minus the host's, at this instant.
func (w *world) errorOf(p *player) time.Duration { return p.TimeIn(0) - w.host.TimeIn(0) }

func (w *world) wantInStep(p *player) {
	w.Helper()
	if off := p.Tick() - w.host.Tick(); off < -1 || off > 1 || p.Tick() == 0 || w.errorOf(p).Abs() > p.Rate().TickLength() {
		w.Errorf("at tick %d, the host at %d; the error is %v", p.Tick(), w.host.Tick(), w.errorOf(p))
	}
}

func (w *world) wantEvents(p *player, want string) {
	w.Helper()
	if got := strings.Join(p.events, " "); got != want {
		w.Errorf("events: %q, want %q", got, want)
	}
	p.events = nil
}

// wantJumps checks the causes, and that the jumps are exactly the breaks in the ticks.
func (w *world) wantJumps(p *player, causes ...netclock.JumpCause) {
	w.Helper()
	var breaks []netclock.Jump
	for i := 1; i < len(p.ticks); i++ {
		if from, to := p.ticks[i-1], p.ticks[i]; to != from+1 {
			breaks = append(breaks, netclock.Jump{From: from, To: to})
		}
	}
	for i := range min(len(breaks), len(causes)) {
		breaks[i].Cause = causes[i]
	}
	if len(breaks) != len(causes) || !slices.Equal(breaks, p.jumps) {
		w.Errorf("jumps %v and breaks %v, want the causes %v", p.jumps, breaks, causes)
	}
}

func want[T comparable](t testing.TB, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Errorf("%s: got %v, want %v", what, got, wanted)
	}
}

func wantNear[T ~int | ~int64 | ~float64](t testing.TB, what string, got, wanted, tolerance T) {
	t.Helper()
	if near := wanted-tolerance <= got && got <= wanted+tolerance; !near {
		t.Errorf("%s: got %v, want %v ± %v", what, got, wanted, tolerance)
	}
}

// A manual clock is offline, and its time moves only when told.
type manual struct {
	*netclock.Clock
	now linktest.ManualTime
}

func newManual(t testing.TB, config netclock.Config) *manual {
	m := &manual{}
	config.Now, config.SuppressOfflineWarning = m.now.Now, true
	m.Clock = linktest.Start(t, config, netclock.Offline())
	return m
}

func (m *manual) after(d time.Duration) {
	m.now.Add(d)
	m.Advance()
}
