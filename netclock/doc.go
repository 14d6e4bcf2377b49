// Package netclock gives the peers of a game one shared tick.
//
// A [Clock] follows its host over a [Link], and runs the ticks that are due
// each time the game calls [Clock.Advance]:
//
//	clock, err := netclock.New(netclock.Config{TickRate: 60})
//	clock.OnTick(func(s netclock.Step) { world.Move(s.Delta) })
//	err = clock.Start(link) // from quiclink, or netclock.Offline()
//	clock.Advance()         // once a frame
//
// Every handler runs inside Advance, on the goroutine that calls it, which
// these docs call the game's goroutine. Game code needs no locks.
// Here and in the packages below, a type with methods that change it says which
// goroutines may call them. The others are plain values, for any goroutine.
package netclock
