package netplay_test

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
)

type replay = netplay.Replay[world, keys]

// record returns a function that ends the recording and gives its bytes.
func record(t *testing.T, p *peer) (finish func() []byte) {
	t.Helper()
	var file bytes.Buffer
	recording, err := p.Game.Record(&file)
	must(t, err)
	return func() []byte {
		must(t, recording.Close())
		return file.Bytes()
	}
}

// open fails the test if the replay comes to differ from what was recorded.
func open(t *testing.T, r rules, file []byte) *replay {
	t.Helper()
	opened, err := netplay.OpenReplay(r, bytes.NewReader(file), nil)
	must(t, err)
	opened.OnMismatch(func(m netplay.Mismatch) { t.Errorf("the replay differs: %v", m) })
	return opened
}

// watch plays a replay for a time, at 60 frames a second.
func watch(t *testing.T, r *replay, d time.Duration) view {
	t.Helper()
	for end := time.Now().Add(d); time.Now().Before(end); time.Sleep(min(time.Second/60, time.Until(end))) {
		must(t, r.Update())
	}
	return r.View()
}

// watchAll runs every tick, where a Seek would skip to the last keyframe.
func watchAll(t *testing.T, r *replay) world {
	t.Helper()
	must(t, r.SetSpeed(100))
	return watch(t, r, r.Length()/100+time.Second).Predicted
}

