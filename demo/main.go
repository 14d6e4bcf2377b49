// Command demo is a game for two or more: each player steers a dot that the
// others see, beside a hand that the shared tick alone moves.
package main

import (
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"image/color"
	"log"
	"math"
	"time"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/ebitenutil"
	"github.com/hajimehoshi/ebiten/v2/vector"

	"github.com/ebitempo/ebitempo/ebitenhook"
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

const width, height = 480, 360

type point struct{ X, Y float64 }

// A report says where a player is. Clients send their own, and the host passes them on.
type report struct {
	Player netclock.PeerID
	Tick   netclock.Tick
	At     point
}

type player struct {
	report
	drawn *ebitenhook.Value[point]
}

type game struct {
	conn    netclock.Conn
	clock   *netclock.Clock
	hook    *ebitenhook.Hook
	at      point
	players map[netclock.PeerID]*player
	status  string
}

func (g *game) Update() error              { return g.hook.Update() }
func (g *game) Layout(int, int) (int, int) { return width, height }

func axis(less, more ebiten.Key) (direction float64) {
	if ebiten.IsKeyPressed(less) {
		direction--
	}
	if ebiten.IsKeyPressed(more) {
		direction++
	}
	return direction
}

func (g *game) tick(s netclock.Step) {
	g.at.X = min(max(g.at.X+s.Physics.Velocity(3*axis(ebiten.KeyLeft, ebiten.KeyRight)), 0), width)
	g.at.Y = min(max(g.at.Y+s.Physics.Velocity(3*axis(ebiten.KeyUp, ebiten.KeyDown)), 0), height)
	g.share(report{g.conn.ID(), s.Tick, g.at})
	for id, p := range g.players {
		// Closing half the gap hides a report that is a tick late.
		at := p.drawn.Get()
		p.drawn.Set(point{(at.X + p.At.X) / 2, (at.Y + p.At.Y) / 2})
		if s.Tick-p.Tick > g.clock.Rate().Ticks(time.Second) {
			delete(g.players, id)
		}
	}
	if s.Tick%30 == 0 {
		fmt.Printf("tick %d at %d\n", s.Tick, time.Now().UnixMicro())
	}
}

func (g *game) share(r report) {
	if g.players[r.Player] == nil {
		g.players[r.Player] = &player{drawn: ebitenhook.NewVector(g.hook, r.At)}
	}
	g.players[r.Player].report = r
	if data, err := binary.Append(nil, binary.BigEndian, r); err == nil && (g.conn.ID() == netclock.HostID || r.Player == g.conn.ID()) {
		_ = g.conn.Send(netclock.Everyone, data) // OnDisconnected reports a lost host
	}
}

func (g *game) receive(m netclock.Message) {
	var r report
	if _, err := binary.Decode(m.Data, binary.BigEndian, &r); err == nil && r.Player != g.conn.ID() && (m.From == netclock.HostID || m.From == r.Player) {
		g.share(r)
	}
}

func (g *game) Draw(screen *ebiten.Image) {
	f := g.hook.BeginDraw()
	sin, cos := math.Sincos(f.Time.Seconds() * math.Pi / 2)
	vector.StrokeLine(screen, width/2, height/2, width/2+float32(150*sin), height/2-float32(150*cos), 3, color.White, true)
	for id, p := range g.players {
		at := p.drawn.At(f)
		vector.FillCircle(screen, float32(at.X), float32(at.Y), 10, color.RGBA{uint8(id * 120), 200, uint8(255 - id*90), 255}, true)
	}
	ebitenutil.DebugPrint(screen, fmt.Sprintf("tick %d  %s\narrow keys steer", g.clock.Tick(), g.status))
}

func connect(host, join string) (netclock.Conn, error) {
	if join != "" {
		return quiclink.Connect(join, nil)
	}
	link, err := quiclink.Listen(host, nil)
	if err == nil {
		fmt.Println("go run ./demo -join", link.JoinString())
	}
	return link, err
}

func run(host, join string) error {
	clock, err := netclock.New(netclock.Config{})
	if err != nil {
		return err
	}
	conn, err := connect(host, join)
	if err != nil {
		return err
	}
	g := &game{conn: conn, clock: clock, hook: ebitenhook.New(clock, nil), at: point{60, 60}, players: map[netclock.PeerID]*player{}, status: "connecting"}
	clock.OnTick(g.tick)
	clock.OnMessage(g.receive)
	clock.OnSynced(func() { g.status = "synced" })
	clock.OnDisconnected(func(err error) { g.status = err.Error() })
	if err = clock.Start(conn); err == nil {
		ebiten.SetWindowSize(width, height)
		err = ebiten.RunGame(g)
	}
	clock.Stop()
	return errors.Join(err, conn.Close())
}

func main() {
	host := flag.String("host", "127.0.0.1:0", "the address to host on")
	join := flag.String("join", "", "the join string that the host printed")
	flag.Parse()
	if err := run(*host, *join); err != nil {
		log.Fatal(err)
	}
}
