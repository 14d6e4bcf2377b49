package wire

import (
	"encoding/hex"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/core/timeline"
)

var (
	status = Status{Client: 0xc1, Seq: 2, Rate: 30, Synced: true, RTT: 80 * time.Millisecond, Host: 0xa1, Version: 3, Hold: 9 * time.Millisecond}
	line   = &timeline.Timeline{Version: 3, Match: 4, Rate: 60, Origin: 5, Running: true, Segments: []timeline.Segment{{Start: -1, Sim: 6, Scale: 1}}}
)

const (
	statusBytes = "000000c1 00000002 001e 01 0050 000000a1 00000003 09"
	pongBytes   = "02 03 000000a1 000000c1 00000002 000000003b9aca00 000003e8"
	lineBytes   = "00000003 0000000000000004 003c 0000000000000005 01 01 ffffffffffffffff 0000000000000006 3ff0000000000000"
)

var golden = map[string]Message{
	"02 01" + statusBytes:        {Kind: KindPing, Status: status},
	"02 02" + statusBytes:        {Kind: KindStatus, Status: status},
	pongBytes + "00":             {Kind: KindPong, Host: 0xa1, Pong: Pong{0xc1, 2, time.Second, time.Millisecond}},
	pongBytes + "01" + lineBytes: {Kind: KindPong, Host: 0xa1, Pong: Pong{0xc1, 2, time.Second, time.Millisecond}, Timeline: line},
	"02 04 000000a1" + lineBytes: {Kind: KindTimeline, Host: 0xa1, Timeline: line},
	"02 04 000000a1 00000003 0000000000000004 003c 0000000000000000 03 01" + strings.Repeat("00", 24) + "3fd0000000000000": {
		Kind: KindTimeline, Host: 0xa1,
		Timeline: &timeline.Timeline{Version: 3, Match: 4, Rate: 60, Running: true, Segments: []timeline.Segment{{}}, ResumeScale: 0.25},
	},
}

func TestGoldenBytes(t *testing.T) {
	for text, m := range golden {
		data := m.Append(nil)
		if hex.EncodeToString(data) != strings.ReplaceAll(text, " ", "") {
			t.Errorf("got %x, want %s", data, text)
		}
		if got, err := Decode(append(data, "a later field"...)); err != nil || !reflect.DeepEqual(got, m) {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
		for n := range data {
			if _, err := Decode(data[:n]); !errors.Is(err, ErrMalformed) {
				t.Errorf("%s cut to %d bytes: %v", text, n, err)
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, m := range golden {
		f.Add(m.Append(nil), int64(time.Second))
	}
	f.Fuzz(func(t *testing.T, data []byte, at int64) {
		m, err := Decode(data)
		if err != nil {
			return
		}
		if again, err := Decode(m.Append(nil)); err != nil || !reflect.DeepEqual(again, m) {
			t.Fatalf("%+v came back as %+v, %v", m, again, err)
		}
		if host := time.Duration(at) % timeline.MaxTime; m.Timeline != nil && m.Timeline.At(host+time.Hour) < m.Timeline.At(host) {
			t.Fatalf("%+v goes back after %v", m.Timeline, host)
		}
	})
}
