package plain

import (
	"bytes"
	"testing"
	"time"
)

type sample struct {
	Name   string
	Scores map[int8]float32
	Path   [][2]int
	Next   *bool
	When   time.Time
}

func FuzzDecode(f *testing.F) {
	whole := sample{"a", map[int8]float32{1: 2, -3: 4}, [][2]int{{5, 6}}, new(true), time.Unix(7, 8)}
	long, _ := Append(nil, &whole)
	short, _ := AppendSmall(nil, &whole)
	f.Add(long)
	f.Add(short)
	f.Add([]byte("\xa1\x64Path\x9a\x01\xff\xff\xff")) // it claims 33 million elements
	f.Fuzz(func(t *testing.T, data []byte) {
		var value, copied sample
		if Decode(data, &value) != nil && DecodeSmall(data, &value) != nil {
			return
		}
		if CopyByEncoding(&copied, &value) != nil { // a time can be out of range
			return
		}
		first, _ := AppendCanonical(nil, &value)
		second, _ := AppendCanonical(nil, &copied)
		if !bytes.Equal(first, second) {
			t.Fatalf("a copy differs at %s", FirstDifference(&value, &copied))
		}
	})
}

func TestAStateMayHaveMoreElementsThanTheLibraryTakesByDefault(t *testing.T) {
	tiles := make([]int8, 200_000)
	var copied []int8
	if err := CopyByEncoding(&copied, &tiles); err != nil || len(copied) != len(tiles) {
		t.Errorf("%d came back: %v", len(copied), err)
	}
}
