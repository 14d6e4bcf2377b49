package netplay_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/long"
	"github.com/ebitempo/ebitempo/netclock/netplay"
)

const replayStart = "ebitempo replay\n\x01"

// A chunk is one of a replay's, made here from docs/protocol.md alone.
type chunk struct {
	kind byte
	data string
}

func replayOf(chunks ...chunk) []byte {
	file := []byte(replayStart)
	for _, c := range chunks {
		for _, part := range [][]byte{binary.BigEndian.AppendUint32([]byte{c.kind}, uint32(len(c.data))), []byte(c.data)} {
			file = binary.BigEndian.AppendUint32(append(file, part...), crc32.ChecksumIEEE(part))
		}
	}
	return file
}

func chunksOf(file []byte) (chunks []chunk) {
	for rest := file[len(replayStart):]; len(rest) > 0; {
		size := binary.BigEndian.Uint32(rest[1:])
		chunks = append(chunks, chunk{rest[0], string(rest[9 : 9+size])})
		rest = rest[13+size:]
	}
	return chunks
}

// lookingBack has every kind of chunk in its replays.
func lookingBack() rules {
	r := brawl()
	r.Step = func(w *world, t netplay.Turn[keys]) {
		step(w, t)
		for _, p := range t.Players {
			if p.Input.Fire {
				w.Dice += netplay.Seen(t, w, p.ID).Ticks
				w.Notes = append(w.Notes, note{netclock.Tick(w.Dice), p.ID, "saw"})
			}
		}
	}
	return r
}

func goldenReplay(t testing.TB) []byte {
	t.Helper()
	file, err := os.ReadFile("testdata/version1.replay")
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestAStoredReplayStillPlays(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := open(t, lookingBack(), goldenReplay(t))
		knockouts := gather[knockout](r)
		w := watchAll(t, r)
		const bot = 1 << 31
		wantSame(t, w, world{
			Ticks: 19, Ships: []ship{{Player: 1, X: 1900}, {Player: bot, X: -1900}}, Shots: []shot{{11624853607115331296, bot, 5600, 19}},
			Fired: 1, Dice: 74, Notes: []note{{1, 1, "joined"}, {1, bot, "joined"}, {538, bot, "saw"}},
		})
		if r.Length() != 10700*time.Millisecond || !slices.Equal(*knockouts, []knockout{{"grüß"}}) {
			t.Errorf("it takes %v, and gives %v", r.Length(), *knockouts)
		}
	})
}

func TestAReplayThatWasCutShortPlaysUpToTheCut(t *testing.T) {
	t.Parallel()
	long.Only(t)
	whole := goldenReplay(t)
	firstState := len(replayOf(chunksOf(whole)[:2]...))
	var longest time.Duration
	for size := range len(whole) + 1 {
		r, err := netplay.OpenReplay(lookingBack(), bytes.NewReader(whole[:size]), nil)
		if size < firstState {
			wantError(t, err, netplay.ErrDamaged)
			continue
		}
		must(t, err)
		if r.Length() < longest || r.Length() > longest+250*time.Millisecond {
			t.Fatalf("%d bytes play for %v, and one fewer for %v", size, r.Length(), longest)
		}
		longest = r.Length()
		must(t, r.Seek(longest))
	}
	zeroed := append(slices.Clone(whole[:len(whole)/2]), make([]byte, 8192)...) // as after a power cut
	if r := open(t, lookingBack(), zeroed); r.Length() < longest/4 {
		t.Errorf("half of it and zeros play for %v", r.Length())
	}
}

func TestAnyDamagedByteIsFound(t *testing.T) {
	t.Parallel()
	whole := goldenReplay(t)
	for i := range whole {
		damaged := slices.Clone(whole)
		damaged[i] ^= 1 << (i % 8)
		_, err := netplay.OpenReplay(lookingBack(), bytes.NewReader(damaged), nil)
		if isVersion := i == len(replayStart)-1; !errors.Is(err, netplay.ErrDamaged) && !isVersion {
			t.Fatalf("byte %d: %v", i, err)
		}
	}
}

func TestAReplayThatCannotBePlayedIsRefusedWithTheCause(t *testing.T) {
	t.Parallel()
	whole := goldenReplay(t)
	refusal := func(r rules, file []byte) error {
		_, err := netplay.OpenReplay(r, bytes.NewReader(file), &netplay.Options{MaxStateSize: 1024})
		return err
	}
	renamed := brawl()
	renamed.Name = "brawl 2"
	wantError(t, refusal(renamed, whole), netclock.ErrVersion, `"brawl 2" here`, `"brawl 1" in the replay`)
	wantError(t, refusal(brawl(), []byte("ebitempo replay\n\x03")), netclock.ErrVersion, "format 3")
	wantError(t, refusal(brawl(), []byte("t_ms,rtt_ms\n0,40\n1000,41\n")), netplay.ErrDamaged, "does not begin")
	header, keyframe := chunksOf(whole)[0], chunksOf(whole)[1]
	wantError(t, refusal(brawl(), replayOf(header, chunk{2, string(make([]byte, 8<<20))})), netclock.ErrLimit, "MaxStateSize")
	endless := chunk{3, string(bytes.Repeat([]byte{1, 0}, 100_000))} // a seek would have to run them all
	wantError(t, refusal(brawl(), replayOf(header, keyframe, endless)), netplay.ErrDamaged, "offset")
	must(t, refusal(brawl(), replayOf(header, chunk{200, "of a later version"}, keyframe)))

	_, err := netplay.OpenReplay(heapRules(0, 0), bytes.NewReader(whole), nil)
	wantError(t, err, netclock.ErrVersion, `"heap"`)
}

// The fuzzer changes one chunk, and gets its checksums for free.
func FuzzReplay(f *testing.F) {
	chunks := chunksOf(goldenReplay(f))
	for i, c := range chunks {
		f.Add(uint8(i), c.kind, c.data)
	}
	sturdy := lookingBack() // the game's own Step trusts its world
	sturdy.Step = func(w *world, t netplay.Turn[keys]) {
		for _, p := range t.Players {
			w.Dice += netplay.Seen(t, w, p.ID).Ticks + int(t.NewID(p.ID)%2)
		}
		for _, c := range netplay.Commands[say](t) {
			netplay.EmitConfirmed(t, knockout(c))
		}
	}
	f.Fuzz(func(t *testing.T, index, kind uint8, data string) {
		changed := slices.Clone(chunks)
		changed[int(index)%len(chunks)] = chunk{kind, data}
		r, err := netplay.OpenReplay(sturdy, bytes.NewReader(replayOf(changed...)), nil)
		for quarter := time.Duration(0); err == nil && quarter <= 4; quarter++ {
			r.OnMismatch(func(netplay.Mismatch) {})
			err = r.Seek(r.Length() * quarter / 4)
			r.View()
		}
		if err != nil && !errors.Is(err, netplay.ErrDamaged) && !errors.Is(err, netclock.ErrVersion) && !errors.Is(err, netclock.ErrLimit) {
			t.Error(err)
		}
	})
}
