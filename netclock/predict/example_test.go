package predict_test

import (
	"fmt"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

// A Ship has flown for some time. Its input, a move, has AppendBinary and UnmarshalBinary.
type Ship struct{ X time.Duration }

func (s Ship) Step(m move, delta time.Duration) Ship { return Ship{s.X + time.Duration(m)*delta} }

func serve(link netclock.Link, player netclock.PeerID, sendSnapshot func(netclock.Tick, Ship)) *netclock.Clock {
	clock, _ := netclock.New(netclock.Config{})
	loop, _ := predict.New(clock, nil)
	inputs, _ := predict.NewInputs[move](loop, nil)
	var ship Ship
	clock.OnTick(func(s netclock.Step) {
		in := inputs.From(player, s.Tick)
		ship = ship.Step(in.Value, s.Delta)
		sendSnapshot(s.Tick, ship)
	})
	_ = clock.Start(link)
	return clock
}

func Example() {
	clock, _ := netclock.New(netclock.Config{})
	loop, _ := predict.New(clock, nil)
	inputs, _ := predict.NewInputs(loop, func(bool) move { return 1 })
	var ship Ship
	history := predict.NewHistory(loop, ship)

	loop.OnStep(func(s predict.Timing) {
		ship = history.At(s.From).Step(inputs.Own(s.Tick).Value, s.Delta)
		if !s.Partial {
			history.Set(s.Tick, ship)
		}
	})
	onSnapshot := func(tick netclock.Tick, truth Ship) { history.Restore(tick, truth) }

	var hostsShip Ship
	hostEnd := netsim.NewHost()
	clientEnd := hostEnd.Connect(nil)
	host := serve(hostEnd, 2, func(tick netclock.Tick, s Ship) { // a real game sends it through hostEnd
		hostsShip = s
		onSnapshot(tick, s)
	})
	_ = clock.Start(clientEnd)
	for frames := 0; frames < 3600 && (hostsShip.X == 0 || ship.X <= hostsShip.X); frames++ {
		time.Sleep(time.Second / 60)
		host.Advance()
		clock.Advance()
	}
	if hostsShip.X > 0 && ship.X > hostsShip.X {
		fmt.Println("the host has moved the ship, and the client's is ahead")
	}

	clock.Stop()
	host.Stop()
	_, _ = clientEnd.Close(), hostEnd.Close()
	// Output: the host has moved the ship, and the client's is ahead
}
