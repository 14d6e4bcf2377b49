package netsim

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// maxTitleLines is how far down a file its header may be.
const maxTitleLines = 100

// A header says where a trace file keeps the time and the delay of each direction.
type header struct {
	line, width int
	separator   rune
	columns     [3]column
}

type column struct {
	name        string
	index       int
	nanoseconds float64 // in one unit of the column
}

var (
	punctuation = regexp.MustCompile(`[^\pL\pN]`)
	columnName  = regexp.MustCompile(`^(?:(t|time|timestamp)|(up|uplink)|(down|downlink)|(rtt|roundtrip|ping))(?:delay|time)?(s|ms|us|µs|μs)?$`)
	units       = map[string]float64{"s": 1e9, "ms": 1e6, "us": 1e3, "µs": 1e3, "μs": 1e3}
)

// findHeader returns the first line that is a header, and the text after it.
func findHeader(text string) (header, string, error) {
	var nearMiss error // a title can look like half a header, so it is only reported if nothing better follows
	for number := 1; number <= maxTitleLines && text != ""; number++ {
		var line string
		line, text, _ = strings.Cut(text, "\n")
		for _, separator := range ",;\t|" {
			names, _ := newReader(strings.TrimLeft(line, "#"), separator).Read() // a title need not be CSV
			if countFilled(names) > maxColumns {
				return header{}, "", traceError(number, "more than 1,000 columns")
			}
			columns, known, problem := readColumns(names)
			if problem == "" {
				return header{number, len(names), separator, columns}, text, nil
			}
			if known >= 2 {
				nearMiss = cmp.Or(nearMiss, traceError(number, problem))
			}
		}
	}
	return header{}, "", cmp.Or(nearMiss, traceError(1, "no header such as t_ms,up_ms,down_ms or t_ms,rtt_ms in the first 100 lines"))
}

func countFilled(cells []string) (count int) {
	for _, cell := range cells {
		if cell != "" {
			count++
		}
	}
	return count
}

func readColumns(names []string) (columns [3]column, known int, problem string) {
	var found [4]*column // time, up, down, round trip
	for index, name := range names {
		if name == "" {
			continue
		}
		groups := columnName.FindStringSubmatch(punctuation.ReplaceAllString(strings.ToLower(name), ""))
		for role := range found {
			if groups == nil || groups[1+role] == "" {
				continue
			}
			known++
			c := &column{fmt.Sprintf("%.40q", name), index, units[groups[5]]}
			if found[role] != nil {
				problem = fmt.Sprintf("the columns %s and %s say the same; keep one", found[role].name, c.name)
			} else if c.nanoseconds == 0 {
				problem = fmt.Sprintf("the column %s has no unit; end its name in _ms, _s or _us", c.name)
			}
			found[role] = c
		}
	}
	switch {
	case found[0] == nil:
		problem = "no column of times, such as t_ms"
	case found[1] != nil && found[2] != nil:
		columns = [3]column{*found[0], *found[1], *found[2]}
	case found[1] == nil && found[2] == nil && found[3] != nil:
		found[3].nanoseconds /= 2
		columns = [3]column{*found[0], *found[3], *found[3]}
	default:
		problem = "the delays must be in both up_ms and down_ms, or in rtt_ms alone"
	}
	return columns, known, problem
}
