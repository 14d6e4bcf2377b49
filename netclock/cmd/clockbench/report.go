package main

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
)

// quantile sorts values in place. It is 0 for none.
func quantile(values []float64, share float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[max(int(math.Ceil(share*float64(len(values))))-1, 0)]
}

// A verdict collects the targets that were missed.
type verdict []string

func (v *verdict) atMost(what string, got, target float64) {
	if !(got <= target) { // NaN misses
		*v = append(*v, fmt.Sprintf("%s is %.4g, target %.4g", what, got, target))
	}
}

func (v verdict) err() error {
	if len(v) == 0 {
		return nil
	}
	return fmt.Errorf("%w:\n  %s", errMissed, strings.Join(v, "\n  "))
}

// printTable aligns lines whose cells are separated by tabs.
func printTable(out io.Writer, lines []string) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
	for _, line := range lines {
		fmt.Fprintln(table, line+"\t")
	}
	return table.Flush()
}

// orDash formats a target, of which 0 is none.
func orDash(target float64) string {
	if target == 0 {
		return "-"
	}
	return fmt.Sprintf("%.4g", target)
}

// writeJSON does nothing for an empty name.
func writeJSON[T any](name string, results T) error {
	if name == "" {
		return nil
	}
	data, err := json.MarshalIndent(results, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(name, append(data, '\n'), 0o666)
}
