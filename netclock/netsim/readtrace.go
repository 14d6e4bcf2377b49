package netsim

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrTrace is a trace file that is malformed, ambiguous or too large.
var ErrTrace = errors.New("netsim: bad trace")

const (
	maxTraceBytes  = 32 << 20
	maxLineBytes   = 256 << 10
	maxColumns     = 1000 // that have a name
	maxTraceRows   = 1_000_000
	maxTraceLength = 30 * 24 * time.Hour
	maxTraceDelay  = time.Hour
)

func traceError(line int, cause string) error {
	return fmt.Errorf("%w: line %d: %s", ErrTrace, line, cause)
}

// ReadTrace reads a table with the columns t_ms, up_ms and down_ms, or t_ms and
// rtt_ms, which is split evenly. A lost probe has empty delays.
//
// It takes the file as spreadsheets save it; docs/testing.md lists the forms. One
// that is ambiguous gets an ErrTrace with the line and the cause. So does one over
// 32 MiB, a million rows, 1,000 columns, or 256 KiB in a line.
func ReadTrace(r io.Reader) (*Trace, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxTraceBytes+1))
	if err != nil {
		return nil, fmt.Errorf("netsim: reading a trace: %w", err)
	}
	if len(text) > maxTraceBytes {
		return nil, traceError(bytes.Count(text, []byte("\n"))+1, "the file is over 32 MiB")
	}
	lines := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))
	if err := checkLineLengths(lines); err != nil {
		return nil, err
	}
	head, body, err := findHeader(lines)
	if err != nil {
		return nil, err
	}
	rows, err := readRows(head, body)
	if err != nil {
		return nil, err
	}
	mark, err := decimalMark(rows, head)
	if err != nil {
		return nil, err
	}
	return newTrace(rows, head, mark)
}

func checkLineLengths(text string) error {
	number := 0
	for line := range strings.Lines(text) {
		number++
		if len(line) > maxLineBytes {
			return traceError(number, "the line is over 256 KiB")
		}
	}
	return nil
}

// A row holds the cells that matter: the time, and the delay of each direction.
type row struct {
	line  int
	cells [3]string
}

func newReader(text string, separator rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = separator, -1, true
	reader.TrimLeadingSpace = separator != '\t'
	return reader
}

func readRows(head header, body string) (rows []row, err error) {
	for reader := newReader(body, head.separator); ; {
		record, err := reader.Read()
		if err == io.EOF {
			return rows, nil
		}
		if e, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, traceError(head.line+e.StartLine, e.Err.Error())
		}
		line, _ := reader.FieldPos(0)
		r, filled := row{line: head.line + line}, len(record)
		for filled > 0 && strings.TrimSpace(record[filled-1]) == "" {
			filled--
		}
		if filled == 0 || strings.HasPrefix(record[0], "# ") { // not "#VALUE!"
			continue
		}
		for i, c := range head.columns {
			if filled > head.width || c.index >= len(record) {
				return nil, traceError(r.line, fmt.Sprintf("%d cells, but the header has %d", len(record), head.width))
			}
			r.cells[i] = strings.TrimSpace(record[c.index])
		}
		if len(rows) == maxTraceRows {
			return nil, traceError(r.line, "more than a million rows")
		}
		rows = append(rows, r)
	}
}

var lossMarks = []string{"", "-", "na", "n/a", "#n/a", "nan", "null", "lost"}

func newTrace(rows []row, head header, mark byte) (*Trace, error) {
	t := &Trace{probes: make([]probe, len(rows))}
	var first, previous float64
	for n, r := range rows {
		var values [3]float64 // in nanoseconds
		for i, cell := range r.cells {
			value, ok := parseNumber(cell, mark)
			values[i] = value * head.columns[i].nanoseconds
			switch {
			case i > 0 && slices.Contains(lossMarks, strings.ToLower(cell)):
				values[i] = float64(lost)
			case !ok || math.IsInf(values[i], 0):
				return nil, traceError(r.line, fmt.Sprintf("%s is %.40q, which is not a number", head.columns[i].name, cell))
			case i > 0 && (value < 0 || values[i] > float64(maxTraceDelay)):
				return nil, traceError(r.line, fmt.Sprintf("%s is %.40s, want 0 to an hour; leave it empty for a lost probe", head.columns[i].name, cell))
			}
		}
		if n == 0 {
			first, previous = values[0], values[0]
		}
		if values[0] < previous || values[0]-first > float64(maxTraceLength) {
			return nil, traceError(r.line, fmt.Sprintf("the time %.40s is before the last row's, or over 30 days after the first", r.cells[0]))
		}
		previous = values[0]
		t.probes[n] = probe{rounded(previous - first), [2]time.Duration{rounded(values[1]), rounded(values[2])}}
	}
	if rounded(previous-first) == 0 {
		return nil, traceError(head.line, "the header must be followed by at least two rows with different times")
	}
	for direction, c := range head.columns[1:] {
		if !slices.ContainsFunc(t.probes, func(p probe) bool { return p.delay[direction] != lost }) {
			return nil, traceError(head.line, "the column "+c.name+" has no values")
		}
	}
	last := t.probes[len(rows)-1].at
	t.length = last + last/time.Duration(len(rows)-1)
	return t, nil
}

func rounded(nanoseconds float64) time.Duration { return time.Duration(math.Round(nanoseconds)) }
