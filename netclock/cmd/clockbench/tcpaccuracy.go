package main

import (
	"errors"
	"fmt"

	"github.com/ebitempo/ebitempo/netclock/netsim"
)

type transportsResult struct {
	Link string `json:"link"`
	TCP  score  `json:"tcp"`
	QUIC score  `json:"quic"`
}

// compareTransports prints the clock's error over TCP beside that over QUIC.
func (a *accuracyRun) compareTransports(links []netsim.Profile) error {
	if a.stress || a.realTime || a.plots != "" {
		return errors.New("-tcp goes with none of -stress, -real and -plots")
	}
	var results []transportsResult
	lines := []string{
		"\tTCP error\tQUIC\tTCP error\tQUIC\tTCP first\tQUIC\tTCP outside\tQUIC",
		"link\tp50 ms\tp50 ms\tp99 ms\tp99 ms\ttick ms\ttick ms\tbound %\tbound %",
	}
	for i, link := range links {
		fmt.Fprintf(a.progress, "[%d/%d] %s\n", i+1, len(links), link.Name)
		tcp, tcpErr := a.scoreOver(overSimulatedTCP, link)
		quic, quicErr := a.scoreOver(overSimulatedQUIC, link)
		if err := errors.Join(tcpErr, quicErr); err != nil {
			return fmt.Errorf("%s: %w", link.Name, err)
		}
		results = append(results, transportsResult{link.Name, tcp, quic})
		lines = append(lines, fmt.Sprintf("%s\t%.3f\t%.3f\t%.3f\t%.3f\t%.0f\t%.0f\t%.2f\t%.2f", link.Name,
			tcp.ErrorP50, quic.ErrorP50, tcp.ErrorP99, quic.ErrorP99, tcp.FirstTick, quic.FirstTick, tcp.Outside, quic.Outside))
	}
	return errors.Join(printTable(a.out, lines), writeJSON(a.json, results))
}

func (a *accuracyRun) scoreOver(connect transport, link netsim.Profile) (score, error) {
	run := over(connect, measure(startOurs, usual))
	records, err := inBubbles(a.t, a.trials(link), func(_ int, t trial) (record, error) { return run(t) })
	if err != nil {
		return score{}, err
	}
	return scoreOf(records, warmUp), nil
}
