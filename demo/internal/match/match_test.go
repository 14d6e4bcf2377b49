package match

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebitempo/ebitempo/demo/internal/arena"
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

type table struct {
	*testing.T
	link    *netsim.Host
	host    *Host
	clients []*Client
	log     strings.Builder
	worlds  map[netclock.Tick]arena.World
}

func (t *table) must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func atTable(t *testing.T, bots int, test func(*table)) {
	synctest.Test(t, func(t *testing.T) {
		at := &table{T: t, link: netsim.NewHost(), worlds: map[netclock.Tick]arena.World{}}
		var err error
		at.host, err = NewHost(at.link, HostConfig{Bots: bots, Log: slog.New(slog.NewTextHandler(&at.log, nil))})
		at.must(err)
		at.host.Clock.OnAfterTick(func(s netclock.Step) { at.worlds[s.Tick] = *at.host.World() })
		t.Cleanup(func() {
			at.host.Clock.Stop()
			_ = at.link.Close()
			time.Sleep(time.Minute) // lets the packets in flight land
		})
		test(at)
	})
}

func (t *table) join(name string) (c *Client) {
	mobile, _ := netsim.Named("mobile")
	conn := t.link.Connect(netsim.NewPath(mobile, uint64(len(t.clients))))
	clock, _ := netclock.New(netclock.Config{})
	loop, _ := predict.New(clock, nil)
	c, err := NewClient(clock, loop, name, func(bool) arena.Input { return c.Autopilot() })
	t.must(errors.Join(err, c.Join(conn)))
	t.Cleanup(func() { clock.Stop(); _ = conn.Close() })
	t.clients = append(t.clients, c)
	return c
}

func (t *table) play(d time.Duration) {
	for end := time.Now().Add(d); time.Now().Before(end); time.Sleep(time.Second / 60) {
		t.host.Clock.Advance()
		for _, c := range t.clients {
			c.clock.Advance()
		}
	}
}

func TestABotMatchOverMobileEndsWithAllAgreeingOnTheScore(t *testing.T) {
	atTable(t, 2, func(t *table) {
		leaver := t.join("leaver")
		t.join("a")
		t.join("b")
		t.play(20 * time.Second)
		t.must(leaver.conn.Close())
		t.join("late")
		t.play(100 * time.Second)
		for t.host.world.Playing {
			t.play(100 * time.Millisecond)
		}
		t.play(time.Second)
		truth := t.host.World()
		for _, c := range t.clients[1:] {
			if c.Newest != t.worlds[c.Newest.Tick] || c.Roster[c.Seat] != t.host.roster[c.Seat] || c.Newest.Seats[c.Seat].Gems == 0 {
				t.Errorf("seat %d has %+v", c.Seat, c.Newest)
			}
			for i, seat := range c.Newest.Seats {
				if seat.Score != truth.Seats[i].Score || seat.Wins != truth.Seats[i].Wins {
					t.Errorf("seat %d sees %+v, the host %+v", c.Seat, seat, truth.Seats[i])
				}
			}
		}
		if truth.Round < 3 || truth.SeatOf(leaver.conn.ID()) >= 0 || !strings.Contains(t.log.String(), "round won") {
			t.Errorf("round %d:\n%s", truth.Round, &t.log)
		}
	})
}

func TestThePredictedShipIsNearlyAlwaysTheHosts(t *testing.T) {
	atTable(t, 0, func(t *table) {
		c, predicted := t.join("alone"), map[netclock.Tick]arena.Ship{}
		t.play(3 * time.Second)
		for range 1800 {
			t.play(time.Millisecond)
			tick := c.clock.Tick() + 1
			predicted[tick] = c.ships.At(tick)
		}
		t.play(time.Second)
		wrong := 0
		for tick, ship := range predicted {
			if ship != t.worlds[tick].Seats[c.Seat].Ship {
				wrong++
			}
		}
		if wrong > len(predicted)/10 {
			t.Errorf("%d of %d ticks differ", wrong, len(predicted))
		}
	})
}

func TestANinthPlayerIsToldWhy(t *testing.T) {
	atTable(t, 3, func(t *table) {
		for i := range arena.MaxPlayers {
			t.join(fmt.Sprint("p", i))
		}
		t.play(2 * time.Second)
		ninth := t.join("ninth")
		if t.play(2 * time.Second); !errors.Is(ninth.Err, netclock.ErrRefused) || !strings.Contains(ninth.Err.Error(), "seats are taken") {
			t.Errorf("got %v", ninth.Err)
		}
	})
}

func TestANameStaysShortPlainText(t *testing.T) {
	for given, want := range map[string]string{
		"  Zoë  Ann ": "Zoë Ann", "": "Pilot", "\x00\xff\u202e": "Pilot", "a\nlevel=ERROR x": "a level=ERRO",
		"\x1b[31mred": "[31mred", strings.Repeat("é", 5000): strings.Repeat("é", 12), "z\u0301\u0301\u0301": "z",
	} {
		if got := CleanName(given); got != want {
			t.Errorf("%.20q became %q, want %q", given, got, want)
		}
	}
}

func FuzzMessages(f *testing.F) {
	f.Add(encodeWorld(&arena.World{}))
	f.Add(botNames.encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, name := range decodeRoster(data) {
			if name != "" && name != CleanName(name) {
				t.Fatalf("%q is not clean", name)
			}
		}
		if w, ok := decodeWorld(data); ok && len(encodeWorld(&w)) > netclock.MaxDatagramSize {
			t.Fatal("a snapshot does not fit a datagram")
		}
	})
}
