package netclock_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

// A dedicated server lets Run call Advance.
func ExampleClock_Run() {
	ctx, link := context.Background(), netclock.Offline()

	clock, err := netclock.New(netclock.Config{TickRate: 60, SuppressOfflineWarning: true, NeverSkip: true})
	if err != nil {
		log.Fatal(err)
	}
	clock.OnTick(func(s netclock.Step) {
		fmt.Println("tick", s.Tick)
		if s.Tick == 3 {
			clock.Stop()
		}
	})
	if err := clock.Start(link); err != nil {
		log.Fatal(err)
	}
	if err := clock.Run(ctx); err != nil {
		log.Fatal(err)
	}
	// Output:
	// tick 1
	// tick 2
	// tick 3
}

func ExamplePhysicsFactor() {
	s := netclock.Step{Physics: 2} // a 30/s tick, for code written for 60 TPS
	x, y, vx, vy := 0.0, 0.0, 2.0, -8.0

	x += s.Physics.Velocity(vx)              // was: x += vx
	vx *= s.Physics.Damping(0.5)             // was: vx *= 0.5
	y, vy = s.Physics.Accelerate(y, vy, 0.5) // was: vy += 0.5; y += vy

	fmt.Println(x, vx, y, vy)
	// Output: 4 0.5 -14.5 -7
}

func ExampleHostControls_Pause() {
	clock, _ := netclock.New(netclock.Config{SuppressOfflineWarning: true, StartInLobby: true})
	_ = clock.Start(netclock.Offline())

	host := clock.Host()
	_ = host.StartMatch(900) // a saved game
	clock.Schedule(903, func(late netclock.Tick) {
		fmt.Println("round one, late by", late)
		_ = host.SetScale(0.25)
		if _, err := host.Pause(); err != nil {
			log.Print(err)
		}
	})

	clock.OnAdvance(func() {
		if clock.Paused() {
			fmt.Println("paused")
			clock.Stop()
		}
	})
	_ = clock.Run(context.Background())
	// Output:
	// round one, late by 0
	// paused
}

func ExampleClock_Handover() {
	var clock *netclock.Clock
	var elected bool                         // by the game's own rule
	var listen, connect func() netclock.Link // from quiclink

	clock.OnDisconnected(func(error) {
		open := connect
		if elected {
			open = listen
		}
		if err := clock.Handover(open()); err != nil {
			log.Print(err)
		}
	})
}

// A game calls Advance once a frame, and gets the same ticks at any frame rate.
func ExampleClock() {
	now := time.Now() // a game leaves Config.Now alone
	clock, _ := netclock.New(netclock.Config{TickRate: 10, Now: func() time.Time { return now }, SuppressOfflineWarning: true})
	clock.OnTick(func(s netclock.Step) { fmt.Println("tick", s.Tick, "for", s.Delta) })
	if err := clock.Start(netclock.Offline()); err != nil {
		log.Fatal(err)
	}
	defer clock.Stop()

	for _, frame := range []time.Duration{60 * time.Millisecond, 260 * time.Millisecond} {
		now = now.Add(frame)
		clock.Advance()
		fmt.Printf("draw at %d and %.1f\n", clock.Tick(), clock.TickFactor())
	}
	// Output:
	// draw at 0 and 0.6
	// tick 1 for 100ms
	// tick 2 for 100ms
	// tick 3 for 100ms
	// draw at 3 and 0.2
}

func ExampleRate() {
	rate := netclock.Rate(50)
	fmt.Println(rate.Ticks(2*time.Second), rate.Duration(45), rate.Position(1050*time.Millisecond))
	// Output: 100 900ms {53 0.5}
}

func ExampleTransferrer() {
	var conn netclock.Conn // from any link of this module
	var peer netclock.PeerID
	var level []byte

	transfer, err := conn.(netclock.Transferrer).Transfer(peer, level)
	if err != nil {
		log.Fatal(err)
	}
	arrived, total := transfer.Progress() // for a loading bar; the receiver has the same from Incoming
	fmt.Println(arrived, "of", total)
}
