package netplay_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
)

const someSecret = "0123456789abcdef"

func joinAs(t *testing.T, m *match, read func() keys, options netplay.Options) *peer {
	p := m.JoinWith(steady(t, "broadband"), read, brawlIn(m.Host.Game.Mode()), options)
	p.MayFail = true
	return p
}

func wantErr(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAPlayerWhoRestartsHasTheirPlaceInAFullMatchAndEachCommandRunsOnce(t *testing.T) {
	t.Parallel()
	inEachSetup(t, setup{Options: netplay.Options{MaxPlayers: 2}}, func(t *testing.T, m *match) {
		p := joinAs(t, m, right, netplay.Options{PlayerName: "Ada"})
		m.Play(time.Second)
		joinAs(t, m, idle, netplay.Options{})
		m.Play(time.Second)
		me, before := p.View.Me, own(p.View).X
		control(t, m, pause)
		m.Play(2 * time.Second)
		must(t, netplay.Command(p.Game, say{"before"}))
		m.Play(200 * ms)
		p = m.Restart(p)
		must(t, netplay.Command(p.Game, say{"after"}))
		impostor := joinAs(t, m, idle, netplay.Options{PlayerName: "Ada", SeatSecret: someSecret})
		playUntil(t, m, time.Second, "its place", func() bool { return p.View.Ready })
		control(t, m, netclock.HostControls.Resume)
		m.Play(2 * time.Second)
		if wantErr(t, impostor.Game.Err(), netclock.ErrFull); p.View.Me != me || own(p.View).X <= before {
			t.Errorf("player %d at %d is now %d at %d", me, before, p.View.Me, own(p.View).X)
		}
		wantStory(t, m.Settle(), me, "joined", "returned", "before", "after")
	})
}

func TestASeatIsHeldByOneConnectionAndTheLastCannotTakeItBack(t *testing.T) {
	t.Parallel()
	inEachSetup(t, setup{}, func(t *testing.T, m *match) {
		options := netplay.Options{SeatSecret: someSecret}
		first := joinAs(t, m, idle, options)
		m.Play(time.Second)
		second := joinAs(t, m, idle, options)
		m.Play(time.Second)
		wantErr(t, first.Game.Err(), netclock.ErrRemoved)
		second.Path.Cut(15 * time.Second)
		third := joinAs(t, m, idle, options)
		m.Play(25 * time.Second)
		if wantErr(t, second.Game.Err(), netclock.ErrRemoved); third.Game.Err() != nil || third.View.Me != first.View.Me {
			t.Errorf("the third is %d, with %v", third.View.Me, third.Game.Err())
		}
		third.Leave()
		m.Play(time.Second)
		fourth := joinAs(t, m, idle, options)
		if m.Play(time.Second); fourth.View.Me == first.View.Me || fourth.View.Me == netplay.Nobody {
			t.Errorf("after leaving on purpose, the secret gives player %d", fourth.View.Me)
		}
	})
}

// A helloConn keeps the first reliable message, or sends that of another in its place.
type helloConn struct {
	netclock.Conn
	hello []byte
}

func (c *helloConn) SendReliable(to netclock.PeerID, data []byte) error {
	const markSize, helloKind = 8, 1
	if data[markSize] == helloKind && c.hello != nil {
		data = slices.Concat(data[:markSize], c.hello)
	} else if data[markSize] == helloKind {
		c.hello = slices.Clone(data[markSize:])
	}
	return c.Conn.SendReliable(to, data)
}

func TestAHelloThatIsPlayedAgainTakesNoSeatAndHoldsNoSecret(t *testing.T) {
	t.Parallel()
	play(t, brawl(), setup{}, func(t *testing.T, m *match) {
		wrap := func(p *peer, hello []byte) *helloConn {
			conn := &helloConn{p.Conn, hello}
			p.Game.Clock().Stop()
			must(t, p.Game.Start(conn))
			m.Play(2 * time.Second)
			return conn
		}
		p := joinAs(t, m, idle, netplay.Options{SeatSecret: someSecret})
		hello := wrap(p, nil).hello
		thief := joinAs(t, m, idle, netplay.Options{})
		wrap(thief, hello)
		if wantErr(t, thief.Game.Err(), netclock.ErrRefused); p.Game.Err() != nil || bytes.Contains(hello, []byte(someSecret)) {
			t.Errorf("the player has %v, and said %q", p.Game.Err(), hello)
		}
	})
}

func TestUpToFourPlayAtOneMachineAndComeAndGo(t *testing.T) {
	t.Parallel()
	inEachSetup(t, setup{Options: netplay.Options{MaxPlayers: 5}}, func(t *testing.T, m *match) {
		var file bytes.Buffer
		recording, err := m.Host.Game.Record(&file)
		must(t, err)
		p, other := m.Join("mobile", idle), m.Join("broadband", idle)
		heard, heardByOther := gather[bang](p.Game), gather[bang](other.Game)
		m.Play(3 * time.Second)
		var pads [3]pad
		var guests []*netplay.Guest
		for i := range pads {
			guest, err := p.Game.AddPlayer(fmt.Sprint("guest ", i), pads[i].read)
			must(t, err)
			guests = append(guests, guest)
		}
		_, err = p.Game.AddPlayer("fifth", idle)
		wantErr(t, err, netclock.ErrLimit)
		m.Play(2 * time.Second)
		if hostPlays := len(m.Host.View.Ours) > 0; hostPlays {
			wantErr(t, guests[2].Err(), netclock.ErrFull)
			guests = guests[:2]
		}
		first, second := guests[0].ID(), guests[1].ID()
		if len(p.View.Ours) != 1+len(guests) || p.View.Ours[2] != second || len(other.View.Here) != 5 {
			t.Fatalf("ours are %v, and here are %v", p.View.Ours, other.View.Here)
		}
		guests[0].Leave()
		pads[1].Move, pads[1].Fire = 1, true
		if m.Play(100 * ms); m.Host.Game.Mode() == netplay.Snapshots && (len(*heard) != 1 || p.View.World.ship(second).X <= 0) {
			t.Errorf("it has not been predicted: %v", p.View.World.Ships)
		}
		m.Play(2 * time.Second)
		must(t, m.Host.Game.Remove(second))
		m.Play(time.Second)
		wantErr(t, guests[1].Err(), netclock.ErrRemoved)
		w := m.Settle()
		wantStory(t, w, first, "joined", "left")
		wantStory(t, w, second, "joined", "left")
		if want := []bang{{second}}; !slices.Equal(*heard, want) || !slices.Equal(*heardByOther, want) || w.ship(p.View.Me).X != 0 {
			t.Errorf("heard %v and %v, with the ships %v", *heard, *heardByOther, w.Ships)
		}
		must(t, recording.Close())
		replay, err := netplay.OpenReplay(brawl(), bytes.NewReader(file.Bytes()), nil)
		must(t, err)
		replay.OnMismatch(func(m netplay.Mismatch) { t.Errorf("the replay differs: %v", m) })
		must(t, replay.Seek(replay.Length()))
	})
}

func TestAGuestIsAPersonAndNotASlot(t *testing.T) {
	t.Parallel()
	inEachSetup(t, setup{}, func(t *testing.T, m *match) {
		guests := map[string]*netplay.Guest{}
		add := func(g *netplay.Game[world, keys], names ...string) {
			for _, name := range names {
				guest, err := g.AddPlayer(name, idle)
				must(t, err)
				guests[name] = guest
			}
		}
		p := joinAs(t, m, idle, netplay.Options{})
		add(p.Game, "ann", "bob")
		m.Play(2 * time.Second)
		ann, bob := guests["ann"].ID(), guests["bob"].ID()
		guests["ann"].Leave()
		add(p.Game, "cy")
		m.Play(time.Second)
		cy, connections := guests["cy"].ID(), p.View.Here[len(p.View.Here)-1].Connections
		m.BeforeStart = func(g *netplay.Game[world, keys]) { add(g, "bob", "cy") }
		p = m.Restart(p)
		p.MayFail = true
		if m.Play(2 * time.Second); guests["bob"].ID() != bob || guests["cy"].ID() != cy || p.View.Here[len(p.View.Here)-1].Connections != connections+1 {
			t.Errorf("bob was %d and cy %d, and here are %v", bob, cy, p.View.Here)
		}
		w := m.Settle()
		wantStory(t, w, ann, "joined", "left")
		wantStory(t, w, cy, "joined", "returned")
		must(t, m.Host.Game.Remove(p.View.Me))
		m.Play(time.Second)
		if wantErr(t, guests["cy"].Err(), netclock.ErrRemoved); len(p.View.Ours) > 0 {
			t.Errorf("ours are still %v", p.View.Ours)
		}
	})
}

func TestOnePlayersIllegalInputCostsTheOtherAtThatMachineNothing(t *testing.T) {
	t.Parallel()
	r := brawl()
	r.Legal = func(k keys) bool { return k.Move <= 1 }
	play(t, r, setup{}, func(t *testing.T, m *match) {
		p := m.Join("lan", func() keys { return keys{Move: 9} })
		guest, err := p.Game.AddPlayer("fair", right)
		must(t, err)
		m.Play(2 * time.Second)
		if w := m.Settle(); w.ship(p.View.Me).X != 0 || w.ship(guest.ID()).X <= 0 {
			t.Errorf("the ships are %v", w.Ships)
		}
	})
}

func TestALobbyListsWhoIsHereAndCarriesWhatTheySay(t *testing.T) {
	t.Parallel()
	s := setup{Options: netplay.Options{Bots: 1, PlayerName: "host"}}
	s.Config.StartInLobby = true
	inEachSetup(t, s, func(t *testing.T, m *match) {
		near, far := joinAs(t, m, idle, netplay.Options{PlayerName: "near"}), m.JoinWith(steady(t, "far"), idle, brawl(), netplay.Options{PlayerName: "far"})
		watcher := joinAs(t, m, nil, netplay.Options{PlayerName: "watcher"})
		lines := map[*peer][]string{}
		for _, p := range []*peer{m.Host, near, far, watcher} {
			netplay.OnSaid(p.Game, func(from netplay.PlayerID, s say) { lines[p] = append(lines[p], fmt.Sprint(from, s.Text)) })
		}
		wantErr(t, netplay.Say(near.Game, say{"too soon"}), netclock.ErrNoPeer)
		m.Play(4 * time.Second)
		must(t, netplay.Say(far.Game, say{"ready"}))
		must(t, netplay.Say(watcher.Game, say{"hello"}))
		m.Play(time.Second)
		near.Path.Cut(time.Minute)
		m.Play(15 * time.Second)
		for _, p := range []*peer{m.Host, far, watcher} {
			if want := []string{fmt.Sprint(watcher.View.Me, "hello"), fmt.Sprint(far.View.Me, "ready")}; !slices.Equal(lines[p], want) {
				t.Errorf("%d has heard %q", p.View.Me, lines[p])
			}
			byName := map[string]netplay.Presence{}
			for _, person := range p.View.Here {
				byName[person.Name] = person
			}
			if !byName["near"].Away || byName["far"].Away || (byName["far"].RoundTrip-250*ms).Abs() > 10*ms || !byName["watcher"].Watches ||
				!byName["Bot 1"].Bot || byName["host"].Hosts != (len(m.Host.View.Ours) > 0) || byName["far"].Hosts {
				t.Errorf("%d lists %+v", p.View.Me, p.View.Here)
			}
		}
	})
}

func TestWhatIsSaidHasTheCommandsLimits(t *testing.T) {
	t.Parallel()
	play(t, brawl(), setup{}, func(t *testing.T, m *match) {
		p := m.Join("lan", idle)
		m.Play(time.Second)
		wantErr(t, netplay.Say(p.Game, make([]byte, 5000)), netclock.ErrTooLarge)
		var err error
		for range 100 {
			err = netplay.Say(p.Game, say{"spam"})
		}
		wantErr(t, err, netclock.ErrQueueFull)
		m.Play(time.Second)
	})
}

func TestACommandFromBeforeStartRunsInTheTickOfJoining(t *testing.T) {
	t.Parallel()
	inEachSetup(t, setup{}, func(t *testing.T, m *match) {
		m.BeforeStart = func(g *netplay.Game[world, keys]) {
			must(t, netplay.Command(g, say{"wizard"}))
			must(t, netplay.Command(g, say{string(make([]byte, 4000))})) // some packets more
		}
		m.Play(time.Second)
		for _, link := range []string{"mobile", "awful", "awful"} {
			m.Join(link, idle)
		}
		m.Play(10 * time.Second)
		w := m.Settle()
		for _, p := range m.Clients {
			notes := slices.DeleteFunc(slices.Clone(w.Notes), func(n note) bool { return n.Player != p.View.Me })
			if len(notes) != 3 || notes[0].Text != "joined" || notes[1].Text != "wizard" || notes[2].Tick != notes[0].Tick {
				t.Errorf("%.20v", notes)
			}
		}
	})
}

func TestTheHostRemovesLocksAndLimitsSpectators(t *testing.T) {
	t.Parallel()
	inEachSetup(t, setup{Options: netplay.Options{MaxSpectators: 1}}, func(t *testing.T, m *match) {
		here, away, stays := joinAs(t, m, idle, netplay.Options{}), joinAs(t, m, idle, netplay.Options{}), joinAs(t, m, idle, netplay.Options{})
		joinAs(t, m, nil, netplay.Options{})
		m.Play(time.Second)
		secondWatcher := joinAs(t, m, nil, netplay.Options{})
		away.Path.Cut(15 * time.Second)
		m.Play(12 * time.Second)
		wantErr(t, secondWatcher.Game.Err(), netclock.ErrFull)
		wantErr(t, here.Game.Remove(away.View.Me), netclock.ErrNotHost)
		must(t, errors.Join(m.Host.Game.Remove(here.View.Me), m.Host.Game.Remove(away.View.Me)))
		m.Play(15 * time.Second)
		for _, p := range []*peer{here, away} {
			if wantErr(t, p.Game.Err(), netclock.ErrRemoved); fmt.Sprint(p.Game.Err()) != "removed by the host" {
				t.Errorf("it shows as %q", p.Game.Err())
			}
		}
		again := m.Restart(here)
		again.MayFail = true
		must(t, m.Host.Game.Lock(true))
		late, back := joinAs(t, m, idle, netplay.Options{}), m.Restart(stays)
		m.Play(2 * time.Second)
		wantErr(t, again.Game.Err(), netclock.ErrRemoved)
		wantErr(t, late.Game.Err(), netclock.ErrLocked)
		w := m.Settle()
		wantStory(t, w, away.View.Me, "joined", "left")
		wantStory(t, w, back.View.Me, "joined", "returned")
	})
	play(t, brawl(), setup{Options: netplay.Options{MaxSpectators: netplay.NoSpectators}}, func(t *testing.T, m *match) {
		p := joinAs(t, m, nil, netplay.Options{})
		m.Play(time.Second)
		wantErr(t, p.Game.Err(), netclock.ErrRefused)
	})
}

func TestAPauseKeyThatIsPressedTwiceLeavesTheGameRunning(t *testing.T) {
	t.Parallel()
	inEachSetup(t, setup{}, func(t *testing.T, m *match) {
		p := m.Join("far", idle)
		m.Play(3 * time.Second)
		for range 2 {
			control(t, m, func(h netclock.HostControls) error {
				if h.PauseOrdered() {
					return h.Resume()
				}
				return pause(h)
			})
			m.Play(50 * ms)
		}
		if m.Play(3 * time.Second); p.Game.Clock().Paused() {
			t.Error("it is paused")
		}
	})
}

func TestAClientFollowsItsHostsMode(t *testing.T) {
	t.Parallel()
	inEachSetup(t, setup{}, func(t *testing.T, m *match) {
		for _, mode := range someOf(t, modes) {
			m.JoinWith(steady(t, "broadband"), right, brawlIn(mode), netplay.Options{})
		}
		m.Play(3 * time.Second)
		for _, p := range m.Clients {
			if mode := p.Game.Mode(); mode != m.Host.Game.Mode() || (p.Game.Loop() != nil) != (mode == netplay.Snapshots) || own(p.View).X < 120*shipSpeed {
				t.Errorf("in %v, the ship is at %d", mode, own(p.View).X)
			}
		}
		m.Settle()
	})
}

func TestAMatchGoesOnAfterItsHostHasSlept(t *testing.T) {
	t.Parallel()
	inEachSetup(t, setup{}, func(t *testing.T, m *match) {
		p := m.Join("broadband", right)
		m.Play(2 * time.Second)
		me := p.View.Me
		m.Sleep(m.Host, 20*time.Second)
		if m.Play(19 * time.Second); p.View.Lost == nil {
			t.Error("the client has not missed it")
		}
		m.Play(10 * time.Second)
		wantStory(t, m.Settle(), me, "joined", "returned")
	})
}

func TestAloneTheMatchWaitsWhileTheGameGetsNoUpdate(t *testing.T) {
	t.Parallel()
	for _, mode := range someOf(t, modes) {
		synctest.Test(t, func(t *testing.T) {
			clock, err := netclock.New(quiet)
			must(t, err)
			game, err := netplay.New(clock, brawlIn(mode), right, nil)
			must(t, err)
			must(t, game.Start(netclock.Offline()))
			defer clock.Stop()
			ticksAfter := func(frames int) int {
				for range frames {
					time.Sleep(time.Second / 60)
					clock.Advance()
				}
				w, _ := game.Confirmed()
				return w.Ticks
			}
			before := ticksAfter(60)
			time.Sleep(time.Minute)
			if after, later := ticksAfter(30), ticksAfter(120); after-before > 120 || later-after < 110 {
				t.Errorf("%v: %d ticks, then %d after a minute away, and %d two seconds later", mode, before, after, later)
			}
		})
	}
}
