package bench

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"text/tabwriter"
	"time"
)

// A Run is what the flags ask for, and what has been measured. Only the goroutine of Execute may add to it.
type Run struct {
	T      *testing.T
	Seed   uint64
	Seeds  int
	Length time.Duration
	Files  []string

	lists    map[string]*string
	progress io.Writer
	head     string
	rows     []string
	label    string // of the last row
	misses   []string
}

// List returns the values of a flag, in lower case.
func (r *Run) List(name string) []string {
	return strings.FieldsFunc(strings.ToLower(*r.lists[name]), func(c rune) bool { return c == ',' || c == ' ' })
}

// Numbers is List for whole numbers from 1 to most.
func (r *Run) Numbers(name string, most int) (numbers []int) {
	for _, text := range r.List(name) {
		number, err := strconv.Atoi(text)
		if err != nil || number < 1 || number > most {
			Must(fmt.Errorf("-%s has %.20q, want numbers from 1 to %d", name, text, most))
		}
		numbers = append(numbers, number)
	}
	return numbers
}

// Head names the table's columns. In it and in a Row, a | stands between two cells.
func (r *Run) Head(cells string) { r.head = cells }

// Row adds one. Its label also names the targets that follow.
func (r *Run) Row(label, format string, cells ...any) {
	r.label = strings.ReplaceAll(label, "|", ", ")
	r.rows = append(r.rows, label+"|"+fmt.Sprintf(format, cells...))
	fmt.Fprintln(r.progress, r.label)
}

// AtMost holds a figure of the last row to its target. A NaN misses.
func (r *Run) AtMost(what string, got, target float64) {
	if !(got <= target) {
		r.misses = append(r.misses, fmt.Sprintf("%s: %s is %.4g, target %.4g", r.label, what, got, target))
	}
}

// None is AtMost for a count that should be 0.
func (r *Run) None(what string, count int) { r.AtMost("the count of "+what, float64(count), 0) }

// Some keeps a row that has measured nothing from passing.
func (r *Run) Some(what string, count int) {
	if count == 0 {
		r.misses = append(r.misses, r.label+": there are no "+what)
	}
}

func (r *Run) print(out io.Writer) {
	if len(r.rows) == 0 {
		return
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, strings.NewReplacer("|", "\t", "\n", "\t\n").Replace(r.head+"\n"+strings.Join(r.rows, "\n")+"\n"))
	r.rows = nil
	Must(table.Flush())
}

// OnAllCores returns the result of each job.
func OnAllCores[J, R any](jobs []J, run func(J) R) []R {
	results, errs := make([]R, len(jobs)), make([]error, len(jobs))
	cores := make(chan struct{}, runtime.GOMAXPROCS(0))
	var running sync.WaitGroup
	for i, job := range jobs {
		cores <- struct{}{}
		running.Go(func() {
			defer func() { <-cores }()
			errs[i] = errors.New("a match has failed as a test would") // that ends its goroutine
			results[i], errs[i] = run(job), nil
		})
	}
	running.Wait()
	Must(errs...)
	return results
}

// InVirtualTime runs in a synctest bubble.
func InVirtualTime[R any](t *testing.T, run func() R) (result R) {
	synctest.Test(t, func(*testing.T) {
		result = run()
		time.Sleep(2 * time.Hour) // lets the slowest packet land
	})
	return result
}
