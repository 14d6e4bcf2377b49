//go:build !js

package matchserver_test

import (
	"bytes"
	"context"
	"log/slog"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/matchserver"
	"github.com/ebitempo/ebitempo/netclock/netplay"
)

// The game of these tests keeps what its players have ordered, and obeys some of it.
type (
	world struct {
		Steps  netclock.Tick
		Orders []string
		Bulk   []byte
	}
	order  struct{ Text string }
	match  = matchserver.Match[world, uint8]
	server = matchserver.Server[world, uint8]
)

const gameName = "orders"

// rules has the order "hang" wait for unstuck.
func rules(unstuck <-chan struct{}) netplay.Rules[world, uint8] {
	return netplay.Rules[world, uint8]{Name: gameName, Step: func(w *world, t netplay.Turn[uint8]) {
		w.Steps++
		for _, o := range netplay.Commands[order](t) {
			switch w.Orders = append(w.Orders, o.Text); o.Text {
			case "panic":
				panic("as ordered")
			case "hang":
				<-unstuck
			case "grow":
				w.Bulk = make([]byte, 2<<20)
			}
		}
	}}
}

func forFour(m *match) error {
	m.Options.MaxPlayers = 4
	return nil
}

var quiet = slog.New(slog.DiscardHandler)

func TestMain(m *testing.M) {
	_ = os.Setenv("QUIC_GO_DISABLE_RECEIVE_BUFFER_WARNING", "true")
	serveIfChild()
	m.Run()
}

// A player runs its game on a goroutine of its own.
type player struct {
	netclock.Conn
	mu       sync.Mutex
	orders   []string
	seen     sight
	everLost error
}

type sight struct {
	world
	tick     netclock.Tick
	me       netplay.PlayerID
	closesIn time.Duration
	err      error
}

func play(t *testing.T, conn netclock.Conn, options *netplay.Options) *player {
	p := &player{Conn: conn}
	clock, _ := netclock.New(netclock.Config{Logger: quiet})
	game, err := netplay.New(clock, rules(nil), func() uint8 { return 1 }, options)
	linktest.Must(t, err)
	linktest.Must(t, game.Start(conn))
	clock.OnAdvance(func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		for _, text := range p.orders {
			_ = netplay.Command(game, order{text}) // the test would wait for it in vain
		}
		view := game.View(netclock.Position{}, netclock.Position{})
		w, tick := game.Confirmed()
		p.orders, p.seen = nil, sight{world{Steps: w.Steps, Orders: append([]string{}, w.Orders...)}, tick, view.Me, view.ClosesIn, game.Err()}
		if view.Lost != nil {
			p.everLost = view.Lost
		}
	})
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { _ = clock.Run(ctx) })
	t.Cleanup(func() {
		cancel()
		running.Wait()
		clock.Stop()
		_ = conn.Close()
	})
	return p
}

func (p *player) order(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.orders = append(p.orders, text)
}

func (p *player) look() sight {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.seen
}

func (p *player) awaitSeat(t *testing.T) *player {
	t.Helper()
	linktest.Until(t, "a seat", func() bool { return p.look().err != nil || (p.look().me != netplay.Nobody && p.look().tick > 0) })
	linktest.Must(t, p.look().err)
	return p
}

// wantEveryTick checks that its match goes on, and has never skipped a tick or lost this player.
func (p *player) wantEveryTick(t *testing.T) {
	t.Helper()
	before := p.look().tick
	linktest.Until(t, "another tick", func() bool { return p.look().tick > before || p.look().err != nil })
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.seen.err != nil || p.everLost != nil || p.seen.Steps != p.seen.tick {
		t.Errorf("after %d steps it is at tick %d: %v, %v", p.seen.Steps, p.seen.tick, p.seen.err, p.everLost)
	}
}

type logBook struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *logBook) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(data)
}

func (b *logBook) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
