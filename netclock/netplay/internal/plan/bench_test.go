package plan

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/fxamacker/cbor/v2"
)

var jobs = []string{"encode", "decode", "compare", "copy"}

// A contest has, for each of the jobs, our way and CBOR's. A copy has no opponent.
type contest struct {
	name  string
	ways  [][2]func()
	bytes [2]int
}

func newContest[W any](b *testing.B, name string, w *W) contest {
	p, same := planOf[W](b, nil, nil), new(W)
	must(b, p.CopyByEncoding(same, w))
	encoder, _ := cbor.EncOptions{Sort: cbor.SortBytewiseLexical}.UserBufferEncMode()
	decoder, _ := cbor.DecOptions{}.DecMode()
	ours, _ := p.Append(nil, w)
	theirs, _ := encoder.Marshal(w)
	var first, second bytes.Buffer
	encode := func(to *bytes.Buffer, w *W) []byte {
		to.Reset()
		must(b, encoder.MarshalToBuffer(w, to))
		return to.Bytes()
	}
	wantEqual := func(isEqual bool) {
		if !isEqual {
			b.Fatal("they differ")
		}
	}
	return contest{name, [][2]func(){
		{func() { ours, _ = p.Append(ours[:0], w) }, func() { encode(&first, w) }},
		{func() { must(b, p.Decode(ours, new(W), 1<<20)) }, func() { must(b, decoder.Unmarshal(theirs, new(W))) }},
		{func() { _, differs := p.Difference(w, same); wantEqual(!differs) }, func() { wantEqual(bytes.Equal(encode(&first, w), encode(&second, same))) }},
		{func() { must(b, p.Copy(new(W), w)) }, func() {}},
	}, [2]int{len(ours), len(theirs)}}
}

// microseconds returns the median time of each of two ways, which take turns.
func microseconds(ways [2]func()) (medians [2]float64) {
	const rounds, calls = 21, 20
	var took [2][]float64
	for range rounds {
		for i, way := range ways {
			start := time.Now()
			for range calls {
				way()
			}
			took[i] = append(took[i], time.Since(start).Seconds()*1e6/calls)
		}
	}
	for i := range took {
		medians[i] = slices.Sorted(slices.Values(took[i]))[rounds/2]
	}
	return medians
}

// BenchmarkBesideCBOR prints a table, and fails if a geometric mean over the five worlds misses its target.
func BenchmarkBesideCBOR(b *testing.B) {
	w := newWorlds()
	contests := []contest{
		newContest(b, "arena", &w.arena), newContest(b, "bullets", &w.bullets), newContest(b, "cubes", &w.cubes),
		newContest(b, "tiles", &w.tiles), newContest(b, "map", &w.inMap), newContest(b, "pointers", &w.pointers),
	}
	const judged = 5
	for b.Loop() {
		means := []float64{1, 1, 1}
		for i, c := range contests {
			row := fmt.Sprintf("%-8s %5d bytes (CBOR %5d)", c.name, c.bytes[0], c.bytes[1])
			for job, ways := range c.ways {
				took := microseconds(ways)
				row += fmt.Sprintf("  %s %5.1f µs", jobs[job], took[0])
				if job < len(means) {
					row += fmt.Sprintf(" (%4.1f×)", took[1]/took[0])
				}
				if job < len(means) && i < judged {
					means[job] *= math.Pow(took[1]/took[0], 1.0/judged)
				}
			}
			b.Log(row)
		}
		for job, target := range []float64{4, 10, 10} {
			if b.ReportMetric(means[job], jobs[job]+"×"); means[job] < target {
				b.Errorf("to %s is %.1f times as fast as CBOR, want %v", jobs[job], means[job], target)
			}
		}
	}
}
