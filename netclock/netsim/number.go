package netsim

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	grouped = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}([.,' \x{a0}\x{202f}’]\d{3})+$`)
	plain   = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)
)

// decimalMark works out whether a file writes 1.5 or 1,5. "1,234" alone does not say.
func decimalMark(rows []row, head header) (byte, error) {
	type sighting struct {
		line int
		cell string
	}
	var proven byte
	unclear := map[byte]sighting{}
	for _, r := range rows {
		for _, cell := range r.cells {
			i := strings.LastIndexAny(cell, ".,")
			switch {
			case i < 0:
			case grouped.MatchString(cell) && strings.IndexFunc(cell, notDigit) == i:
				if _, seen := unclear[cell[i]]; !seen {
					unclear[cell[i]] = sighting{r.line, cell}
				}
			case proven == 0 && strings.Count(cell, cell[i:i+1]) == 1:
				proven = cell[i]
			}
		}
	}
	_, dots := unclear['.']
	comma, commas := unclear[',']
	switch {
	case proven != 0:
		return proven, nil
	case !commas:
		return '.', checkPoints(rows, head)
	case head.separator == ';' && !dots:
		return ',', nil
	}
	return 0, traceError(comma.line, fmt.Sprintf("the comma in %q could mark decimals or thousands; write numbers as 1234.5", comma.cell))
}

// checkPoints refuses a file whose points all stand before three digits, if they could as well mark thousands.
// They could not between commas, in seconds, beside an ungrouped 1000, or if that made every delay over a second.
func checkPoints(rows []row, head header) error {
	for i, c := range head.columns {
		const second, millisecond = 1e9, 1e6
		var pointed *row
		wholes, ungrouped := false, false
		for n, r := range rows {
			switch cell := r.cells[i]; {
			case strings.Contains(cell, "."):
				pointed = cmp.Or(pointed, &rows[n])
			case cell != "" && !strings.ContainsFunc(cell, notDigit):
				wholes, ungrouped = true, ungrouped || len(cell) > 3
			}
		}
		inSeconds := c.nanoseconds >= second/2 // a round trip's unit is halved
		allOverASecond := i > 0 && c.nanoseconds >= millisecond/2 && !wholes
		if pointed != nil && head.separator != ',' && !inSeconds && !ungrouped && !allOverASecond {
			return traceError(pointed.line, fmt.Sprintf("the point in %.40q could mark decimals or thousands; save the file without thousands marks, or with commas between its cells", pointed.cells[i]))
		}
	}
	return nil
}

func notDigit(r rune) bool { return r < '0' || r > '9' }

func parseNumber(cell string, mark byte) (float64, bool) {
	whole, decimals, found := strings.Cut(cell, string(mark))
	if grouped.MatchString(whole) {
		whole = whole[:1] + strings.Join(strings.FieldsFunc(whole[1:], notDigit), "")
	}
	if found {
		whole += "." + decimals
	} else if strings.Contains(whole, ".") { // in a file of decimal commas
		return 0, false
	}
	value, err := strconv.ParseFloat(whole, 64)
	return value, err == nil && plain.MatchString(whole)
}
