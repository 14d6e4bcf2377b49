package netsim

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

const (
	ms         = time.Millisecond
	plainTrace = "t_ms,up_ms,down_ms\n0,10.5,10.5\n500,,\n1000,1200.25,1200.25\n"
)

var savedTraces = map[string]string{
	"plain":           plainTrace,
	"decimal commas":  "t_ms;up_ms;down_ms\n0;10,500;10,500\n500;;\n1000;1200,25;1200,25",
	"BOM and CRLF":    "\ufeff" + strings.ReplaceAll(plainTrace, "\n", "\r\n"),
	"CR":              strings.ReplaceAll(plainTrace, "\n", "\r"),
	"tabs":            strings.ReplaceAll(plainTrace, ",", "\t"),
	"blank rows":      "\n" + strings.ReplaceAll(plainTrace, "\n", "\n\n,,\n \n"),
	"title":           "Ping, time of day: 5\" of rain\nsep=,\n" + plainTrace,
	"case and order":  "Down (ms),Note,T_MS, Up ms\n10.5,\"a, b\",0,10.5\nNaN,,500,N/A\n1200.25,,1000,1200.25",
	"round trips":     "time_s,rtt_ms\n7,21\n7.5,\n8,2400.5",
	"thousands":       "t_ms,rtt_ms\n0,21\n500,\n\"1,000\",\"2,400.5\"",
	"dotted thousand": "t_ms;rtt_ms\n0;21\n500;\n1.000;2.400,5",
}

func TestATraceOpensAsPeopleSaveIt(t *testing.T) {
	const slow = 1200250 * time.Microsecond
	want := &Trace{length: 1500 * ms, probes: []probe{
		{0, [2]time.Duration{21 * ms / 2, 21 * ms / 2}}, {500 * ms, [2]time.Duration{lost, lost}}, {time.Second, [2]time.Duration{slow, slow}},
	}}
	read := func(name, text string) {
		if got, err := ReadTrace(strings.NewReader(text)); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
	for name, text := range savedTraces {
		read(name, text)
	}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plainTrace)
	read("UTF-16", wide)
}

func TestPointsThatCannotMarkThousandsAreDecimal(t *testing.T) {
	for _, text := range []string{
		"t_ms,rtt_ms\n0,40.250\n1500,41",
		"t_ms;rtt_ms\n0;40.250\n1500;41.000",
		"time_s;rtt_ms\n0;40.25\n1.500;41",
		"time_s;rtt_ms\n0;40.250\n1.500;41.000",
		"t_ms;rtt_ms\n0;40.250\n750.000;41.000\n1500;41.000\n2250;41.000",
		"t_ms;rtt_ms" + strings.Repeat(";", 16382) + "\n0;40.25\n1500;41",
	} {
		trace, err := ReadTrace(strings.NewReader(text))
		if err != nil || trace.Length() != 3*time.Second || trace.probes[0].delay[up] != 20125*time.Microsecond {
			t.Errorf("%.60q: got %v, %v", text, trace, err)
		}
	}
}

func TestABadTraceIsRefusedWithTheLineAndTheCause(t *testing.T) {
	const head = "t_ms,up_ms,down_ms\n"
	for cause, text := range map[string]string{
		"line 1: no header":                        "0,1,1\n1,1,1",
		`line 2: the column "rtt" has no unit`:     "title\nt_ms,rtt\n0,1",
		"line 1: the delays must be in both":       "t_ms,up_ms\n0,1",
		"line 1: the columns":                      "t_ms,rtt_ms,ping_ms\n0,1,1",
		`line 1: the column "up_ms" has no values`: head + "0,,1\n1,,1",
		`line 3: "t_ms" is "#VALUE!"`:              head + "# a note\n#VALUE!,1,1",
		"line 1: no column of times":               "up_ms,down_ms\n1,1",
		"line 1: the header must be followed":      head + "0,1,1",
		"line 2: 5 cells, but the header has 3":    head + "0,1,5,2,5",
		"line 3: 2 cells, but the header has 3":    head + "0,1,1\n5,1",
		`line 3: "up_ms" is "fast", which is not`:  head + "0,1,1\n1,fast,1",
		`line 2: "t_ms" is "", which is not`:       head + ",1,1",
		`line 2: "up_ms" is "Inf", which is not`:   head + "0,Inf,1",
		`line 2: "down_ms" is -1, want 0`:          head + "0,1,-1",
		"line 4: the time 4 is before":             head + "5,1,1\n\n4,1,1",
		`line 3: the comma in "1,234" could mark`:  head + "0,1,1\n1,\"1,234\",1",
		`line 3: "rtt_ms" is "2.5", which is not`:  "t_ms;rtt_ms\n0;1,5\n1;2.5",
		`line 3: the point in "1.000" could mark`:  "t_ms;rtt_ms\n0;40\n1.000;41\n2.000;1.250\n3.000;44",
		`line 2: the point in "1.013" could mark`:  "t_ms\trtt_ms\n1.013\t40\n2.027\t41",
		`line 4: the point in "1.251" could mark`:  "t_ms;rtt_ms\n0;40\n500;\n1000;1.251",
		`line 2: the point in "40.125" could mar`:  "t_ms;rtt_us\n0;40.125\n500;41.003",
		"line 1: the line is over 256 KiB":         strings.Repeat("1,", 15<<20),
		"line 3: the line is over 256 KiB":         head + "0,1,1\r" + strings.Repeat("1,", 1<<20),
		"line 2: more than 1,000 columns":          "title\n" + strings.Repeat("1;", 1001),
		"line 2: extraneous or missing":            head + "0,\"1,1",
		"line 1000002: more than a million rows":   head + strings.Repeat("0,,\n", maxTraceRows+1),
		"line 2: the file is over 32 MiB":          head + strings.Repeat(" ", maxTraceBytes),
	} {
		if _, err := ReadTrace(strings.NewReader(text)); !errors.Is(err, ErrTrace) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %s", err, cause)
		}
	}
}

func FuzzReadTrace(f *testing.F) {
	for _, text := range savedTraces {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		trace, err := ReadTrace(strings.NewReader(text))
		if err != nil {
			if !errors.Is(err, ErrTrace) {
				t.Fatal(err)
			}
			return
		}
		if delay, ok := (replay{trace: trace}).at(time.Hour); trace.Length() <= 0 || (ok && (delay < 0 || delay > maxTraceDelay)) {
			t.Fatalf("length %v, delay %v", trace.Length(), delay)
		}
	})
}
