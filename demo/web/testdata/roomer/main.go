// Command roomer hosts or joins as the README's game does, and prints who is here.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"syscall/js"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/roomlink"
)

func main() {
	rules := netplay.Rules[int, bool]{Name: "roomer", Step: func(*int, netplay.Turn[bool]) {}}
	game, err := netplay.New(nil, rules, func() bool { return false }, nil)
	conn, linkErr := roomlink.HostOrJoin(rules.Name, "", nil)
	if err := errors.Join(err, linkErr); err != nil {
		log.Fatal(err)
	}
	game.Clock().OnTick(func(s netclock.Step) {
		view := game.View(netclock.Position{Tick: s.Tick}, netclock.Position{Tick: s.Tick})
		if js.Global().Set("hasWorld", view.Ready); s.Tick%10 != 0 {
			return
		}
		line := fmt.Sprint(conn.Link(), " is ", view.Me, " of")
		for _, p := range view.Here {
			if line += fmt.Sprint(" ", p.ID); p.Away {
				line += "-away"
			}
		}
		fmt.Println(line)
	})
	log.Fatal(errors.Join(game.Start(conn), game.Clock().Run(context.Background())))
}