func wantSame(t *testing.T, got, want world) {
	t.Helper()
	for _, w := range []*world{&got, &want} { // an empty slice is as good as none
		w.Ships, w.Shots, w.Notes = append([]ship{}, w.Ships...), append([]shot{}, w.Shots...), append([]note{}, w.Notes...)
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestAReplayEndsAsTheMatchDidWithItsEffects(t *testing.T) {
	t.Parallel()
	inEachSetup(t, setup{Options: netplay.Options{Bots: 1}}, func(t *testing.T, m *match) {
		finish := record(t, m.Host)
		p := m.Join("mobile", restless(1))
		m.Play(5 * time.Second)
		must(t, netplay.Command(p.Game, say{"for the record"}))
		m.Join("wifi", restless(2))
		m.Play(5 * time.Second)
		w := m.Settle()
		r := open(t, brawl(), finish())
		bangs, knockouts := gather[bang](r), gather[knockout](r)
		wantSame(t, watchAll(t, r), w)
		if len(*bangs) < w.Fired-1 || len(*bangs) > w.Fired || len(*knockouts) != 1 || r.View().Me != m.Host.View.Me {
			t.Errorf("%d of %d shots, %v, as player %d", len(*bangs), w.Fired, *knockouts, r.View().Me)
		}
	})
}

func TestAClientThatRunsEveryInputCanRecord(t *testing.T) {
	t.Parallel()
	inEachSetup(t, setup{}, func(t *testing.T, m *match) {
		p := m.Join("mobile", restless(1))
		if p.Game.Loop() != nil {
			_, err := p.Game.Record(io.Discard)
			wantError(t, err, netclock.ErrNotHost, "snapshots")
			return
		}
		finish := record(t, p)
		_, err := p.Game.Record(io.Discard)
		wantError(t, err, netclock.ErrStarted, "being recorded")
		m.Play(3 * time.Second)
		control(t, m, netclock.HostControls.EndMatch)
		m.Play(time.Second)
		control(t, m, func(h netclock.HostControls) error { return h.StartMatch(0) })
		m.Play(2 * time.Second)
		w := m.Settle()
		r := open(t, brawl(), finish())
		wantSame(t, watchAll(t, r), w)
		if r.Length() < 4*time.Second || r.View().Me != p.View.Me {
			t.Errorf("both matches take %v, as player %d", r.Length(), r.View().Me)
		}
	})
}

func TestAReplayJudgesShotsAsTheHostDid(t *testing.T) {
	t.Parallel()
	r := brawl()
	r.Step = func(w *world, t netplay.Turn[keys]) {
		for _, p := range t.Players {
			if seen := netplay.Seen(t, w, p.ID); len(seen.Ships) > 0 {
				w.Fired += seen.Ships[0].X % 7
			}
		}
		step(w, t)
	}
	play(t, r, setup{HostInput: restless(1)}, func(t *testing.T, m *match) {
		m.Join("far", restless(2))
		m.Play(3 * time.Second)
		finish := record(t, m.Host)
		m.Play(18 * time.Second)
		w := m.Settle()
		wantSame(t, watchAll(t, open(t, r, finish())), w)
	})
}

// flight returns a replay in which a ship flies to the right for about half a minute.
func flight(t *testing.T) (file []byte) {
	t.Helper()
	play(t, brawl(), setup{HostInput: right}, func(t *testing.T, m *match) {
		m.Play(time.Second)
		finish := record(t, m.Host)
		m.Play(30 * time.Second)
		file = finish()
	})
	return file
}

func TestAReplayPausesSpeedsUpAndSeeks(t *testing.T) {
	t.Parallel()
	file := flight(t)
	synctest.Test(t, func(t *testing.T) {
		runs, counted := 0, brawl()
		counted.Step = func(w *world, t netplay.Turn[keys]) {
			runs++
			step(w, t)
		}
		r := open(t, counted, file)
		start := own(r.View()).X
		wantAt := func(want time.Duration) {
			t.Helper()
			if ticks := float64(own(r.View()).X-start) / shipSpeed; (r.Position()-want).Abs() > time.Millisecond || ticks-want.Seconds()*60 > 0.02 || want.Seconds()*60-ticks > 0.02 {
				t.Errorf("at %v the ship has flown for %.2f ticks, want %v", r.Position(), ticks, want)
			}
		}
		for _, c := range []struct {
			speed float64
			want  time.Duration
		}{{1, time.Second}, {0, time.Second}, {0.01, 1010 * time.Millisecond}, {4, 5010 * time.Millisecond}} {
			must(t, r.SetSpeed(c.speed))
			watch(t, r, time.Second)
			wantAt(c.want)
		}
		for _, to := range []time.Duration{23_900, 23_905, 2, 8000, 16_001, 7999, 0, 29_000} {
			runs = 0
			must(t, r.Seek(to*time.Millisecond))
			wantAt(to * time.Millisecond)
			if runs > 8*60 {
				t.Errorf("a seek to %d ms ran %d Steps", to, runs)
			}
		}
		must(t, r.Seek(time.Hour))
		wantAt(r.Length())
		wantError(t, r.SetSpeed(-1), netclock.ErrConfig, "speed")
	})
}

func TestAReplayOfAChangedStepSaysWhereAndPlaysOn(t *testing.T) {
	t.Parallel()
	file := flight(t)
	synctest.Test(t, func(t *testing.T) {
		r, err := netplay.OpenReplay(spoiled(netplay.Snapshots, func(tick netclock.Tick) bool { return tick == 100 }), bytes.NewReader(file), nil)
		must(t, err)
		var told []netplay.Mismatch
		r.OnMismatch(func(m netplay.Mismatch) { told = append(told, m) })
		if w := watchAll(t, r); len(told) != 1 || told[0].Field != "world.Fired (1000 and 0)" || w.Fired != 0 {
			t.Errorf("told %v, and ended with %+v", told, w)
		}
	})
}

// A disk takes some bytes, and then fails or hangs.
type disk struct {
	bytes.Buffer
	room int
	hang chan struct{} // nil to fail
}

var errFull = errors.New("no space left")

func (d *disk) Write(data []byte) (int, error) {
	n, _ := d.Buffer.Write(data[:min(len(data), d.room-d.Len())])
	if n == len(data) {
		return n, nil
	}
	if d.hang != nil {
		<-d.hang
	}
	return n, errFull
}

func TestAFullOrSlowDiskIsReportedAndStallsNobody(t *testing.T) {
	t.Parallel()
	for _, want := range []error{errFull, netclock.ErrQueueFull} {
		play(t, brawl(), setup{Config: netclock.Config{TickRate: 4}, Options: netplay.Options{Bots: 1}}, func(t *testing.T, m *match) {
			file := &disk{room: 1000}
			if !errors.Is(want, errFull) {
				file.hang = make(chan struct{})
				defer close(file.hang)
			}
			recording, err := m.Host.Game.Record(file)
			must(t, err)
			m.Play(5 * time.Minute)
			if _, tick := m.Host.Game.Confirmed(); tick < 5*60*4-1 {
				t.Errorf("%d ticks", tick)
			}
			wantError(t, recording.Err(), want)
			wantError(t, recording.Close(), want)
			synctest.Wait() // the hung writer has not ended, so Close does not order its writes before this read
			if r := open(t, brawl(), slices.Clone(file.Bytes())); r.Length() < 5*time.Second {
				t.Errorf("what was written plays for %v", r.Length())
			}
		})
	}
}
