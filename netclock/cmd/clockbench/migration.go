//go:build !js

package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netsim/roomsim"
)

// The targets of the migration command.
const (
	mostQuitStand, mostCrashStand = 250, 2000 // ms
	mostReadyPercent              = 15
)

var migrationModes = []struct {
	name   string
	mode   netplay.Mode
	worlds netplay.Worlds
}{
	{"snapshots", netplay.Snapshots, netplay.OneWorld}, {"two worlds", netplay.Snapshots, netplay.TwoWorlds},
	{"rollback", netplay.Rollback, 0}, {"lockstep", netplay.Lockstep, 0},
}

type migrationRun struct {
	bench
	seed    uint64
	seeds   int
	players string
	length  time.Duration
	verdict verdict
}

func migration(b bench, args []string) error {
	r := migrationRun{bench: b}
	flags := flag.NewFlagSet("migration", flag.ContinueOnError)
	flags.Uint64Var(&r.seed, "seed", 1, "the first seed")
	flags.IntVar(&r.seeds, "seeds", 3, "how many quits and crashes for each row")
	flags.StringVar(&r.players, "players", "4,8", "the sizes of the matches: 4, 8 or both")
	flags.DurationVar(&r.length, "length", time.Hour, "of a match with outages")
	tables := flags.String("tables", "changes,outages", "the tables to print: a `list` with commas")
	others, err := b.parse(flags, args)
	switch {
	case err != nil:
		return err
	case len(others) > 0:
		return fmt.Errorf("migration takes only flags, not %q", others[0])
	case r.seeds < 1 || r.seeds > 1000 || r.length < time.Minute || r.length > 24*time.Hour:
		return fmt.Errorf("-seeds is %d and -length %v, want 1 to 1000 and 1m to 24h", r.seeds, r.length)
	}
	_ = os.Setenv("QUIC_GO_DISABLE_RECEIVE_BUFFER_WARNING", "true") // these sockets have no buffers to set
	makers := map[string]func() ([]string, error){"changes": r.changesTable, "outages": r.outagesTable}
	for name := range strings.SplitSeq(*tables, ",") {
		if makers[name] == nil {
			return fmt.Errorf("no table is named %q", name)
		}
		lines, err := makers[name]()
		if err = errors.Join(err, printTable(r.out, lines)); err != nil {
			return err
		}
		fmt.Fprintln(r.out)
	}
	return r.verdict.err()
}

func (r *migrationRun) changesTable() ([]string, error) {
	lines := []string{
		"\t\t\t\tquit\tquit\tcrash\tcrash\tticks\tlost or\tready\tready",
		"players\tlink\troute\tmode\tstands ms\tno news ms\tstands ms\tno news ms\tundone\tdoubled\tkB/s\t% more",
	}
	for _, players := range []int{4, 8} {
		for i := 0; i < 4*len(migrationModes) && strings.Contains(r.players, fmt.Sprint(players)); i++ {
			mode, route := migrationModes[i%4], []string{"direct", "relayed"}[i/4%2]
			m := roomMatch{mode: mode.mode, worlds: mode.worlds, players: players, link: []string{"broadband", "wifi"}[i/8], router: []roomsim.Router{roomsim.Easy, roomsim.Hard}[i/4%2]}
			name := fmt.Sprintf("%d\t%s\t%s\t%s", players, m.link, route, mode.name)
			lines = append(lines, name+"\t"+r.changesCells(m, strings.ReplaceAll(name, "\t", ", ")+": "))
		}
	}
	return lines, nil
}

func (r *migrationRun) changesCells(m roomMatch, name string) string {
	fmt.Fprintln(r.progress, name)
	var matches []roomMatch
	for i := range 3 * r.seeds {
		m.seed, m.fate = r.seed+uint64(i/3), hostFate(i%3)
		matches = append(matches, m)
	}
	changes, err := onAllCores(matches, func(m roomMatch) (hostChange, error) { return m.changeHost(r.t), nil })
	if err != nil {
		r.verdict = append(r.verdict, name+err.Error())
	}
	var worst [3]hostChange
	var undone, miscounted int
	for i, c := range changes {
		w := &worst[matches[i].fate]
		w.kilobytes += c.kilobytes / float64(r.seeds)
		w.stand, w.noNews, undone, miscounted = max(w.stand, c.stand), max(w.noNews, c.noNews), undone+c.undone, miscounted+c.miscounted
	}
	ready, plain := (worst[hostQuits].kilobytes+worst[hostCrashes].kilobytes)/2, worst[hostStays].kilobytes
	r.verdict.atMost(name+"a picture stands at a quit, in ms", worst[hostQuits].stand, mostQuitStand)
	r.verdict.atMost(name+"a picture stands at a crash, in ms", worst[hostCrashes].stand, mostCrashStand)
	r.verdict.atMost(name+"no tick is confirmed after a crash, in ms", worst[hostCrashes].noNews, mostCrashStand)
	r.verdict.atMost(name+"ticks undone", float64(undone), 0)
	r.verdict.atMost(name+"commands and effects lost or doubled", float64(miscounted), 0)
	r.verdict.atMost(name+"bytes for being ready, in %", 100*(ready/plain-1), mostReadyPercent)
	return fmt.Sprintf("%.0f\t%.0f\t%.0f\t%.0f\t%d\t%d\t%.1f\t%.1f", worst[hostQuits].stand, worst[hostQuits].noNews,
		worst[hostCrashes].stand, worst[hostCrashes].noNews, undone, miscounted, ready-plain, 100*(ready/plain-1))
}

// outagesTable has matches of two as well, where one vote decides.
func (r *migrationRun) outagesTable() ([]string, error) {
	var matches []roomMatch
	for i := range 4 {
		matches = append(matches, roomMatch{mode: netplay.Lockstep, players: 2 + 2*(i%2), link: []string{"mobile", "awful"}[i/2], router: roomsim.Easy, seed: r.seed})
	}
	counts, err := onAllCores(matches, func(m roomMatch) ([2]int, error) {
		outages, handovers := m.sitOutOutages(r.t, r.length)
		return [2]int{outages, handovers}, nil
	})
	lines := []string{"players\tlink\tminutes\toutages\thandovers"}
	for i, m := range matches {
		r.verdict.atMost(fmt.Sprintf("%d players on %s: handovers without cause", m.players, m.link), float64(counts[i][1]), 0)
		lines = append(lines, fmt.Sprintf("%d\t%s\t%.0f\t%d\t%d", m.players, m.link, r.length.Minutes(), counts[i][0], counts[i][1]))
	}
	return lines, err
}
