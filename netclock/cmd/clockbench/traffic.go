package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

type trafficRun struct {
	bench
	selection
	length time.Duration

	verdict verdict
	results trafficResults
}

type trafficResults struct {
	Messages []messagesResult `json:"messages,omitempty"`
	Levels   []levelResult    `json:"levels,omitempty"`
	TCP      []tcpResult      `json:"tcp,omitempty"`
}

func traffic(b bench, args []string) error {
	r := trafficRun{bench: b}
	var g grid
	flags := flag.NewFlagSet("traffic", flag.ContinueOnError)
	g.register(flags)
	flags.Uint64Var(&r.seed, "seed", 1, "the first seed")
	flags.IntVar(&r.seeds, "seeds", 2, "how many seeds to pool")
	flags.StringVar(&r.json, "json", "", "write the results to this `file`")
	flags.DurationVar(&r.length, "length", 80*time.Second, "of each run, of which the first 20 s do not count")
	tables := flags.String("tables", "messages,level,tcp", "the tables to print: a `list` with commas")
	others, err := b.parse(flags, args)
	switch {
	case err != nil:
		return err
	case len(others) > 0:
		return fmt.Errorf("traffic takes only flags, not %q", others[0])
	case r.seeds < 1 || r.seeds > 1000:
		return fmt.Errorf("-seeds is %d, want 1 to 1000", r.seeds)
	case r.length < warmUp+time.Second || r.length > time.Hour:
		return fmt.Errorf("-length is %v, want 21s to 1h", r.length)
	}
	offers, err := g.offers()
	if err != nil {
		return err
	}
	isUsual := true
	flags.Visit(func(f *flag.Flag) { isUsual = isUsual && !slices.Contains(gridFlags, f.Name) })
	steps, err := r.plan(*tables, offers, isUsual)
	if err != nil {
		return err
	}
	_ = os.Setenv("QUIC_GO_DISABLE_RECEIVE_BUFFER_WARNING", "true") // these sockets have no buffers to set
	for i, step := range steps {
		fmt.Fprintf(r.progress, "[%d/%d] %v\n", i+1, len(steps), step.offer)
		if err := step.run(step.offer); err != nil {
			return fmt.Errorf("%v: %w", step.offer, err)
		}
	}
	return errors.Join(r.results.print(r.out), writeJSON(r.json, r.results), r.verdict.err())
}

// A trafficStep makes one row.
type trafficStep struct {
	offer offer
	run   func(offer) error
}

// plan gives each table its usual rows, or else the grid's.
func (r *trafficRun) plan(tables string, grid []offer, isUsual bool) (steps []trafficStep, err error) {
	for table := range strings.SplitSeq(tables, ",") {
		var run func(offer) error
		var offers []offer
		switch table {
		case "messages":
			run, offers = r.messagesRow, slices.Concat(grid, otherOffers)
		case "level":
			run, offers = r.levelRow, levelOffers
		case "tcp":
			run, offers = r.tcpRow, tcpOffers
		default:
			return nil, fmt.Errorf("no table is named %q", table)
		}
		if !isUsual {
			offers = grid
		}
		for _, o := range offers {
			steps = append(steps, trafficStep{o, run})
		}
	}
	return steps, nil
}

func (r *trafficRun) pool(o offer, play func(trial) (outcome, error)) (outcome, error) {
	outcomes, err := inBubbles(r.t, r.trials(o.profile()), func(_ int, t trial) (outcome, error) { return play(t) })
	return pooledOutcome(outcomes), err
}

func (r *trafficRun) messagesRow(o offer) error {
	m := busyMatch{offer: o, length: r.length}
	ours, oursErr := r.pool(o, over(overSimulatedQUIC, m.play))
	bare, bareErr := r.pool(o, m.playBare)
	if err := errors.Join(oursErr, bareErr); err != nil {
		return err
	}
	result := messagesResult{Offer: o, Ours: ours.score(), Bare: bare.score()}
	r.verdict.judgeMessages(result)
	r.results.Messages = append(r.results.Messages, result)
	return nil
}

func (r *trafficRun) levelRow(o offer) error {
	m := busyMatch{offer: o, length: r.length, notes: true}
	without, withoutErr := r.pool(o, over(overSimulatedQUIC, m.play))
	m.level = true
	with, withErr := r.pool(o, over(overSimulatedQUIC, m.play))
	if err := errors.Join(withoutErr, withErr); err != nil {
		return err
	}
	result := levelResult{Offer: o, With: with.score(), Without: without.score()}
	r.verdict.judgeLevel(result)
	r.results.Levels = append(r.results.Levels, result)
	return nil
}

// tcpRow has no targets: it shows what a game pays for WebSocket.
func (r *trafficRun) tcpRow(o offer) error {
	m := busyMatch{offer: o, length: r.length}
	tcp, tcpErr := r.pool(o, over(overSimulatedTCP, m.play))
	quic, quicErr := r.pool(o, over(overSimulatedQUIC, m.play))
	if err := errors.Join(tcpErr, quicErr); err != nil {
		return err
	}
	r.results.TCP = append(r.results.TCP, tcpResult{Offer: o, TCP: tcp.score(), QUIC: quic.score()})
	return nil
}
