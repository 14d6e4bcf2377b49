package predict

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

func at(position float64) netclock.Position {
	return rounded(netclock.Rate(1).Position(time.Duration(position * 1e9)))
}

func describe(steps []Timing) string {
	var texts []string
	for _, s := range steps {
		text := format(s.Position)
		for i, set := range []bool{s.First, s.Final, s.FinalFull, s.FirstTime} {
			if set {
				text += " " + "FLUN"[i:i+1]
			}
		}
		texts = append(texts, fmt.Sprintf("%d>%s", s.From, text))
	}
	return strings.Join(texts, "; ")
}

func TestTheStepsOfEachFrame(t *testing.T) {
	var s stepper
	s.begin(100)
	for _, row := range []struct {
		position         float64
		restored         []netclock.Tick
		published, steps string
	}{
		{100.40, nil, "101@0.40", "100>101@0.40 F L"},
		{100.80, nil, "101@0.80", "100>101@0.80 F L"},
		{101.20, nil, "102@0.20", "100>101 F U N; 101>102@0.20 L"},
		{101.60, nil, "102@0.60", "101>102@0.60 F L"},
		{101.97, nil, "102", "101>102 F L U N"},
		{102.03, nil, "102", ""},
		{102.40, nil, "103@0.40", "102>103@0.40 F L"},
		{102.60, []netclock.Tick{101, 100}, "103@0.60", "100>101 F; 101>102 U; 102>103@0.60 L"},
		{109.00, []netclock.Tick{97}, "109", "97>100 F; 100>102; 102>103 N; 103>104 N; 104>105 N; 105>106 N; 106>107 N; 107>108 N; 108>109 L U N"},
		{109.50, []netclock.Tick{110}, "110@0.50", ""},
		{111.00, nil, "111", "110>111 F L U N"},
	} {
		for _, tick := range row.restored {
			s.restore(tick)
		}
		maxBatch := 1
		if row.position == 109 {
			maxBatch = 3
		}
		position := at(row.position)
		if got := describe(slices.Collect(s.steps(position, maxBatch, nil))); got != row.steps || format(position) != row.published {
			t.Errorf("at %v: published %s with %q, want %s with %q", row.position, format(position), got, row.published, row.steps)
		}
	}
}

func TestFlagsHoldWhateverIsRolledBack(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 4))
		var s stepper
		s.begin(100)
		position, covered, maxBatch := 100.0, netclock.Tick(100), 1+random.IntN(4)
		for range 200 {
			for range random.IntN(3) {
				s.restore(s.full - netclock.Tick(random.IntN(20)))
			}
			position += random.ExpFloat64() * random.Float64()
			target := at(position)
			steps := slices.Collect(s.steps(target, maxBatch, nil))
			for i, step := range steps {
				last := i == len(steps)-1
				if step.First != (i == 0) || step.Final != last || step.Index != i+1 || (i > 0 && step.From != steps[i-1].Tick) ||
					(last && step.Position != target) || step.Partial != (step.Fraction < 1) ||
					step.Batch != int(step.Tick-step.From) || step.Batch > maxBatch || (step.Partial && step.Batch != 1) ||
					step.FinalFull != (step.Position == whole(lastFull(target))) || (step.FirstTime && step.From != covered) {
					t.Fatalf("seed %d, at %v: %s", seed, position, describe(steps))
				}
				if step.FirstTime {
					covered = step.Tick
				}
			}
			if covered != lastFull(target) {
				t.Fatalf("seed %d: first-time steps reach %d at %v", seed, covered, position)
			}
		}
	}
}

func TestATimingPrintsAsOneLine(t *testing.T) {
	s := Timing{
		Position: at(101.2), Interpolated: at(95.5), Lead: 50 * time.Millisecond, Delay: 57100 * time.Microsecond,
		InStep: true, Index: 2, From: 101, Batch: 1, Partial: true, Final: true,
	}
	if want := "tick 102@0.20 step 2 from 101 partial final, interpolated 96@0.50, lead 50ms, delay 57ms"; fmt.Sprint(s) != want {
		t.Errorf("got %v", s)
	}
}

func TestGoldenBytes(t *testing.T) {
	if got := [3]int16{earliness(-time.Millisecond), earliness(time.Hour), earliness(-time.Hour)}; got != [3]int16{-5, 32767, -32766} {
		t.Errorf("earliness: %v", got)
	}
	input := encoded{back: 0x140, data: []byte{0xab}}
	stats := Stats{Frames: 1, MispredictedWithoutInput: 8, WorstError: 2}
	for want, got := range map[string][]byte{
		"02 01 0000000000000102 00000000000000a1 00000002": tag{0xa1, 2}.append(appendHeader(nil, kindInputs, 0x102)),
		"0140 81 ab 0003 ff 0140 01 ab":                    input.append(appendSkip(input.append(nil, true), 3), false),
		"02 02 ffffffffffffffff":                           appendHeader(nil, kindReport, -1),
		"02 02 0000000000000009 00000001 02 03 04 05  0a 01 faff03 feff03" + strings.Repeat("00", 28):        (&report{9, 1, 2, 3, 4, 5, [reportTicks]int16{5, 4, notArrived + 1}}).append(nil),
		"0000000000000001" + strings.Repeat("00", 48) + "0000000000000008 0000000000000000 4000000000000000": appendStats(nil, &stats),
	} {
		if hex.EncodeToString(got) != strings.ReplaceAll(want, " ", "") {
			t.Errorf("got %x, want %s", got, want)
		}
	}
}
