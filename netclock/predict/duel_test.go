package predict_test

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"log/slog"
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

// A pad is an input with a held key and a tap.
type pad struct {
	Held   bool
	Tap    uint16 // the number of the press, or 0
	Serial uint16 // the number of the read, if the player is counting
}

func (p pad) Repeat() pad { return pad{Held: p.Held, Serial: p.Serial} }

func (p pad) AppendBinary(b []byte) ([]byte, error) { return binary.Append(b, binary.BigEndian, p) }

func (p *pad) UnmarshalBinary(data []byte) error {
	_, err := binary.Decode(data, binary.BigEndian, p)
	return err
}

// moved returns a ship's place after one tick.
func (p pad) moved(x int64) int64 {
	if p.Held {
		return x + 1
	}
	return x
}

// Terms are the settings of a duel.
type terms struct {
	link    string        // a named profile, or else
	trip    time.Duration // a steady round trip
	seed    uint64        // of the link, and of the phase of the client's frames
	rate    int           // default 30
	hertz   int           // default 60
	every   netclock.Tick // ticks between snapshots, default 1
	lobby   bool
	options predict.Options
}

func (c terms) String() string {
	return fmt.Sprintf("%s rate %d at %d Hz every %d seed %d", cmp.Or(c.link, c.trip.String()), c.rate, c.hertz, c.every, c.seed)
}

// A seat is one end of a duel, with its player.
type seat struct {
	*netclock.Clock
	loop      *predict.Loop
	inputs    *predict.Inputs[pad]
	history   *predict.History[int64]
	snapshots *predict.Snapshots[int64]
	warnings  strings.Builder

	held, counting        bool
	presses, taken, reads uint16
	// used holds the input that this end's player last moved by in each tick of this match.
	used map[netclock.Tick]predict.Input[pad]
	// shots holds the ticks in which each of that player's presses went off on this end.
	shots shotLog

	nextFrame  time.Time
	afterFrame func()
}

type shotLog map[uint16][]netclock.Tick

func (l shotLog) note(in pad, tick netclock.Tick) {
	if in.Tap != 0 {
		l[in.Tap] = append(l[in.Tap], tick)
	}
}

// count returns how many presses went off, and how many shots that made.
func (l shotLog) count() (presses, shots int) {
	for _, ticks := range l {
		shots += len(ticks)
	}
	return len(l), shots
}

func (s *seat) read(consume bool) pad {
	if consume && s.counting {
		s.reads++
	}
	in := pad{Held: s.held, Serial: s.reads}
	if s.taken < s.presses {
		in.Tap = s.taken + 1
		if consume {
			s.taken++
		}
	}
	return in
}

// A duel is a host who plays and one client, written as the manual says.
type duel struct {
	*testing.T
	terms
	host, client *seat
	hub          *netsim.Host
	conn         netclock.Conn
	path         *netsim.Path

	ship    int64                                // the client's, on the host
	ran     map[netclock.Tick]predict.Input[pad] // the client's inputs in this match, on the host
	fired   shotLog                              // the client's, on the host
	quiet   bool                                 // the host sends no snapshots
	refused int                                  // snapshots, on the client
}

// inDuel runs a subtest in virtual time. No frame has run when it begins.
func inDuel(t *testing.T, name string, c terms, test func(*duel)) {
	t.Helper()
	c.rate = cmp.Or(c.rate, 30)
	c.hertz = cmp.Or(c.hertz, 60)
	c.every = cmp.Or(c.every, 1)
	t.Run(strings.TrimSpace(name+" "+c.String()), func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			t.Cleanup(func() { time.Sleep(time.Minute) }) // lets the packets in flight land
			d := &duel{T: t, terms: c}
			d.openHost()
			d.client = d.newSeat(8*ms + time.Duration(c.seed)*3*ms)
			d.client.OnMessage(d.receive)
			d.client.loop.OnStep(d.step)
			d.join()
			test(d)
		})
	})
}

func (d *duel) newSeat(phase time.Duration) *seat {
	s := &seat{used: map[netclock.Tick]predict.Input[pad]{}, shots: shotLog{}, nextFrame: time.Now().Add(phase)}
	logger := slog.New(slog.NewTextHandler(&s.warnings, &slog.HandlerOptions{Level: slog.LevelWarn}))
	var err error
	s.Clock, err = netclock.New(netclock.Config{TickRate: d.rate, StartInLobby: d.lobby, Logger: logger})
	must(d, err)
	d.Cleanup(s.Stop)
	s.loop, err = predict.New(s.Clock, &d.options)
	must(d, err)
	s.inputs, err = predict.NewInputs(s.loop, s.read)
	must(d, err)
	s.history = predict.NewHistory(s.loop, int64(0))
	s.snapshots = predict.NewSnapshots[int64](s.loop)
	s.OnMatchStarted(func(netclock.MatchStart) { clear(s.used) })
	return s
}

// openHost makes a host, in place of any other.
func (d *duel) openHost() {
	d.hub = linktest.CloseLater(d, netsim.NewHost())
	d.host = d.newSeat(3 * ms)
	d.ran = map[netclock.Tick]predict.Input[pad]{}
	d.fired = shotLog{}
	d.host.OnMatchStarted(func(netclock.MatchStart) { clear(d.ran) })
	d.host.OnTick(d.tick)
	must(d, d.host.Start(d.hub))
}

