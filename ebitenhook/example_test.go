package ebitenhook_test

import (
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/ebitempo/ebitempo/ebitenhook"
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

func ExampleValue() {
	now := time.Now()
	clock, _ := netclock.New(netclock.Config{TickRate: 10, Now: func() time.Time { return now }, SuppressOfflineWarning: true})
	hook := ebitenhook.New(clock, nil)
	x := ebitenhook.NewNumber(hook, 0.0)
	clock.OnTick(func(s netclock.Step) { x.Set(x.Get() + 100*s.Delta.Seconds()) })
	_ = clock.Start(netclock.Offline())
	defer clock.Stop()

	now = now.Add(300 * time.Millisecond)
	for range 3 { // Ebitengine's part
		now = now.Add(25 * time.Millisecond)
		_ = hook.Update()
		fmt.Printf("set to %.0f, drawn at %.1f\n", x.Get(), x.At(hook.BeginDraw()))
	}
	// Output:
	// set to 30, drawn at 20.7
	// set to 30, drawn at 23.2
	// set to 30, drawn at 25.7
}

func ExampleButton() {
	clock, _ := netclock.New(netclock.Config{})
	hook := ebitenhook.New(clock, nil)
	jump := ebitenhook.NewButton(hook, ebitenhook.Key(ebiten.KeySpace), ebitenhook.Touch())
	clock.OnTick(func(netclock.Step) {
		if jump.Take() {
			fmt.Println("once for each press")
		}
	})
}

// demo/examples/hello is a whole program.
func ExampleHook() {
	clock, _ := netclock.New(netclock.Config{TickRate: 100, SuppressOfflineWarning: true, NeverSkip: true})
	hook := ebitenhook.New(clock, nil)
	clock.OnTick(func(s netclock.Step) {
		if s.Tick == 5 {
			hook.End(errors.New("game over at tick 5"))
		}
	})
	err := clock.Start(netclock.Offline())
	for err == nil { // Ebitengine's part
		err = hook.Update()
		hook.BeginDraw()
	}
	fmt.Println(err)
	// Output: game over at tick 5
}

func ExampleWrap() {
	var game ebiten.Game // yours, unchanged
	var join string      // from the host's JoinString

	conn, err := quiclink.Connect(join, nil)
	if err != nil {
		log.Fatal(err)
	}
	clock, _ := netclock.New(netclock.Config{})
	wrapper := ebitenhook.Wrap(game, clock, nil)
	clock.OnDisconnected(wrapper.End)
	if err := errors.Join(clock.Start(conn), ebiten.RunGame(wrapper), conn.Close()); err != nil {
		log.Fatal(err)
	}
}
