//go:build !js

package matchserver_test

import (
	"context"
	"flag"
	"log"

	"github.com/ebitempo/ebitempo/netclock/matchserver"
	"github.com/ebitempo/ebitempo/netclock/netplay"
)

func ExampleServe() {
	type (
		World struct{ Score int }
		Keys  struct{ Fire bool }
	)
	rules := netplay.Rules[World, Keys]{Name: "arena 1", Step: func(*World, netplay.Turn[Keys]) {}}

	var options matchserver.Options
	options.Flags(flag.CommandLine)
	flag.Parse()
	setup := func(m *matchserver.Match[World, Keys]) error {
		m.Options.MaxPlayers = 4
		m.OnEnd = func(last World, fault error) { log.Println("score", last.Score, fault) }
		return nil
	}
	if err := matchserver.Serve(context.Background(), rules, setup, &options); err != nil {
		log.Fatal(err)
	}
}