func (d *duel) profile() netsim.Profile {
	if d.link != "" {
		return named(d.T, d.link)
	}
	return rtt(d.trip)
}

func (d *duel) join() {
	d.path = netsim.NewPath(d.profile(), d.seed+1)
	d.conn = linktest.CloseLater(d, d.hub.Connect(d.path))
	must(d, d.client.Start(d.conn))
}

func (d *duel) tick(s netclock.Step) {
	own := d.host.inputs.From(netclock.HostID, s.Tick)
	d.host.used[s.Tick] = own
	d.host.shots.note(own.Value, s.Tick)
	in := d.host.inputs.From(d.conn.ID(), s.Tick)
	d.ran[s.Tick] = in
	d.fired.note(in.Value, s.Tick)
	d.ship = in.Value.moved(d.ship)
	if s.Tick%d.every == 0 && !d.quiet {
		d.host.snapshots.Add(s.Tick, d.ship)
		must(d, d.hub.Send(netclock.Everyone, packState(s.Tick, d.ship)))
	}
}

func packState(tick netclock.Tick, state int64) []byte {
	return binary.AppendVarint(binary.AppendVarint(nil, int64(tick)), state)
}

func unpackState(m netclock.Message) (netclock.Tick, int64) {
	tick, n := binary.Varint(m.Data)
	state, _ := binary.Varint(m.Data[n:])
	return netclock.Tick(tick), state
}

func (d *duel) receive(m netclock.Message) {
	tick, state := unpackState(m)
	restored := d.client.history.Restore(tick, state)
	added := d.client.snapshots.Add(tick, state)
	if !restored || !added {
		d.refused++
	}
}

func (d *duel) step(s predict.Timing) {
	in := d.client.inputs.Own(s.Tick)
	x := d.client.history.At(s.From)
	for range s.Batch {
		x = in.Value.moved(x)
	}
	if !s.Partial {
		d.client.history.Set(s.Tick, x)
		d.client.used[s.Tick] = in
	}
	if s.FirstTime {
		d.client.shots.note(in.Value, s.Tick)
	}
}

func (d *duel) frameLength() time.Duration { return time.Second / time.Duration(d.hertz) }

// play runs both ends' frames for a span of time.
func (d *duel) play(span time.Duration) {
	end := time.Now().Add(span)
	for {
		s := d.client
		if d.host.nextFrame.Before(s.nextFrame) {
			s = d.host
		}
		if s.nextFrame.After(end) {
			time.Sleep(time.Until(end))
			return
		}
		time.Sleep(time.Until(s.nextFrame))
		synctest.Wait()
		s.nextFrame = s.nextFrame.Add(d.frameLength())
		s.Advance()
		if s.afterFrame != nil {
			s.afterFrame()
		}
	}
}

// watch is play with a call after each of one end's frames.
func (d *duel) watch(s *seat, span time.Duration, each func()) {
	s.afterFrame = each
	d.play(span)
	s.afterFrame = nil
}

// freeze leaves out an end's frames for a span of time from now. The later ones keep their phase.
func (d *duel) freeze(s *seat, span time.Duration) {
	s.nextFrame = s.nextFrame.Add(span.Round(d.frameLength()))
}

// troubled returns the duel's link with an episode in both directions.
func (d *duel) troubled(e netsim.Episode) netsim.Profile {
	profile := d.profile()
	profile.Up.Episodes = []netsim.Episode{e}
	profile.Down.Episodes = []netsim.Episode{e}
	return profile
}

// holdUplink keeps back what the client sends for a span of time from now.
func (d *duel) holdUplink(span time.Duration) {
	profile := d.profile()
	profile.Up.Episodes = []netsim.Episode{{Length: span, Hold: true}}
	d.path.Set(profile)
}

// starved plays, and returns the share of the client's frames in which a buffer had nothing to draw.
func (d *duel) starved(span time.Duration, buffer *predict.Snapshots[int64]) float64 {
	var frames, starved float64
	d.watch(d.client, span, func() {
		frames++
		_, _, _, ok := buffer.Between(d.client.loop.Timing().Interpolated)
		if !ok {
			starved++
		}
	})
	return starved / frames
}

// missingSince returns the share of the host's ticks after one that lacked the client's input.
func (d *duel) missingSince(tick netclock.Tick) float64 {
	var ticks, missing float64
	for at, in := range d.ran {
		if at <= tick {
			continue
		}
		ticks++
		if in.Missing {
			missing++
		}
	}
	return missing / ticks
}

// newestOf returns a buffer's newest snapshot, or 0.
func newestOf(buffer *predict.Snapshots[int64]) int64 {
	_, newest, _, _ := buffer.Between(netclock.Position{Tick: math.MaxInt32, Fraction: 1})
	return newest
}

// timeOf returns a position in simulation time.
func (d *duel) timeOf(p netclock.Position) time.Duration {
	return time.Duration(p.Float() * float64(time.Second) / float64(d.rate))
}
