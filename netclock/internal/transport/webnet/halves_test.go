package webnet

import (
	"bytes"
	"slices"
	"testing"
)

func TestHalvesAreJoinedInAnyOrder(t *testing.T) {
	lost, _ := split([]byte("lost"), 1)
	a1, a2 := split([]byte("apple"), 5)
	b1, b2 := split([]byte("berry"), 6)
	var halves joiner
	var got []string
	for _, data := range [][]byte{lost, a1, b2, []byte("whole"), a2, b1} {
		if whole, ok := halves.take(data); ok {
			got = append(got, string(whole))
		}
	}
	if want := []string{"\xfe\x00\x01\x00lo", "whole", "apple", "berry"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// However they are mixed, at least every second datagram reaches the host's meter.
func FuzzJoiner(f *testing.F) {
	f.Add([]byte("\xfe\x00\x01\x00a|\xfe\x00\x01\x01b|\xfe|\xfe\x00\x05\x01"))
	f.Fuzz(func(t *testing.T, script []byte) {
		var halves joiner
		datagrams := bytes.Split(script, []byte("|"))
		passed := 0
		for _, data := range datagrams {
			if _, ok := halves.take(data); ok {
				passed++
			}
		}
		if 2*passed+len(halves.held) < len(datagrams) {
			t.Errorf("%d of %d were passed on", passed, len(datagrams))
		}
	})
}
