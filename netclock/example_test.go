package netclock_test

import (
	"context"
	"fmt"
	"log"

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
